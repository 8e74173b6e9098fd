"""The least cost at which an estimator succeeds together with every larger m and n (or N).

That is the definition in Section 3 of Paper A. It matters, because a short chain from the mode is
too narrow and a large step too wide, so that the two biases cancel at one lucky m.
Arrays have a leading axis of draws: draw 0 is the sample, and the rest are its resamples.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.answer import Optimum

Cost = Callable[[Any, Any], Any]

_SUBDIVISIONS = 16  # of each gap in the m axis
_MOST_POINTS = 400  # after subdividing; an m axis that has as many is fine enough as it is
_SMOOTHING = 32  # the plateau over the half-width of the moving average: too narrow to bend a curve
_SIGNIFICANT = 3  # standard errors, which the noise at one of dozens of m seldom reaches
_MOST_OFF_GRID = 0.02  # of the resamples; from 2.5%, an end of the interval would lie off the grid
_WIDEST_M_GAP = 1.25  # the factor that an unsampled m next to the optimum could save
_WIDEST_SIZE_GAP = 4.5  # log-log interpolation across it errs by about 3% in size


class NeededSizes(NamedTuple):
    """The n or N that reaches ε, by draw and by burn-in. It is infinite where none does."""

    knots: Array  # the burn-ins that were run, up to the first on the plateau
    burn_ins: Array  # those, and more between them
    alone: Array  # at this burn-in
    envelope: Array  # at this burn-in and every larger one


def least_cost(
    quantiles: Array, burn_ins: Array, sizes: Array, epsilon: float, plateau: int, cost: Cost
) -> Optimum:
    """From error quantiles of shape (draw, m, size); m ≥ `plateau` counts as stationary."""
    knots, fine, _, envelope = needed_sizes(quantiles, burn_ins, sizes, epsilon, plateau)
    costs = cost(fine, envelope)
    off_grid = (envelope[:, -1] <= sizes[0]) & (sizes[0] > 1)
    least = np.where(off_grid, 0, costs.min(axis=1))
    status = _support(knots, sizes, fine, envelope[0], least, cost)
    best = costs[0].argmin()
    return Optimum(status, least, fine[best], envelope[0, best])


def needed_sizes(
    quantiles: Array, burn_ins: Array, sizes: Array, epsilon: float, plateau: int
) -> NeededSizes:
    knots, surface = _pool_plateau(np.log(quantiles), burn_ins, plateau)
    fine = _subdivide(knots)
    if len(knots) > 1:
        surface = PchipInterpolator(knots, surface, axis=1)(fine)
    required = _required_size(surface - np.log(epsilon), np.log(sizes))
    required = _smooth(required, fine, plateau // _SMOOTHING)
    envelope = np.ceil(np.exp(_envelope(required)) - 1e-6)  # rounding must not lift a whole number
    return NeededSizes(knots, fine, np.exp(required), envelope)


def _pool_plateau(surface: Array, burn_ins: Array, plateau: int) -> tuple[Array, Array]:
    first = min(int(np.searchsorted(burn_ins, plateau)), len(burn_ins) - 1)
    pooled = surface[:, first:].mean(axis=1, keepdims=True)
    return burn_ins[: first + 1], np.concatenate([surface[:, :first], pooled], axis=1)


def _subdivide(knots: Array) -> Array:
    pieces = min(_SUBDIVISIONS, max(1, _MOST_POINTS // len(knots)))
    inner = [np.linspace(left, right, pieces + 1) for left, right in pairwise(knots)]
    return np.unique(np.rint(np.concatenate([knots, *inner])))


def _required_size(excess: Array, log_sizes: Array) -> Array:
    """The log size of the last crossing of ε, interpolated; infinite if the largest size fails."""
    fails = excess > 0
    after = len(log_sizes) - fails[..., ::-1].argmax(axis=-1)
    left, right = after - 1, np.minimum(after, len(log_sizes) - 1)
    above, below = (np.take_along_axis(excess, at[..., None], -1)[..., 0] for at in (left, right))
    fraction = above / np.where(above > below, above - below, 1)
    crossing = log_sizes[left] + fraction * (log_sizes[right] - log_sizes[left])
    required = np.where(fails.any(axis=-1), crossing, log_sizes[0])
    return np.where(fails[..., -1], np.inf, required)


def _smooth(required: Array, burn_ins: Array, half_width: int) -> Array:
    """A moving average whose width is fixed in Langevin time, not in grid points."""
    reach = np.minimum(half_width, np.minimum(burn_ins - burn_ins[0], burn_ins[-1] - burn_ins))
    window = burn_ins + np.rint(np.linspace(-1, 1, 9)[:, None] * reach)
    units = np.eye(len(burn_ins))
    weights = np.array([np.interp(window, burn_ins, unit).mean(axis=0) for unit in units])
    censored = np.isinf(required)
    return np.where(censored @ weights > 0, required, np.where(censored, 0, required) @ weights)


def _envelope(required: Array) -> Array:
    """The size needed at this m and every larger one.

    A plain running maximum would collect the noise of every m near the plateau. So after the last
    m that needs significantly more, the curve joins the plateau where it first meets it.
    """
    level = required[:, -1:]
    with np.errstate(invalid="ignore"):
        excess = np.nan_to_num(required - level, nan=0, posinf=1e3, neginf=-1e3)
    standard_error = np.subtract(*np.quantile(excess, [0.84, 0.16], axis=0)) / 2
    significant = np.isinf(required[0]) | (excess[0] > _SIGNIFICANT * standard_error)
    calm = ~np.logical_or.accumulate(significant[::-1])[::-1]
    joined = np.logical_or.accumulate(calm & (excess <= 0), axis=1)
    backwards = np.where(joined, level, required)[:, ::-1]
    return np.maximum.accumulate(backwards, axis=1)[:, ::-1]


def _support(
    knots: Array, sizes: Array, fine: Array, envelope: Array, least: Array, cost: Cost
) -> Status:
    """Whether the grid pins the optimum and its interval down. Resampling cannot see this."""
    if np.isinf(least[0]) or np.isinf(least).mean() >= _MOST_OFF_GRID:
        return Status.SIZE_SHORT
    if least[0] == 0 or (least == 0).mean() >= _MOST_OFF_GRID:
        return Status.SIZE_LONG
    best = int(cost(fine, envelope).argmin())
    for left, right in pairwise([-1, *knots]):  # the first gap starts at m = 0
        size = envelope[np.searchsorted(fine, right)]
        if left <= fine[best] <= right and cost(left + 1, size) * _WIDEST_M_GAP < least[0]:
            return Status.M_COARSE
    if best and np.isinf(envelope[best - 1]) and cost(fine[best - 1], sizes[-1]) < least[0]:
        return Status.SIZE_SHORT  # a shorter burn-in with more draws might be cheaper
    above = int(np.searchsorted(sizes, envelope[best]))
    if above and sizes[above] > _WIDEST_SIZE_GAP * sizes[above - 1]:
        return Status.SIZE_COARSE
    return Status.OK
