"""Checks that span several keys, or that need the targets built."""

import math
from collections import Counter
from collections.abc import Iterator

from ulastudy.errors import InputError
from ulastudy.study.cells import LEAST_FAILURES, farthest_start
from ulastudy.study.model import EXPERIMENTS, Protocol, Section, Study
from ulastudy.study.problems import Problem, suggestion
from ulastudy.study.scope import chosen, objection
from ulastudy.targets import Target
from ulastudy.targets.base import Offset

_LEAST_EXCEEDANCES = 20  # chains expected beyond a radius


def review(study: Study) -> Iterator[Problem]:
    yield from _names(study)
    if not study.experiments:
        yield Problem((), f"no experiment; add a section such as {', '.join(EXPERIMENTS)}")
    built: dict[str, Target] = {}
    for name, family in study.targets.items():
        try:
            built[name] = family.build(2)
            family.check(built[name])
        except InputError as error:
            yield Problem(("targets", name), str(error))
    for name in [*study.experiments, "figures"]:
        if isinstance(getattr(study, name), Section):
            yield from _target_list(study, name)
            yield from _sample_size(study, name)
            for target in filter(built.__contains__, chosen(study, name)):
                yield from _fit_of_target(study, name, target, built[target])
    grid = study.covariance.grid if study.covariance else None
    if grid and not grid.epsilon and not grid.explicit:
        mend = "`auto` axes size themselves from it; add it, or give eta, m, n and N"
        yield Problem(("covariance", "grid", "epsilon"), f"missing; {mend}")


def _names(study: Study) -> Iterator[Problem]:
    if study.name.lower() in {"published", "readme.md"}:
        yield Problem(("name",), f"{study.name!r} is reserved in results/; choose another name")
    for name, count in Counter(name.lower() for name in study.targets).items():
        if count > 1:
            mend = "they would share files on some systems; rename one"
            yield Problem(("targets",), f"two names differ from {name!r} only by case; {mend}")


def _target_list(study: Study, section: str) -> Iterator[Problem]:
    settings = getattr(study, section)
    listed = settings.targets or ()
    for name in *listed, *getattr(settings, "budgets", ()):
        if name not in study.targets:
            mend = suggestion(name, list(study.targets))
            text = f"{name!r} is not among the targets; {mend}"
            yield Problem(
                (section, "targets" if name in listed else "budgets"),
                text,
                echoes=("targets", name),
            )
        elif reason := objection(study, section, name):
            yield Problem((section, "targets"), f"remove {name!r}: {reason}")
    if not listed and section != "figures" and not chosen(study, section):
        reasons = "".join(
            f"; {name!r}: {objection(study, section, name)}" for name in study.targets
        )
        yield Problem(("targets",), f"`{section}` applies to none of them, so add one{reasons}")


def _sample_size(study: Study, name: str) -> Iterator[Problem]:
    section = getattr(study, name)
    if isinstance(section, Protocol) and section.replicates:
        key, delta, least = "replicates", section.delta, LEAST_FAILURES
    elif name == "tails":
        key, delta, least = "chains", section.grid.delta[0], _LEAST_EXCEEDANCES
    else:
        return
    given, needed = getattr(section, key), math.ceil(least / delta - 1e-6)
    if given < needed:
        mend = f"use at least {needed}, or a larger delta"
        yield Problem((name, key), f"{given} are too few for delta = {delta:g}; {mend}")


def _fit_of_target(study: Study, section: str, name: str, target: Target) -> Iterator[Problem]:
    settings, family = getattr(study, section), study.targets[name]
    grid = getattr(settings, "grid", settings)
    if section == "figures" or not hasattr(grid, "d"):
        return
    at = (section,) if grid is settings else (section, "grid")
    given = [grid.d] if isinstance(grid.d, int) else grid.d
    dimensions = [target.d] if family.fixed_dimension else given or []
    if not dimensions:
        yield Problem((*at, "d"), f"missing; target {name!r} needs it, as in `d: [2, 8]`")
    elif dimensions[0] == 1 and not family.fixed_dimension:
        try:
            family.build(1)
        except InputError as error:
            yield Problem((*at, "d"), f"target {name!r}: {error}")
    offset = family.start.offset if isinstance(family.start, Offset) else (0.0,)
    length, farthest = (
        len(offset),
        farthest_start(family, target.beta, getattr(settings, "wishart", True)),
    )
    if math.hypot(*offset) > farthest:
        mend = f"keep it within {farthest:.3g}"
        yield Problem(("targets", name, "start"), f"the offset is too far for float64; {mend}")
    if length > 1 and set(dimensions) - {length}:
        mend = "give one distance, or exactly d coordinates"
        yield Problem(
            ("targets", name, "start"), f"{length} offsets for d = {list(dimensions)}; {mend}"
        )
    unit = target.beta if section == "tails" and settings.relative else 1
    limit = target.divergent_step * unit
    if too_large := [eta for eta in getattr(grid, "eta", None) or () if eta >= limit]:
        mend = f"keep eta below {limit:.6g}"
        yield Problem((*at, "eta"), f"{too_large[0]:g} is certain to diverge on {name!r}; {mend}")
