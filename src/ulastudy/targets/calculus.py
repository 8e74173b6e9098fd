"""Second derivatives and the mode, from a gradient alone."""

from collections.abc import Callable

import numpy as np

from ulastudy.arrays import Array
from ulastudy.errors import InputError

Gradient = Callable[[Array], Array]


def difference_step(beta: float, magnitude: float = 0.0) -> float:
    """Small beside the narrowest feature, 1/√β, but large beside the rounding of the point."""
    return float(max(1e-3 * beta**-0.5, 1e-11 * magnitude))


def hessian(gradient: Gradient, x: Array, step: float) -> Array:
    """Central differences of the gradient at one point, made symmetric."""
    above, below = x + step * np.eye(len(x)), x - step * np.eye(len(x))
    rows = (gradient(above) - gradient(below)) / np.diag(above - below)[:, None]
    return np.asarray((rows + rows.T) / 2)


def inverse_hessian(gradient: Gradient, x: Array, alpha: float, step: float) -> Array:
    """The inverse of the Hessian, whose eigenvalues are known to be at least α."""
    values, vectors = np.linalg.eigh(hessian(gradient, x, step))
    return np.asarray(vectors / np.maximum(values, alpha) @ vectors.T)


def largest_curvature(gradient: Gradient, points: Array, step: float) -> float:
    """The top eigenvalue of the Hessians at `points`, by power iteration."""
    directions = np.random.default_rng(0).standard_normal(points.shape)
    for _ in range(30):
        shifts = step * directions / np.linalg.norm(directions, axis=-1, keepdims=True)
        directions = (gradient(points + shifts) - gradient(points - shifts)) / (2 * step)
    return float(np.linalg.norm(directions, axis=-1).max())


def find_mode(gradient: Gradient, x: Array, alpha: float, beta: float) -> Array:
    """Damped Newton's method.

    It never evaluates f, as library minimisers do: far from a distant mode, f is too large for
    its differences to mean anything.
    """
    for _ in range(300):
        slope = gradient(x)
        step = difference_step(beta, float(np.abs(x).max() + np.abs(slope).max() / beta))
        move = -inverse_hessian(gradient, x, alpha, step) @ slope
        decrement = -slope @ move  # the squared distance to the mode, in standard deviations
        if decrement < 1e-14 or np.all(np.abs(move) <= 4 * np.spacing(np.abs(x))):
            return np.asarray(x + move)
        for _ in range(60):
            if gradient(x + move) @ move <= -0.01 * slope @ move:
                break
            move /= 2
        x = x + move
    raise InputError(
        "Newton's method found no zero of the gradient; "
        "check that the potential is strongly convex, or supply its `mode`"
    )
