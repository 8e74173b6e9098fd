"""Both estimators' least costs, from a `BulkLaw`.

Measured against the room that the bias leaves, above and below, the fluctuation G is a matrix of
the kind that `edge.py` describes. Only the loudest special direction is told from the bulk.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from ulastudy.common.arrays import Array
from ulastudy.complexity.large_d.edge import Edges
from ulastudy.complexity.large_d.law import BulkLaw

_FINE_TIMES = 4000  # among which the optimum is sought; it often lies at a corner


class Costs(NamedTuple):
    """In gradients."""

    single: float
    parallel: float
    burn_in_time: float  # of the parallel chains, at their optimum


def least_costs(law: BulkLaw, edges: Edges, epsilon: float, delta: float) -> Costs:
    """For an error of at most ε with probability 1 − δ, at that burn-in and at every longer one.

    One chain's burn-in is left out: it is a share of the order of ε²·log(d)/d of its cost.
    """
    long_run = law.long_run / math.sqrt(law.long_run[-1, -1])
    (single,) = sizes(law.d, law.discretisation_bias[None], long_run[None], edges, epsilon, delta)

    # The last entry stands for an endless burn-in.
    start_up = np.concatenate([law.start_up_bias, np.zeros_like(law.start_up_bias[:1])])
    biases = law.discretisation_bias + start_up
    chains = sizes(law.d, biases, law.covariance + biases, edges, epsilon, delta)
    # size^(−1/2) is proportional to the room that the bias leaves, so it is smooth in time.
    rooms = chains**-0.5
    first = np.flatnonzero(rooms == 0).max(initial=0)
    times = np.linspace(max(law.times[first], law.step_size), law.times[-1], _FINE_TIMES)
    fine = np.minimum(PchipInterpolator(law.times, rooms[:-1])(times), rooms[-1])
    least_to_come = np.minimum.accumulate(fine[::-1])[::-1]
    best = np.argmax(least_to_come**2 / times)
    parallel = times[best] / law.step_size / least_to_come[best] ** 2
    return Costs(float(single), float(parallel), float(times[best]))


def sizes(
    d: int, biases: Array, scales: Array, edges: Edges, epsilon: float, delta: float
) -> Array:
    """The n or N that each bias demands, or infinity where the bias alone fails.

    The entry of G that joins directions i and j has variance (1 + δᵢⱼ)·scaleᵢ·scaleⱼ.
    """
    possible = np.abs(np.linalg.eigvalsh(biases)).max(axis=-1) < epsilon
    demands = []
    for side, sign in enumerate((1, -1)):
        room = epsilon * np.eye(biases.shape[-1]) - sign * biases[possible]
        relative = np.linalg.solve(room, scales[possible])
        bulk = relative[:, -1, -1]
        loudest = np.linalg.eigvals(relative[:, :-1, :-1]).real.max(axis=-1)
        demands.append(bulk[:, None] * edges.top(loudest / bulk, side))
    needed = np.full(len(biases), math.inf)
    quantiles = np.quantile(np.maximum(*demands), 1 - delta, axis=1, method="median_unbiased")
    needed[possible] = d * quantiles**2
    return needed
