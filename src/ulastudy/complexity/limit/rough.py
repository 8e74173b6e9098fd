"""The limit law of a Gaussian without drawing a matrix: enough to centre ladders and to forecast.

It answers at any ε, though it is less exact for a large one.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.burn_ins import SETTLED
from ulastudy.complexity.limit.gaussian import decay_rates, settling_steps
from ulastudy.theory.gaussian import GaussianChain

# A large matrix's edge lies near the top eigenvalue's 0.9 quantile, even at d = 1.
_EDGE_LEVEL = 0.9
_TRACY_WIDOM_DEVIATION = 1.27


class Rough(NamedTuple):
    """Sizes on the plateau, and where it starts. All are infinite if the bias alone reaches ε."""

    length: float  # n of one chain; K pooled chains need n/K, or less if K is near N
    n_chains: float  # N of parallel chains
    single_plateau: float  # the burn-in from which both the mean and the covariance have settled
    parallel_plateau: float  # the one from which the covariance has


def rough(chain: GaussianChain, epsilon: float, delta: float) -> Rough:
    room = epsilon - chain.discretisation_bias
    if room <= 0:
        return Rough(math.inf, math.inf, math.inf, math.inf)
    # Measured against each direction's own room, Var Gᵢⱼ is sᵢsⱼ for parallel chains.
    variances = chain.stationary_variance
    scales = variances / (epsilon - (variances - 1 / chain.precisions))
    # One chain inflates it by coth((rᵢ + rⱼ)/2), which is made a product that is exact for the
    # direction with the largest inflated variance.
    rates = decay_rates(chain)
    top = int(np.argmax(scales**2 / np.tanh(rates.real)))
    inflation = (1 / np.tanh((rates[top] + rates) / 2)).real
    # Without a bias, half of the failures are too low. Their share falls steeply as it grows.
    too_high = delta / (1 + (room / (2 * epsilon - room)) ** 4)
    return Rough(
        length=_edge_quantile(scales * inflation / math.sqrt(inflation[top]), too_high) ** 2,
        n_chains=_edge_quantile(scales, too_high) ** 2,
        single_plateau=max(0, settling_steps(chain, SETTLED * room, with_mean=True) - 1),
        parallel_plateau=max(0, settling_steps(chain, SETTLED * room, with_mean=False) - 1),
    )


def _edge_quantile(scales: Array, delta: float) -> float:
    """About the 1 − δ quantile of the top eigenvalue of G, where Var Gᵢⱼ = (1 + δᵢⱼ) sᵢsⱼ.

    By Dyson's equation, a large such matrix has its edge at z² = min over t of Σ sⱼ/(t(1 − t sⱼ)).
    """
    largest = float(scales.max())
    shares = scales / largest
    t = 1 - np.geomspace(0.5, 0.005, 12)[:, None]
    edge = math.sqrt(np.sum(shares / (t * (1 - t * shares)), axis=1).min())
    # The top eigenvalue's deviation falls like the effective dimension to the power −1/6.
    deviation = _TRACY_WIDOM_DEVIATION * float(np.sum(shares**4)) ** (-1 / 6)
    further = NormalDist().inv_cdf(1 - delta) - NormalDist().inv_cdf(_EDGE_LEVEL)
    return largest * max(edge / 2, edge + deviation * further)
