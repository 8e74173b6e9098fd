"""A target's limit law at every step size that advice may choose."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from humanfriendly import format_timespan

from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.common.progress import no_progress, progress_bar
from ulastudy.common.status import Status
from ulastudy.complexity.advice.question import Question
from ulastudy.complexity.advice.reach import reach
from ulastudy.complexity.limit.exact import exact_ingredients, has_exact_ingredients
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.measured import MeasuredIngredients
from ulastudy.complexity.limit.measured.measurement import measure_relaxation_time, measure_sized
from ulastudy.complexity.limit.measured.sizing import Sizing
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Reference

_MEASURING_SECONDS = 12  # as the target declares them; see `_OPTIMISM`
_MOST_EFFORT = 0.25  # of a full measurement, which leaves about 2% of error in a size
_NEARLY_DIVERGENT = 0.99  # of the step size at which a Gaussian's chains diverge
_RETREAT = 1.5  # by which the step sizes shrink if a chain diverges while it is measured
_ATTEMPTS = 4
_OPTIMISM = 2  # a measurement's real time over the declared time of its gradients
_LONG_WAIT = 90  # seconds, which are worth announcing
_STIFF = 30  # a condition number from which preconditioning is worth suggesting
_REFUSALS = {
    Status.LAW_NOT_COVERED: "the limit law does not cover noisy gradients on this target; "
    "remove `sigma` and `minibatch`, or simulate with `ulastudy.measure`",
    Status.LAW_TOO_LARGE: "d is too large to measure the limit law, which ends near d = 95; "
    "simulate with `ulastudy.measure`",
}


class Laws(NamedTuple):
    at: Callable[[float], Law | None]  # None where the step size is too large
    largest_step_size: float


def require_a_law(subject: Subject) -> None:
    """From a guess of Cov π, so that no refusal has to wait for the reference."""
    family, target = subject.family, subject.target
    if not target.alpha:
        raise InputError("the limit law needs a strongly convex target, and this one is not")
    if not has_exact_ingredients(family, target):
        guess = Reference.guessed(target)
        sizing = Sizing(Dynamics.of(family, target, guess, math.nan), guess, guess.norm).within(0)
        if (obstacle := sizing.obstacle(math.inf)) is not Status.OK:
            raise InputError(_REFUSALS[obstacle])


def laws_for(question: Question, gradient_seconds: float) -> Laws:
    """Exact ones if they reach far enough or nothing else can be had, and otherwise measured."""
    subject, reference = question.subject, question.reference
    sizing = Sizing(question.dynamics(math.nan), reference, reference.norm).within(0)
    obstacle = sizing.obstacle(math.inf)
    if has_exact_ingredients(subject.family, subject.target):
        exact = _exact(question)
        # The bias is about η/2, so a step size above ε is never worth its bias.
        gaussian = subject.family.has_exact_law(subject.target)
        if gaussian or obstacle is not Status.OK or exact.at(question.epsilon):
            return exact
    return _measured(question, sizing, gradient_seconds)


def _exact(question: Question) -> Laws:
    target = question.subject.target
    seed = int(question.subject.stream("limit law").generator.integers(2**63))

    @cache
    def at(step_size: float) -> Law | None:
        return exact_ingredients(question.dynamics(step_size), question.goal.delta, seed)

    if question.subject.family.has_exact_law(target):
        return Laws(at, _NEARLY_DIVERGENT * target.divergent_step)
    return Laws(at, 1 / target.beta)


def _measured(question: Question, usual: Sizing, gradient_seconds: float) -> Laws:
    stream = question.subject.stream("advice")

    def affordable(largest_step_size: float) -> Sizing:
        """With as many chains as the time allows, but no fewer than are of use."""
        full = replace(usual, effort=1, reach=largest_step_size)
        effort = min(_MOST_EFFORT, _MEASURING_SECONDS / (full.gradients * gradient_seconds))
        return full.with_effort(effort)

    def forecast() -> float:
        return _OPTIMISM * affordable(usual.step_sizes[-1]).gradients * gradient_seconds

    _require_patience(question, forecast())
    if forecast() > _LONG_WAIT:
        logging.getLogger(__name__).warning(_why_slow(question, forecast()).capitalize() + ".")
    relaxation_time = measure_relaxation_time(usual, stream.child("scouts"), no_progress)
    if math.isinf(relaxation_time):
        raise InputError("chains on the same noise do not meet; check that π has a single peak")
    usual = replace(usual, relaxation_time=relaxation_time)
    _require_patience(question, forecast())
    largest = reach(usual, question.epsilon, stream.child("reach"))
    for attempt in range(_ATTEMPTS):
        sizing = affordable(largest / _RETREAT**attempt)
        with suppress(DivergenceError), progress_bar("Measuring", sizing.gradients) as progress:
            found = measure_sized(sizing, 0, stream.child(sizing.reach), progress)
            return _laws_of(MeasuredIngredients(found, stream, question.goal.delta))
    raise DivergenceError(f"chains diverge even at step size {sizing.reach:.3g}")


def _laws_of(ingredients: MeasuredIngredients) -> Laws:
    @cache
    def at(step_size: float) -> Law | None:
        law = ingredients.law(step_size)
        return None if isinstance(law, Status) else law

    return Laws(at, ingredients.largest_step_size)


def _require_patience(question: Question, seconds: float) -> None:
    if seconds > question.goal.max_seconds:
        raise InputError(f"{_why_slow(question, seconds)}; or else raise `max_seconds`")


def _why_slow(question: Question, seconds: float) -> str:
    wait = f"measuring this target takes about {format_timespan(round(seconds), max_units=2)}"
    stiffness = question.reference.curvature * question.reference.norm
    if question.subject.family.precondition or stiffness < _STIFF:
        return f"{wait}; a quicker gradient, such as one for batches, would shorten that"
    return (
        f"{wait}, since its curvature is up to {stiffness:.3g} times that of its widest direction; "
        "set `precondition: true`"
    )
