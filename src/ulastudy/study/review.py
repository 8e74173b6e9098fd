"""Checks that span several keys, or that need the targets built or the work planned."""

from collections import Counter
from collections.abc import Iterator

from ulastudy.common.errors import InputError, Problem
from ulastudy.experiments.settings import Design, Limits, unknown_targets
from ulastudy.sampling.cost import INTERPRETER_BYTES
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.study.model import Study

_LEAST_WORK_PER_SECOND = 1e8  # coordinate-steps, so that narrow, slow steps count for their time


def faulty_targets(study: Study) -> Iterator[Problem]:
    for name, family in study.targets.items():
        try:
            family.checked()
        except InputError as error:
            yield Problem(("targets", name), str(error))


def review(study: Study) -> Iterator[Problem]:
    yield from _names(study)
    if not study.sections:
        names = ", ".join(experiment.name() for experiment in EXPERIMENTS)
        yield Problem((), f"no experiment; add a section such as {names}")
    yield from (faults := list(faulty_targets(study)))
    faulty = [problem.key for problem in faults]
    sound = {name: each for name, each in study.targets.items() if ("targets", name) not in faulty}
    design = Design(study.seed, sound, study.sections)
    found = [problem for each in study.sections.values() for problem in each.problems(design)]
    for key in "targets", "headline":
        found += unknown_targets(design, ("figures", key), getattr(study.figures, key) or ())
    yield from (problem for problem in found if not problem.is_caused_by(faulty))


def _names(study: Study) -> Iterator[Problem]:
    if study.name.lower() in {"published", "readme.md"}:
        yield Problem(("name",), f"{study.name!r} is reserved in results/; choose another name")
    for name, count in Counter(name.lower() for name in study.targets).items():
        if count > 1:
            mend = "they would share files on some systems; rename one"
            yield Problem(("targets",), f"two names differ from {name!r} only by case; {mend}")


def past_limits(study: Study) -> list[Problem]:
    """Nothing of a study's size is built before the counts of its cells are known to be fine."""
    design, limits = study.design(), study.limits
    found = [
        problem for each in study.sections.values() for problem in each.excesses(design, limits)
    ]
    return found or list(_too_costly(design, limits))


def _too_costly(design: Design, limits: Limits) -> Iterator[Problem]:
    counted = set[str]()  # a job that several experiments read belongs to the first
    for name, section in design.sections.items():
        jobs = [job for job in design.jobs_of(name) if job.key not in counted]
        counted |= {job.key for job in jobs}
        if not (costs := [(job.forecast(), job.extent) for job in jobs]):
            continue
        work = sum(max(cost.work, _LEAST_WORK_PER_SECOND * cost.seconds) for cost, _ in costs)
        if work > limits.work:
            _, longest = max(costs, key=lambda pair: pair[0].seconds)
            yield limits.refusal(
                (name,), f"{work:.2g} coordinate-steps, most in {longest},", "work"
            )
        cost, largest = max(costs, key=lambda pair: pair[0].memory)
        memory = INTERPRETER_BYTES + max(cost.memory, section.analysis_memory(design.cells(name)))
        if memory > limits.memory:
            yield limits.refusal(
                (name,), f"{memory:.2g} bytes, for cells like {largest},", "memory"
            )
