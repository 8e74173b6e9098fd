"""Both estimators' least costs, from a `BulkLaw`.

Measured against the room that the bias leaves, above and below, the fluctuation G is a matrix of
the kind that `edge.py` describes. Only the loudest special direction is told from the bulk.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ulastudy.common.arrays import Array
from ulastudy.complexity.large_d.edge import Edges
from ulastudy.complexity.large_d.law import BulkLaw

_FINE_TIMES = 4000  # among which the optimum is sought; it often lies at a corner
_NEAR_TIMES = 17  # at which the size is computed around a first guess of the optimum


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

    def rooms_at(start_up_biases: Array) -> Array:
        """N^(−1/2), which is proportional to the room that the bias leaves."""
        biases = law.discretisation_bias + start_up_biases
        return sizes(law.d, biases, law.covariance + biases, edges, epsilon, delta) ** -0.5

    (stationary,) = rooms_at(np.zeros_like(law.start_up_bias[:1]))
    times, rooms = law.times, rooms_at(law.start_up_bias)
    time, _ = _best_time(times, rooms, stationary)
    # The room has a corner at the optimum, but the bias is smooth there and can be interpolated.
    spacing = times[1] - times[0]
    apart = np.abs(times - time) > 1.5 * spacing
    near = np.linspace(max(time - spacing, 0), min(time + spacing, times[-1]), _NEAR_TIMES)
    near_rooms = rooms_at(CubicSpline(times, law.start_up_bias)(near))
    times, order = np.unique(np.append(times[apart], near), return_index=True)
    time, room = _best_time(times, np.append(rooms[apart], near_rooms)[order], stationary)
    return Costs(float(single), max(1, time / law.step_size) / room**2, time)


def _best_time(times: Array, rooms: Array, stationary: float) -> tuple[float, float]:
    """The burn-in time that costs least, and the least room that it or any longer one leaves."""
    last_hopeless = times[rooms == 0].max(initial=0)
    fine = np.linspace(last_hopeless, times[-1], _FINE_TIMES)[1:]
    fine_rooms = np.minimum(np.interp(fine, times, rooms), stationary)
    least_to_come = np.minimum.accumulate(fine_rooms[::-1])[::-1]
    best = np.argmax(least_to_come**2 / fine)
    return float(fine[best]), float(least_to_come[best])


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
