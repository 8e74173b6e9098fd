"""What `ulastudy check` prints."""

from collections import Counter

from humanfriendly import format_size, format_timespan

from ulastudy.runner.timing import timed_forecasts
from ulastudy.runner.workspace import STARTING_SECONDS
from ulastudy.sampling.cost import INTERPRETER_BYTES
from ulastudy.study.model import Study

_SECONDS_PER_FIGURE = 2.0  # with its analysis
_BYTES_PER_FIGURE = 5e5


def size_report(study: Study) -> str:
    design, sections = study.design(), study.sections
    jobs = list(design.jobs.values())
    costs = timed_forecasts(design.jobs).values()
    figures = sum(len(section.figures) for section in sections.values())
    seconds = sum(cost.seconds + STARTING_SECONDS for cost in costs) + figures * _SECONDS_PER_FIGURE
    analyses = [section.analysis_memory(design.cells(name)) for name, section in sections.items()]
    memory = INTERPRETER_BYTES + max([*analyses, *(cost.memory for cost in costs)])
    disk = sum(cost.disk for cost in costs) + figures * _BYTES_PER_FIGURE
    time = format_timespan(round(seconds), max_units=2)
    kinds = ", ".join(
        f"{count} {kind}" for kind, count in Counter(job.kind for job in jobs).items()
    )
    lines = [
        f"Study {study.name!r} is valid. It has: {', '.join(sections)}.",
        f"Jobs:       {len(jobs)} that sample ({kinds or 'none'}), then the analyses",
        f"Gradients:  about {sum(cost.gradients for cost in costs):.2g}",
        f"Time:       about {time} on one core, from scratch",
        f"Memory:     about {format_size(memory)} for the largest job",
        f"Disk:       about {format_size(disk)}",
    ]
    for name, section in sections.items():
        lines += section.remarks(design.cells(name))
    return "\n".join(lines)
