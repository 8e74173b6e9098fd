"""How fast this machine runs a target's chains."""

import math
from functools import partial

from ulastudy.common.arrays import Array
from ulastudy.complexity.advice.question import Question
from ulastudy.sampling.chains import TILE, Chains, empty_path
from ulastudy.sampling.cost import step_seconds
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.pace import LONG_ENOUGH, quickest, timed_step_seconds
from ulastudy.sampling.paths import Run
from ulastudy.sampling.segments import best_cut, steps_in_sequence, warm_up_steps
from ulastudy.sampling.subject import Subject

_USUAL_SLOWDOWN = 4  # that a built-in target stays below, so that its advice depends on no clock


def seconds_for(question: Question, run: Run) -> float:
    """On one core. It times the batch that the run's segments will form."""
    target, seconds = question.subject.target, 0.0
    warm_up = warm_up_steps(target, question.reference.norm, run.step_size)
    for steps in run.burn_in, run.draws:
        segments = best_cut(target, run.n_chains, max(1, steps), warm_up)
        in_sequence = steps_in_sequence(steps, segments, warm_up)
        seconds += in_sequence * _seconds_per_step(question, segments * run.n_chains)
    return seconds


def _seconds_per_step(question: Question, n_chains: int) -> float:
    """For this many chains together, with the sums that an estimate needs."""
    dynamics = question.dynamics(0.1 / question.reference.curvature)  # surely stable
    stream = question.subject.stream("pace")
    timed = min(n_chains, max(1, TILE // question.subject.d))  # more take proportionally longer
    chains = Chains(dynamics, dynamics.start((timed,), stream), stream)

    def take_steps(path: Array) -> None:
        chains.fill(path)
        Sums.zeros(1, question.subject.d).add(path.reshape(-1, 1, question.subject.d))

    path = empty_path(1, chains.position)
    while (seconds := quickest(partial(take_steps, path))) < LONG_ENOUGH:
        path = empty_path(2 * len(path), chains.position)
    return seconds / len(path) * n_chains / timed


def seconds_per_gradient(subject: Subject) -> float:
    """In a wide batch: what the target declares, unless it proves to be far slower."""
    slowdown = timed_step_seconds(subject) / step_seconds(subject)
    rounded = 1 if slowdown < _USUAL_SLOWDOWN else 2.0 ** int(math.log2(slowdown))
    return rounded * step_seconds(subject) * subject.d
