"""`ulastudy advise`: advice for each target of a study file, in a few plain lines."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xarray as xr
from humanfriendly import format_timespan
from tabulate import tabulate

from ulastudy.api.advising import RECIPE, advice_for
from ulastudy.api.arguments import checked, subject_of_checked
from ulastudy.common.errors import InputError, suggestion
from ulastudy.complexity.advice.question import Goal
from ulastudy.sampling.subject import Subject
from ulastudy.study.loading import load_targets
from ulastudy.study.model import Study
from ulastudy.targets.base import Family, Offset

_CANCELLING = 0.85  # of one chain's gradients: pooled chains need fewer only if biases cancel


def advise_on_study(path: Path, names: list[str], d: int | None, **wanted: Any) -> None:
    """A target that cannot be advised on does not stop the others. It fails the command last."""
    goal, study = checked(Goal, **wanted), load_targets(path)
    refusals = []
    for name, subject in list(_subjects(study, names, d)):
        try:
            lines = _lines(name, subject, advice_for(subject, goal))
            print(*lines, "", sep="\n", flush=True)
        except InputError as error:
            refusals.append(f"targets.{name}: {error}")
    if refusals:
        raise InputError("\n".join(refusals))


def _subjects(study: Study, names: list[str], d: int | None) -> Iterator[tuple[str, Subject]]:
    if not study.targets:
        raise InputError("targets: there are none; add one, as `ulastudy init` shows")
    covariance = study.sections.get("covariance")
    dimensions = [d] if d is not None else covariance.axis("d") if covariance else []
    for name in names or study.targets:
        if name not in study.targets:
            mend = suggestion(name, list(study.targets))
            raise InputError(f"--target: {name!r} is not among the targets; {mend}")
        family = study.targets[name]
        if not family.fixed_dimension and not dimensions:
            raise InputError(f"targets.{name} exists in any dimension; choose one, as in `--d 8`")
        for each in [None] if family.fixed_dimension else dimensions:
            try:
                yield name, subject_of_checked(family, each, study.seed)
            except InputError as error:
                raise InputError(f"targets.{name}: {error}") from None


def _lines(name: str, subject: Subject, advice: xr.Dataset) -> Iterator[str]:
    found = {str(key): value.item() for key, value in advice.items()}
    chains = "1 chain" if found["n_chains"] == 1 else f"{found['n_chains']:,} chains"
    yield (
        f"{name}, d = {subject.d}: a covariance within {100 * advice.epsilon:g}% of its norm, "
        f"with probability {100 * (1 - advice.delta):g}%"
    )
    yield (
        f"  Run {chains} with step size {found['step_size']:g}. Drop {found['burn_in']:,} "
        f"iterates of each, and keep the next {found['draws']:,}."
    )
    if found["gradients"] < _CANCELLING * found["gradients_one_chain"]:
        yield "  Keep this burn-in: the chains' narrow start offsets the bias of their step size."
    if subject.family.precondition:
        yield "  The error and the step size belong to the preconditioned coordinates."
    duration = _duration(found["seconds_on_one_core"])
    if found["n_chains"] > 1:
        duration = f"{_duration(found['seconds'])} on as many processors, or {duration} on one"
    yield f"  That takes about {duration}."
    if found["replicates"]:
        yield f"  It rests on the limit law, corrected by {found['replicates']:,} simulated runs."
    else:
        yield "  It rests on the limit law alone."
    yield ""
    yield from (f"  {line}" for line in _comparison(found).splitlines())
    yield ""
    family = subject.family
    dimension = [] if family.fixed_dimension else [f"d={subject.d}"]
    arguments = ", ".join(["target", *dimension, *(f"{key}={found[key]}" for key in RECIPE)])
    yield "  import ulastudy.targets"
    yield f"  target = ulastudy.targets.{_as_python(family)}"
    yield f"  result = ulastudy.estimate({arguments})"


def _comparison(found: dict[str, Any]) -> str:
    single, paper = found["gradients_one_chain"], found["gradients_paper"]
    costs = {
        "This advice": (found["gradients"], found["sequential_steps"]),
        "One chain": (single, single),
        "EP-ULA (one draw from each chain)": (found["gradients_ep"], found["sequential_steps_ep"]),
        "Paper A's recipe (Proposition 2)": (paper, paper),
    }
    rows = [
        [way, *("does not apply" if math.isnan(cost) else f"{cost:.1e}" for cost in pair)]
        for way, pair in costs.items()
    ]
    headings = "For scale, by the law alone", "gradients", "sequential steps"
    return str(tabulate(rows, headings, "plain", disable_numparse=True))


def _duration(seconds: float) -> str:
    rounded = float(f"{seconds:.2g}")
    return f"{rounded:g} seconds" if rounded < 1 else str(format_timespan(rounded, max_units=2))


def _as_python(family: Family) -> str:
    """The call that builds the family, with the keys that were given."""
    given = {key: value for key, value in family if key in family.model_fields_set - {"family"}}
    arguments = ", ".join(f"{key}={_plain(value)!r}" for key, value in given.items())
    return f"{type(family).__name__}({arguments})"


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Offset):
        return {"offset": list(value.offset)}
    return str(value) if isinstance(value, Path) else value
