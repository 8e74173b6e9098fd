"""One cell, read at one ε: each estimator's optimum, or the reason why there is none."""

import math
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import xarray as xr

from ulastudy.analysis.least_cost import Optimum, least_cost
from ulastudy.analysis.quantiles import RESAMPLES, resample_counts, resampled_quantiles
from ulastudy.arrays import Array
from ulastudy.sampling.coupling import Settling
from ulastudy.status import Status, obstacle
from ulastudy.study.cells import gradients


def no_optimum(status: Status) -> Optimum:
    return Optimum(status, np.full(RESAMPLES + 1, math.nan), math.nan, math.nan)


def settling_of(cell: xr.Dataset) -> Settling | None:
    if "step" not in cell.coords:
        return None
    return Settling(
        *(cell[x].values.tolist() for x in ("step", "start_up_covariance", "start_up_mean"))
    )


class Estimator:
    """One estimator's errors in a cell. The same resamples serve every ε."""

    def __init__(self, cell: xr.Dataset, variable: str) -> None:
        self._cell, self._variable = cell, variable
        self._errors = cell[variable].dropna("m", how="all")

    @cached_property
    def _quantiles(self) -> Array:
        generator = np.random.default_rng(
            [int(self._cell.resampling_seed), *self._variable.encode()]
        )
        counts = resample_counts(self._errors.sizes["replicate"], generator)
        return resampled_quantiles(self._errors.values, 1 - self._cell.delta, counts)

    def optimum(self, epsilon: float) -> Optimum:
        cell, errors, settling = self._cell, self._errors, settling_of(self._cell)
        if np.isinf(errors).any():
            return no_optimum(Status.DIVERGED)
        status = obstacle(
            epsilon, cell.covariance_norm, cell.reference_error, cell.discretisation_bias
        )
        if status is not Status.OK:
            return no_optimum(status)
        if not errors.size:
            return no_optimum(Status(cell.plan_status))
        burn_ins, sizes = (errors[name].values for name in errors.dims[:2])
        if settling is None:
            hopeless = burn_ins[-1] * cell.eta < cell.covariance_norm
            return no_optimum(Status.M_SHORT if hopeless else Status(cell.plan_status))

        parallel, room = errors.estimator == "ep", epsilon - cell.discretisation_bias
        plateau = settling.plateau(room, with_mean=not parallel)
        cost = partial(gradients, errors.estimator, n_chains=errors.n_chains)
        found = least_cost(self._quantiles, burn_ins, sizes, epsilon, plateau, cost)
        # A chain that keeps n iterates spreads what is left of its start over all of them.
        kept = 1 if parallel else min(found.size, sizes[-1])
        diluted = not parallel and settling.left_after(burn_ins[-1]) < 0.02 * room * kept
        if burn_ins[-1] < plateau and not diluted:
            return no_optimum(Status.M_SHORT)
        if found.status is not Status.OK:
            return no_optimum(found.status)
        # From a cold start the variance can pass its limit and overshoot, all between two m.
        for left, right in pairwise(burn_ins):
            hidden = settling.unseen_rise(left, right) * min(1, (right - left) / kept)
            if right > found.burn_in and hidden > 0.1 * room:
                return no_optimum(Status.M_GAP)
        return found
