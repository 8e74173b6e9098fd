"""Quantiles over replicates, with their uncertainty."""

import math

import numpy as np
from scipy.special import bdtr

from ulastudy.common.arrays import Array
from ulastudy.complexity.answer import RESAMPLES


def interval_ranks(count: int, level: float) -> tuple[int, int]:
    """The order statistics (from 0) that bracket a quantile with probability 95%, for any law."""
    middle, reach = count * level, 3 * math.sqrt(count * level * (1 - level)) + 3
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
    (rank, fraction), (low, high) = (
        _position(values.shape[-1], level),
        interval_ranks(values.shape[-1], level),
    )
    fraction = max(fraction, 1e-9)
    quantile = (1 - fraction) * ordered[..., rank] + fraction * ordered[..., rank + 1]
    return quantile, ordered[..., low], ordered[..., high]


def resample_counts(count: int, generator: np.random.Generator) -> Array:
    """How often each unit (row) enters each resample (column). Column 0 is the sample itself."""
    draws = generator.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count, int), draws]).T.astype(np.int32, order="C")


def resampled_quantiles(values: Array, level: float, counts: Array) -> Array:
    """The quantile over the last axis in each resample, which becomes the first axis.

    Sorting once and counting down from the top is far quicker than sorting each resample.
    """
    total = values.shape[-1]
    rank, fraction = _position(total, level)
    above = total - 1 - rank  # values beyond the lower of the two order statistics
    depth = min(total, math.ceil(above + 8 * math.sqrt(above) + 16))
    quantiles = np.empty((counts.shape[1], *values.shape[:-1]))
    for point in np.ndindex(values.shape[:-1]):
        top = np.argsort(values[point])[: -depth - 1 : -1]
        passed = np.cumsum(counts[top[:-1]], axis=0, dtype=np.int32)
        lower, upper = (values[point][top[(passed <= k).sum(axis=0)]] for k in (above, above - 1))
        quantiles[:, *point] = (1 - fraction) * lower + fraction * upper
    return quantiles
