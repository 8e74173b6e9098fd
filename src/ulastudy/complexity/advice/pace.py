"""How fast this machine runs a target's chains."""

import math
import timeit
from collections.abc import Callable
from functools import partial

from ulastudy.common.arrays import Array
from ulastudy.complexity.advice.question import Question
from ulastudy.sampling.chains import TILE, Chains, empty_path
from ulastudy.sampling.cost import step_seconds
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.paths import Run
from ulastudy.sampling.segments import best_cut, warm_up_steps

_LONG_ENOUGH = 0.002  # seconds, beside which a call's own overhead is negligible
_WIDE_BATCH = 512  # chains, which hide the time that Python takes for each step
_USUAL_SLOWDOWN = 4  # that a built-in target stays below, so that its advice depends on no clock


def seconds_for(question: Question, run: Run) -> float:
    """On one core. It times the batch that the run's segments will form."""
    target, seconds = question.subject.target, 0.0
    warm_up = warm_up_steps(target, question.reference.norm, run.step_size)
    for steps in run.burn_in, run.draws:
        segments = best_cut(target, run.n_chains, max(1, steps), warm_up)
        in_sequence = steps if segments == 1 else steps / segments + warm_up
        seconds += in_sequence * _seconds_per_step(question, segments * run.n_chains)
    return seconds


def _seconds_per_step(question: Question, n_chains: int) -> float:
    """For this many chains together, with the sums that an estimate needs."""
    dynamics, stream = question.dynamics(_gentle_step(question)), question.subject.stream("pace")
    timed = min(n_chains, max(1, TILE // question.subject.d))  # more take proportionally longer
    chains = Chains(dynamics, dynamics.start((timed,), stream), stream)

    def take_steps(path: Array) -> None:
        chains.fill(path)
        Sums.zeros(1, question.subject.d).add(path.reshape(-1, 1, question.subject.d))

    path = empty_path(1, chains.position)
    while (seconds := _quickest(partial(take_steps, path))) < _LONG_ENOUGH:
        path = empty_path(2 * len(path), chains.position)
    return seconds / len(path) * n_chains / timed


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
