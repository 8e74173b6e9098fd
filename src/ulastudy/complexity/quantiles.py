"""Quantiles over replicates, with their uncertainty."""

import math

import numpy as np
from scipy.special import bdtr

from ulastudy.common.arrays import Array
from ulastudy.complexity.answer import RESAMPLES

_POINTS_AT_ONCE = 128  # whose counts in all resamples fit in the processor's cache


def interval_ranks(count: int, level: float) -> tuple[int, int]:
    """The order statistics (from 0) that bracket a quantile with probability 95%, for any law."""
    middle = count * level
    reach = 3 * math.sqrt(middle * (1 - level)) + 3  # three standard deviations hold both ranks
    ranks = np.arange(max(0, int(middle - reach)), min(count, math.ceil(middle + reach)))
    low, high = np.searchsorted(bdtr(ranks, count, level), [0.025, 0.975])
    return int(ranks[max(0, low - 1)]), int(ranks[min(len(ranks) - 1, high)])


def _position(count: int, level: float) -> tuple[int, float]:
    """Rank (from 0) and fraction of the median-unbiased quantile (Hyndman and Fan's type 8)."""
    position = min((count + 1 / 3) * level - 2 / 3, count - 1 - 1e-9)
    return int(position), position % 1


def quantile_with_interval(values: Array, level: float) -> tuple[Array, Array, Array]:
    """Over the last axis. Infinite values, which mark a divergence, stay infinite."""
    ordered = np.sort(values, axis=-1)
    rank, fraction = _position(values.shape[-1], level)
    low, high = interval_ranks(values.shape[-1], level)
    fraction = max(fraction, 1e-9)  # 0 · ∞ would be NaN
    quantile = (1 - fraction) * ordered[..., rank] + fraction * ordered[..., rank + 1]
    return quantile, ordered[..., low], ordered[..., high]


def resample_counts(count: int, generator: np.random.Generator) -> Array:
    """How often each unit (row) enters each resample (column). Column 0 is the sample itself."""
    counts = np.ones((RESAMPLES + 1, count), np.uint8)  # no unit is ever drawn 256 times
    for resample in counts[1:]:  # several times quicker than NumPy's multinomial
        resample[:] = np.bincount(generator.integers(count, size=count), minlength=count)
    return np.ascontiguousarray(counts.T)


def resampled_quantiles(values: Array, level: float, counts: Array) -> Array:
    """The quantile over the last axis in each resample, which becomes the first axis.

    Sorting once and counting down from the top is far quicker than sorting each resample.
    """
    total = values.shape[-1]
    rank, fraction = _position(total, level)
    above = total - 1 - rank  # values beyond the lower of the two order statistics
    # The count among the top values is nearly Poisson; it never falls 8 standard deviations short.
    depth = min(total, math.ceil(above + 8 * math.sqrt(above) + 16))
    points = values.reshape(-1, total)
    counts = counts.astype(np.min_scalar_type(total))  # the narrower, the more are added at once
    quantiles = np.empty((counts.shape[1], len(points)))
    for first in range(0, len(points), _POINTS_AT_ONCE):
        some = slice(first, first + _POINTS_AT_ONCE)
        top = np.argsort(points[some])[:, : -depth - 1 : -1]
        largest = np.take_along_axis(points[some], top, axis=1)
        lower, upper = (
            np.take_along_axis(largest, at, axis=1) for at in _count_down(top, counts, above)
        )
        quantiles[:, some] = ((1 - fraction) * lower + fraction * upper).T
    return quantiles.reshape(counts.shape[1], *values.shape[:-1])


def _count_down(top: Array, counts: Array, above: int) -> tuple[Array, Array]:
    """Where in each row of `top` a resample has `above` values before it, and where one fewer."""
    passed, lower, upper = np.zeros((3, len(top), counts.shape[1]), counts.dtype)
    for units in top.T[:-1]:
        passed += counts[units]
        lower += passed <= above
        upper += passed < above
    return lower, upper
