"""The search for a mode where no curvature is promised, so that f need not be convex."""

import math

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import (
    ARRIVED,
    NEWTON_STEPS,
    OVERSHOOT,
    difference_step,
    hessian,
    show,
)
from ulastudy.common.errors import InputError
from ulastudy.targets.curvature import FLATTEST, Landscape, local_scales

_NEARLY_ARRIVED = 1e-5  # squared standard deviations; enough, once rounding stops all progress
_RESCALINGS = 100  # halvings or doublings of one move; where f is straight, it is 10¹³ too long
_ROUNDING = 1e-6  # of f, by which a move may seem to climb; leaves room for float32


class NoModeError(InputError):
    """The search stopped at `point`."""

    def __init__(self, point: Array, reason: str) -> None:
        super().__init__(
            f"the search for the mode stopped at x = {show(point)}: {reason}; check that the "
            "density has a highest point, which a centred hierarchical model or a flat prior may "
            "lack, or supply its `mode`"
        )
        self.point = point


def descend(landscape: Landscape, x: Array) -> Array:
    """A zero of the gradient downhill from x, by Newton's method in each coordinate's own scale."""
    scales, previous = np.ones(len(x)), math.inf
    with np.errstate(all="ignore"):  # a move that overflows is halved
        for _ in range(NEWTON_STEPS):
            slope = landscape.gradient(x[None])[0]
            scales = local_scales(landscape.gradient, x, scales)
            move = _newton_move(landscape, x, slope, scales)
            decrement = -slope @ move  # the squared distance to the mode, in standard deviations
            if decrement < ARRIVED or previous / 2 < decrement < _NEARLY_ARRIVED:
                return np.asarray(x + move)
            x, previous = x + _rescaled(landscape, x, slope, move), decrement
    raise NoModeError(x, f"after {NEWTON_STEPS} steps the gradient is still {show(slope)}")


def _newton_move(landscape: Landscape, x: Array, slope: Array, scales: Array) -> Array:
    """Curvatures count by their size, so the move leads downhill even where f is concave."""
    magnitude = np.max(np.abs(x) / scales + np.abs(slope) * scales)
    steps = difference_step(1, magnitude) * scales
    scaled = hessian(landscape.gradient, x, steps) * np.outer(scales, scales)
    if not (np.isfinite(scaled).all() and np.isfinite(slope).all()):
        raise NoModeError(x, "the gradient is not finite there or close by")
    values, vectors = np.linalg.eigh(scaled)
    along_vectors = (slope * scales) @ vectors / np.maximum(np.abs(values), FLATTEST)
    return np.asarray(-scales * (vectors @ along_vectors))


def _rescaled(landscape: Landscape, x: Array, slope: Array, move: Array) -> Array:
    """The move, halved or doubled to end shortly before the first minimum along its line."""
    start = landscape.potential(x[None])[0]

    def is_downhill(move: Array) -> bool:
        end = (x + move)[None]
        climbs = not -np.inf < landscape.potential(end)[0] <= start + _ROUNDING * (1 + abs(start))
        final_slope = landscape.gradient(end)[0] @ move
        return not climbs and bool(-np.inf < final_slope <= -OVERSHOOT * slope @ move)

    for _ in range(_RESCALINGS):
        if not is_downhill(move):
            move = move / 2
        elif is_downhill(2 * move):  # down the side of exp(x), Newton's moves are all of length 1
            move = 2 * move
        else:
            return move
    raise NoModeError(x, "the potential has no minimum along the way downhill from there")
