"""From a question to a recipe: by the limit law, and by simulation where ε is too large for it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ulastudy.common.errors import DivergenceError
from ulastudy.complexity.advice.laws import laws_for
from ulastudy.complexity.advice.pace import seconds_per_gradient
from ulastudy.complexity.advice.question import Question
from ulastudy.complexity.advice.search import Point, Search
from ulastudy.complexity.advice.trial import trial
from ulastudy.complexity.limit.law import law_holds
from ulastudy.complexity.limit.optimum import LAW_ERROR
from ulastudy.complexity.limit.schemes import Parallel
from ulastudy.complexity.limit.search import Curve
from ulastudy.sampling.paths import Run

_TRIAL_SECONDS = 8  # for all trials, as the target declares them; they take about twice as long
_TRIAL_SHARES = 0.25, 0.75  # the first finds any large correction, and the second confirms it
_FEWEST_FAILURES, _MOST_FAILURES = 2, 150  # that are expected among the replicates
_DRIFT = 0.3  # of a correction: how much it may itself be off at the corrected recipe
_RETREAT = 3  # rungs, after a trial has diverged


class Advice(NamedTuple):
    run: Run
    bias: float  # ‖Cov π_η − Cov π‖, which no number of draws removes
    replicates: int  # that were simulated to confirm or correct the law
    one_chain: Run
    parallel_chains: Run


class _Belief(NamedTuple):
    """About log(true error / the law's error) at the recipe: its mean and standard deviation."""

    shift: float
    doubt: float

    def updated(self, shift: float, doubt: float) -> "_Belief":
        """With an independent measurement, each weighted by its precision."""
        weight = self.doubt**2 / (self.doubt**2 + doubt**2)
        return _Belief(self.shift + weight * (shift - self.shift), doubt * math.sqrt(weight))

    def aim(self, epsilon: float) -> float:
        """What to ask of the law. One standard deviation is spared, so that ε is seldom missed."""
        return epsilon * math.exp(-self.shift - self.doubt)


def advise(question: Question) -> Advice:
    goal, epsilon = question.goal, question.epsilon
    gradient_seconds = seconds_per_gradient(question.subject)
    search = Search.of(laws_for(question, gradient_seconds), epsilon, goal.delta)
    point = search.quickest(goal.processors)
    run = search.recipe(point, goal.processors)
    belief, simulated = _Belief(0, _doubt(question, search, point, run)), 0

    def aiming_at(error: float) -> tuple[Search, Point, Run]:
        """The quickest recipe for which the law predicts this error, sought near the last one."""
        again = replace(search, epsilon=error)
        quickest = again.quickest(goal.processors, near=point)
        return again, quickest, again.recipe(quickest, goal.processors)

    affordable = 0 if law_holds(goal.epsilon, 1) else _TRIAL_SECONDS / gradient_seconds
    for index, replicates in enumerate(_replicates(affordable / run.gradients, goal.delta)):
        if index:
            search, point, run = aiming_at(epsilon * math.exp(-belief.shift))
        try:
            found = trial(question, run, replicates, question.subject.stream("trial", index))
        except DivergenceError:
            search = replace(search, first_rung=point.rung + _RETREAT)
        else:
            belief = belief._replace(doubt=math.hypot(belief.doubt, _DRIFT * belief.shift))
            belief = belief.updated(math.log(found.error / search.epsilon), found.doubt)
            simulated += replicates

    search, point, run = aiming_at(belief.aim(epsilon))
    demand = search.demand(point.rung)
    assert demand is not None
    single = point if goal.processors == 1 else search.quickest(1)
    rivals = search.recipe(single, 1), _parallel_chains(search, single)
    return Advice(run, demand.law.discretisation_norm, simulated, *rivals)


def _replicates(affordable: float, delta: float) -> list[int]:
    """For each trial. Those with too few to show a 1 − δ quantile join the next, or are dropped."""
    total, fewest = min(affordable, _MOST_FAILURES / delta), _FEWEST_FAILURES / delta
    if total * min(_TRIAL_SHARES) >= fewest:
        return [math.ceil(share * total) for share in _TRIAL_SHARES]
    return [math.ceil(total)] if total >= fewest else []


def _doubt(question: Question, search: Search, point: Point, run: Run) -> float:
    """The law's own error and that of its measured ingredients, in the logarithm of the error."""
    demand = search.scouting(point.rung)
    assert demand is not None
    log_sizes = [
        demand.of(law, search.epsilon).log_size(run.burn_in, run.draws)[0]
        for law in (demand.law, *demand.law.resamples())
    ]
    # A resample whose bias alone fails counts as one that needs e times the size.
    noise = np.std(np.minimum(log_sizes, log_sizes[0] + 1))
    return math.hypot(LAW_ERROR * question.goal.epsilon, noise) / 2  # error ∝ size^(−1/2)


def _parallel_chains(search: Search, single: Point) -> Run:
    """EP-ULA at one chain's step size, as the study compares them."""
    demand = search.scouting(single.rung)
    assert demand is not None
    least = Curve.scouted(Parallel(), demand).least()
    step_size = demand.law.step_size
    return Run(step_size=step_size, burn_in=int(least.burn_in), draws=1, n_chains=int(least.size))
