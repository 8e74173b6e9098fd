"""Second derivatives and the mode, from a gradient alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError

Gradient = Callable[[Array], Array]

NEWTON_STEPS = 300  # generous, since damped steps from a distant start gain little each
_HALVINGS = 60  # of one Newton step, after which it is lost in rounding
ARRIVED = 1e-14  # a squared distance to the mode, in standard deviations, that no study can see
OVERSHOOT = 0.01  # of the slope at a step's start; without it, rounding would halve exact steps
_POWER_STEPS = 30  # eigenvalues that these do not separate are nearly equal anyway


@dataclass(frozen=True)
class SplitGradient:
    """∇f(x) = linear·x + weight·bend(x). A step joins the parts at no cost, in its own pass."""

    linear: float
    weight: float
    bend: Gradient

    def __call__(self, x: Array) -> Array:
        slope: Array = self.weight * self.bend(x)
        slope += self.linear * x
        return slope


def show(x: Array) -> str:
    """A point, for a message."""
    return np.array2string(x, precision=4, threshold=6, max_line_width=200, separator=", ")


def difference_step(beta: float, magnitude: float = 0.0) -> float:
    """Small beside the narrowest feature, 1/√β, but large beside the rounding of the point."""
    return float(max(1e-3 * beta**-0.5, 1e-11 * magnitude))


def difference_steps(x: Array, scales: Array) -> Array:
    """Likewise for each axis, from the scale of its own features."""
    pairs = zip(scales, np.abs(x), strict=True)
    return np.array([difference_step(scale**-2, magnitude) for scale, magnitude in pairs])


def hessian(gradient: Gradient, x: Array, step: float | Array) -> Array:
    """Central differences of the gradient at one point, made symmetric. Steps may be by axis."""
    above, below = x + step * np.eye(len(x)), x - step * np.eye(len(x))
    rows = (gradient(above) - gradient(below)) / np.diag(above - below)[:, None]
    return np.asarray((rows + rows.T) / 2)


def inverse_hessian(matrix: Array, alpha: float) -> Array:
    """The inverse of a Hessian, whose eigenvalues are known to be at least α."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors / np.maximum(values, alpha) @ vectors.T)


def largest_curvature(gradient: Gradient, points: Array, step: float) -> float:
    """The top eigenvalue of the Hessians at `points`, by power iteration."""
    directions = np.random.default_rng(0).standard_normal(points.shape)
    for _ in range(_POWER_STEPS):
        shifts = step * directions / np.linalg.norm(directions, axis=-1, keepdims=True)
        directions = (gradient(points + shifts) - gradient(points - shifts)) / (2 * step)
    return float(np.linalg.norm(directions, axis=-1).max())


def find_mode(
    gradient: Gradient,
    x: Array,
    alpha: float,
    beta: float,
    exact_hessian: Callable[[Array], Array] | None = None,
) -> Array:
    """Damped Newton's method, with differences of the gradient unless the Hessian is given.

    It never evaluates f, as library minimisers do: far from a distant mode, f is too large for
    its differences to mean anything.
    """
    with np.errstate(all="ignore"):  # a step that overflows is halved
        for _ in range(NEWTON_STEPS):
            slope = gradient(x)
            matrix = exact_hessian(x) if exact_hessian else _differences(gradient, x, slope, beta)
            move = -inverse_hessian(matrix, alpha) @ slope
            decrement = -slope @ move  # the squared distance to the mode, in standard deviations
            if decrement < ARRIVED or np.all(np.abs(move) <= 4 * np.spacing(np.abs(x))):
                return np.asarray(x + move)
            x = x + _damped(gradient, x, slope, move)
    raise _no_mode(f"after {NEWTON_STEPS} steps the gradient is still {show(gradient(x))}", x)


def _differences(gradient: Gradient, x: Array, slope: Array, beta: float) -> Array:
    def finite_gradient(points: Array) -> Array:
        slopes = gradient(points)
        if not (np.isfinite(slope).all() and np.isfinite(slopes).all()):
            raise _no_mode("the gradient is not finite there or close by", x)
        return slopes

    step = difference_step(beta, float(np.abs(x).max() + np.abs(slope).max() / beta))
    return hessian(finite_gradient, x, step)


def _damped(gradient: Gradient, x: Array, slope: Array, move: Array) -> Array:
    """The move, halved until it hardly overshoots the minimum along its line."""
    for _ in range(_HALVINGS):
        if -np.inf < gradient(x + move) @ move <= -OVERSHOOT * slope @ move:
            return move
        move = move / 2
    raise _no_mode("no step from there leads downhill", x)


def _no_mode(reason: str, x: Array) -> InputError:
    return InputError(
        f"Newton's method found no zero of the gradient and stopped at x = {show(x)}: {reason}; "
        "check that the potential is strongly convex, or supply its `mode`"
    )
