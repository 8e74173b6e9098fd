"""The search for a mode where no curvature is promised, so that f need not be convex."""

import math

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import (
    ARRIVED,
    NEWTON_STEPS,
    OVERSHOOT,
    difference_steps,
    hessian,
    show,
)
from ulastudy.common.errors import InputError
from ulastudy.targets.curvature import FLATTEST, Landscape, local_scales

_NEARLY_ARRIVED = 1e-5  # squared standard deviations; enough, once rounding stops all progress
_RESCALINGS = 100  # halvings or doublings of one move, which span 10^±30
_STRAIGHT = 1e-3  # a curvature, in units of the local scale, that says nothing of the way ahead
_START_DISTANCES = np.geomspace(1e-6, 1e12, 19)  # from 0, where the functions fail at 0 itself
_START_DIRECTIONS = 14  # random patterns of signs, beside all positive and all negative
_ROUNDING = 1e-6  # of f, by which a move may seem to climb; leaves room for float32


class NoModeError(InputError):
    """The search stopped at `point`."""

    def __init__(self, point: Array, reason: str) -> None:
        super().__init__(
            f"the search for the mode stopped at x = {show(point)}: {reason}; check the sign (the "
            "potential is minus the log density), and that the density has a smooth highest point, "
            "which a centred hierarchical model or a flat prior may lack; or supply its `mode`"
        )
        self.point = point


def finite_start(landscape: Landscape, d: int) -> Array:
    """0, or else the nearest of some other points at which both functions are finite."""
    signs = np.random.default_rng(7).choice([-1.0, 1.0], (_START_DIRECTIONS, d))
    directions = np.unique(np.vstack([np.ones(d), -np.ones(d), signs]), axis=0)
    others = (distance * direction for distance in _START_DISTANCES for direction in directions)
    for point in np.zeros(d), *others:
        if all(np.isfinite(function(point[None])).all() for function in landscape):
            return point
    return np.zeros(d)  # where the checks will say what is wrong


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
    matrix = hessian(landscape.gradient, x, difference_steps(x, scales))
    if not (np.isfinite(matrix).all() and np.isfinite(slope).all()):
        raise NoModeError(x, "the gradient is not finite there or close by")
    # Where f is straight along an axis, its scale is the distance to the next bend. Aim at that.
    least = _STRAIGHT / scales**2
    matrix += np.diag(np.where(np.abs(np.diag(matrix)) < least, np.abs(slope) / scales, 0))
    units = np.maximum(np.abs(np.diag(matrix)), least) ** -0.5
    values, vectors = np.linalg.eigh(units[:, None] * matrix * units)
    along_vectors = (slope * units) @ vectors / np.maximum(np.abs(values), FLATTEST)
    return np.asarray(-units * (vectors @ along_vectors))


def _rescaled(landscape: Landscape, x: Array, slope: Array, move: Array) -> Array:
    """The move, halved or doubled to end shortly before the first minimum along its line."""
    start = landscape.potential(x[None])[0]

    def is_downhill(move: Array, overshoot: float) -> bool:
        end = (x + move)[None]
        climbs = not -np.inf < landscape.potential(end)[0] <= start + _ROUNDING * (1 + abs(start))
        final_slope = landscape.gradient(end)[0] @ move
        return not climbs and bool(-np.inf < final_slope <= -overshoot * slope @ move)

    for _ in range(_RESCALINGS):
        if not is_downhill(move, OVERSHOOT):
            move = move / 2
        elif is_downhill(2 * move, 0):  # down the side of exp(x), Newton's moves stay short
            move = 2 * move
        else:
            return move
    raise NoModeError(x, "the potential has no minimum along the way downhill from there")
