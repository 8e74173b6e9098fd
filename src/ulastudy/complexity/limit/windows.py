"""Sums of powers qᵏ over a window of n steps, for q = exp(−rate).

Rates are per step, and go down to 10⁻²⁰. A rate is complex where q is negative or complex.
"""

import numpy as np

from ulastudy.common.arrays import Array

_BRIEF = 1e-4  # n·rate below which a closed form cancels, and its first Taylor term is used


def window_mean(rates: Array, length: float) -> Array:
    """The mean of qᵏ over k = 0 … n − 1."""
    if length == 1:
        return np.ones_like(rates)
    return np.asarray(np.expm1(-length * rates) / (length * np.expm1(-rates)))


def window_inflation(rates: Array, length: float) -> Array:
    """The sum of q^|k − l| over all k and l in the window, over n.

    It is n times the variance of the window's mean, for a series with autocovariance qᵏ. It grows
    from 1 at n = 1 to (1 + q)/(1 − q).
    """
    closed = 1 - 2 * np.exp(-rates) / np.expm1(-rates) * (1 - window_mean(rates, length))
    return np.where(length * np.abs(rates) < _BRIEF, length, closed)


def window_covariance(rates: Array, other_rates: Array, length: float) -> Array:
    """The covariance of qᵏ and pᵏ over k = 0 … n − 1."""
    closed = window_mean(rates + other_rates, length)
    closed = closed - window_mean(rates, length) * window_mean(other_rates, length)
    brief = length * np.maximum(np.abs(rates), np.abs(other_rates)) < _BRIEF
    return np.asarray(np.where(brief, rates * other_rates * (length**2 - 1) / 12, closed))
