"""What `ulastudy check` prints."""

from collections import Counter

from humanfriendly import format_size, format_timespan

from ulastudy.study.cells import Cell
from ulastudy.study.design import Design
from ulastudy.study.forecast import analysis_memory, budget_used, forecast, seconds_at_budget
from ulastudy.study.model import Study
from ulastudy.study.outputs import OUTPUTS

_SECONDS_PER_FIGURE = 2.0  # with its analysis
_SECONDS_PER_MERGED_JOB = 0.15
_BYTES_PER_FIGURE = 5e5


def size_report(study: Study) -> str:
    jobs = list(Design(study).jobs.values())
    costs = [forecast(job) for job in jobs]
    figures = sum(len(OUTPUTS[name].figures) for name in study.experiments)
    seconds = (
        sum(cost.seconds + _SECONDS_PER_MERGED_JOB for cost in costs)
        + figures * _SECONDS_PER_FIGURE
    )
    memory = max([analysis_memory(jobs), *(cost.memory for cost in costs)])
    disk = sum(cost.disk for cost in costs) + figures * _BYTES_PER_FIGURE
    kinds = ", ".join(
        f"{count} {kind}" for kind, count in Counter(job.kind for job in jobs).items()
    )
    lines = [
        f"Study {study.name!r} is valid. It has: {', '.join(study.experiments)}.",
        f"Jobs:       {len(jobs)} that sample ({kinds or 'none'}), then the analyses",
        f"Gradients:  about {sum(cost.gradients for cost in costs):.2g}",
        f"Time:       about {_duration(seconds)} on one core, from scratch",
        f"Memory:     about {format_size(memory)} for the largest job",
        f"Disk:       about {format_size(disk)}",
    ]
    if auto := [job for job in jobs if isinstance(job, Cell) and job.auto_sizes]:
        limit = sum(seconds_at_budget(cell) for cell in auto)
        gradients = sum(cell.budget / cell.subject.d for cell in auto)
        lines.append(
            f"Cells with `auto` sizes ({len(auto)}) are guessed. Their budgets allow at most "
            f"{gradients:.2g} gradients, or {_duration(limit)}."
        )
        if costly := [cell.label for cell in auto if budget_used(cell) > 1]:
            lines.append(
                f"Likely over budget: {', '.join(costly[:12])}{', …' * (len(costly) > 12)}."
            )
    return "\n".join(lines)


def _duration(seconds: float) -> str:
    return str(format_timespan(round(seconds), max_units=2))
