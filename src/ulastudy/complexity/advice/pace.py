"""How fast this machine runs a target's chains."""

import math
import timeit
from collections.abc import Callable

from ulastudy.common.progress import no_progress
from ulastudy.complexity.advice.question import Question
from ulastudy.sampling.cost import step_seconds
from ulastudy.sampling.paths import Run, pooled_sums

_LONG_ENOUGH = 0.01  # seconds, beside which setting the chains up is negligible
_WIDE_BATCH = 512  # chains, which hide the time that Python takes for each step
_MOST_TIMED = 4096  # chains; more take proportionally longer
_USUAL_SLOWDOWN = 4  # that a built-in target stays below, so that its advice depends on no clock


def seconds_per_step(question: Question, n_chains: int) -> float:
    """For this many chains together on one core, with the sums that an estimate needs."""
    dynamics = question.dynamics(_gentle_step(question))
    stream, timed = question.subject.stream("pace"), min(n_chains, _MOST_TIMED)

    def seconds_for(steps: int) -> float:
        run = Run(step_size=dynamics.step_size, burn_in=0, draws=steps, n_chains=timed)
        return _quickest(lambda: pooled_sums(dynamics, run, stream, no_progress))

    steps = 1
    while (seconds := seconds_for(steps)) < _LONG_ENOUGH:
        steps *= 4
    return seconds / steps * n_chains / timed


def seconds_per_gradient(question: Question) -> float:
    """In a wide batch: what the target declares, unless it proves to be far slower."""
    declared = step_seconds(question.subject) * question.subject.d
    dynamics, stream = question.dynamics(_gentle_step(question)), question.subject.stream("pace")
    gradient, points = dynamics.gradient(stream), dynamics.start((_WIDE_BATCH,), stream)
    slowdown = _quickest(lambda: gradient(points)) / _WIDE_BATCH / declared
    return declared if slowdown < _USUAL_SLOWDOWN else declared * 2.0 ** int(math.log2(slowdown))


def _gentle_step(question: Question) -> float:
    return 0.1 / question.reference.curvature


def _quickest(work: Callable[[], object]) -> float:
    """Of a few calls, since the first may compile the gradient and any may be interrupted."""
    return min(timeit.repeat(work, number=1, repeat=3))
