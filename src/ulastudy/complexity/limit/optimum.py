"""Each estimator's optimum by the limit law, with draws that carry every source of its error."""

import math
from dataclasses import replace

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.common.status import Status
from ulastudy.complexity.answer import RESAMPLES, Optimum, no_optimum, spread_out
from ulastudy.complexity.limit.demand import Demand, log_demands
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.schemes import Parallel, Scheme
from ulastudy.complexity.limit.search import Curve

LAW_ERROR = 0.4  # times ε/‖Cov‖: the standard deviation of a log cost or gap about the true one

_SOLVER_ERROR = 0.002  # likewise, from the tolerances of the search
_PRECISION = 0.005  # the standard error of a log size at which more draws are not worth their time
_GROUPS = 64  # of draws, which are resampled whole; also the fewest draws used
_TRIAL_DRAWS = 16  # to see how much the demands vary
_TAIL_DRAWS = 5  # the fewest that must lie beyond the 1 − δ quantile
_SCOUT_SHARE = 16  # one draw in this many scouts the burn-ins
_RESAMPLE_SHARE = 4  # one draw in this many serves each resample of the ingredients


def optimum(law: Law, scheme: Scheme, epsilon: float, delta: float, seed: int) -> Optimum:
    """The least cost of an error of at most ε with probability 1 − δ, at this m and all larger.

    δ is at most ½. It answers even where `law_holds` is false, for comparison with simulation.
    Give one seed to all calls whose laws share random numbers or measurements: their resamples
    then move together, as the intervals of gaps and slopes require.
    """
    resamples = law.resamples()
    for status in (each.obstacle(epsilon) for each in (law, *resamples)):
        if status is not Status.OK:
            return no_optimum(status)
    of_draws, of_ingredients, of_law = np.random.default_rng(seed).spawn(3)
    demand = precise_demand(law, epsilon, delta, _weights(of_draws, _GROUPS))
    scouts = Curve.scouted(scheme, demand.briefly(_SCOUT_SHARE))
    found = scouts.anew(demand).settle(scouts.least().knots)

    # The law errs the same way at every ε, and half of its error's variance is common to schemes.
    common, of_parallel, of_pooled = _weights(of_law, 3).T / math.sqrt(2)
    shifts = common + (of_parallel if scheme == Parallel() else of_pooled)
    log_errors = math.hypot(LAW_ERROR * epsilon / law.covariance_norm, _SOLVER_ERROR) * shifts
    if resamples:
        costs = []
        for each in (law, *resamples):
            brief = replace(demand.briefly(_RESAMPLE_SHARE), law=each)
            costs.append(scouts.anew(brief, found.size).settle(found.knots).cost[0])
        log_ratios = np.log(np.divide(costs, costs[0]))
        log_errors += spread_out(log_ratios[:, None], of_ingredients)[:, 0]
    return Optimum(Status.OK, found.cost * np.exp(log_errors), found.burn_in, found.size)


def precise_demand(law: Law, epsilon: float, delta: float, weights: Array) -> Demand:
    """With no more draws than needed, and the same for every scheme: a gap's noise then cancels."""
    least = math.ceil(_TAIL_DRAWS / delta)
    if law.draws < least:
        raise InputError(
            f"delta = {delta:g} needs {least} draws of the limit law, which has {law.draws}; "
            "use a larger delta"
        )
    trial = log_demands(law, epsilon, law.horizon, 1.0, _TRIAL_DRAWS)
    # A normal law's 1 − δ quantile has a variance of about its own over 3δ, for each draw.
    wanted = math.ceil(trial.var() / (3 * delta * _PRECISION**2))
    demand = Demand(law, epsilon, delta, min(law.draws, max(least, _GROUPS, wanted)), weights)
    sketch = law.sketch()
    if sketch is None or wanted <= law.draws:
        return demand
    unexplained = trial - log_demands(sketch, epsilon, law.horizon, 1.0, _TRIAL_DRAWS)
    if unexplained.std() > trial.std() / 2:
        return demand
    return replace(
        demand, sketch=Demand(sketch, epsilon, delta, min(sketch.draws, wanted), weights)
    )


def _weights(generator: np.random.Generator, count: int) -> Array:
    """Standard normal weights for each resample, below a row of zeros for the estimate itself."""
    return np.vstack([np.zeros(count), generator.standard_normal((RESAMPLES, count))])
