"""A target's limit law at every step size that advice may choose."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from humanfriendly import format_timespan

from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.common.progress import Progress, progress_bar
from ulastudy.common.status import Status
from ulastudy.complexity.advice.question import Question
from ulastudy.complexity.advice.reach import reach
from ulastudy.complexity.limit.exact import exact_ingredients, has_exact_ingredients
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.measured import MeasuredIngredients
from ulastudy.complexity.limit.measured.measurement import measure_relaxation_time, measure_sized
from ulastudy.complexity.limit.measured.sizing import Sizing

_MEASURING_SECONDS = 12  # as the target declares them; it takes about half as long again
_MOST_EFFORT = 0.25  # of a full measurement, which leaves about 2% of error in a size
_NEARLY_DIVERGENT = 0.99  # of the step size at which a Gaussian's chains diverge
_RETREAT = 1.5  # by which the step sizes shrink if a chain diverges while it is measured
_ATTEMPTS = 4
_REFUSALS = {
    Status.LAW_NOT_COVERED: "the limit law does not cover noisy gradients on this target; "
    "remove `sigma` and `minibatch`, or simulate with `ulastudy.measure`",
    Status.LAW_TOO_LARGE: "d is too large to measure the limit law, which ends near d = 95; "
    "simulate with `ulastudy.measure`",
}


class Laws(NamedTuple):
    at: Callable[[float], Law | None]  # None where the step size is too large
    largest_step_size: float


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
    if obstacle is not Status.OK:
        raise InputError(_REFUSALS[obstacle])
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

    def affordable(sizing: Sizing) -> Sizing:
        """With as many chains as the time allows, but no fewer than are of use."""
        full = replace(sizing, effort=1)
        effort = min(_MOST_EFFORT, _MEASURING_SECONDS / (full.gradients * gradient_seconds))
        sized = full.within(effort * full.work)
        _require_patience(question, sized.gradients * gradient_seconds)
        return sized

    def attempt(sizing: Sizing, progress: Progress) -> MeasuredIngredients:
        found = measure_sized(affordable(sizing), 0, stream.child(sizing.reach), progress)
        return MeasuredIngredients(found, stream, question.goal.delta)

    expected = affordable(replace(usual, reach=usual.step_sizes[-1]))
    with progress_bar("Measuring the limit law", expected.gradients) as progress:
        relaxation_time = measure_relaxation_time(usual, stream.child("scouts"), progress)
        if math.isinf(relaxation_time):
            raise InputError("chains on the same noise do not meet; is the potential convex?")
        usual = replace(usual, relaxation_time=relaxation_time)
        affordable(replace(usual, reach=usual.step_sizes[-1]))
        largest = reach(usual, question.epsilon, stream.child("reach"), progress)
        for _ in range(_ATTEMPTS):
            try:
                return _laws_of(attempt(replace(usual, reach=largest), progress))
            except DivergenceError:
                largest /= _RETREAT
    raise DivergenceError(f"chains diverge even at step size {largest * _RETREAT:g}")


def _laws_of(ingredients: MeasuredIngredients) -> Laws:
    @cache
    def at(step_size: float) -> Law | None:
        law = ingredients.law(step_size)
        return None if isinstance(law, Status) else law

    return Laws(at, ingredients.largest_step_size)


def _require_patience(question: Question, seconds: float) -> None:
    if seconds <= question.goal.max_seconds:
        return
    stiffness = question.reference.curvature * question.reference.norm
    raise InputError(
        f"measuring this target would take at least {format_timespan(round(seconds), max_units=2)}"
        f", since its curvature is up to {stiffness:.3g} times that of its widest direction; "
        "set `precondition: true` if that is large, or else raise `max_seconds`"
    )
