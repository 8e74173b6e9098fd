"""Measuring a potential's curvature where nothing is known of its scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient, difference_step, hessian, largest_curvature, show
from ulastudy.common.errors import InputError

_SCALE_FACTOR = 4  # between the scales that are tried; a difference step needs no better
_SCALE_TRIES = 60  # which reach 10^±36
_LEAST_CHANGE = 1e-3  # of the gradient over one scale; differences span a thousandth of that
_WHITENINGS = 5  # each resolves a condition number of about 10⁶ more
_WHITE = 0.05  # how near to 1 the eigenvalues must come, if the Hessian is to be believed
FLATTEST = 1e-13  # of a Hessian whose diagonal is about 1: smaller eigenvalues are rounding
_TYPICAL_POINTS = 32  # at which the greatest curvature is sought; every job repeats this
_TYPICAL_RISE = 4  # plus d: few draws from π lie higher above the minimum of f
_DIGITS = 3  # of a measured curvature, so that every machine finds the same one


class Landscape(NamedTuple):
    """f and ∇f at rows of points. Where they cannot be evaluated, they give NaN."""

    potential: Callable[[Array], Array]
    gradient: Gradient


def local_scales(gradient: Gradient, x: Array, guess: Array | None = None) -> Array:
    """Roughly 1/√curvature along each axis: a distance over which f bends by about 1.

    On a steep slope it is longer, so that rounding does not hide the change of the gradient.
    """

    def too_wide(scales: Array) -> Array:
        shifts = np.diag(scales)
        with np.errstate(all="ignore"):
            above, below = np.diag(gradient(x + shifts)), np.diag(gradient(x - shifts))
            change = np.abs(above - below) / 2
            allowed = np.maximum(1 / scales, _LEAST_CHANGE * np.abs(above + below))
        return np.asarray(~np.isfinite(change) | (change > allowed))

    scales = np.ones(len(x)) if guess is None else guess
    shrinking, searching = too_wide(scales), np.ones(len(x), bool)
    for _ in range(_SCALE_TRIES):
        trial = np.where(shrinking, scales / _SCALE_FACTOR, scales * _SCALE_FACTOR)
        wide = too_wide(trial)
        scales = np.where(searching & (shrinking | ~wide), trial, scales)
        searching &= wide == shrinking
        if not searching.any():
            break
    return scales


def whitened_step(root: Array, mode: Array) -> float:
    """The difference step in the coordinates z of x = mode + root·z."""
    return difference_step(1, float((np.abs(np.linalg.inv(root)) @ np.abs(mode)).max()))


def laplace_root(gradient: Gradient, mode: Array) -> Array:
    """The Cholesky factor of the inverse Hessian at the mode, from which `gradient` measures x.

    The Hessian is measured again in the coordinates that should make it the identity, until it is.
    So the result is accurate along every direction, however the coordinates' units differ.
    """
    zero = np.zeros(len(mode))
    root = np.diag(local_scales(gradient, zero))

    def whitened_gradient(z: Array) -> Array:
        return np.asarray(gradient(z @ root.T) @ root)

    for _ in range(_WHITENINGS):
        with np.errstate(all="ignore"):
            curvatures = hessian(whitened_gradient, zero, whitened_step(root, mode))
        if not np.isfinite(curvatures).all():
            break
        values, vectors = np.linalg.eigh(curvatures)
        root = _triangular(root @ vectors / np.sqrt(np.maximum(np.abs(values), FLATTEST)))
        if np.abs(values - 1).max() < _WHITE:
            return root
    raise InputError(
        f"the curvature at x = {show(mode)}, which should be the mode, is not positive and finite "
        "in every direction; the target must have a single smooth peak, so give a proper prior "
        "to any parameter that the data do not determine"
    )


def _triangular(root: Array) -> Array:
    """The one root of the same matrix that does not depend on how a machine picks eigenvectors."""
    lower = np.linalg.qr(root.T).R.T
    return np.asarray(lower * np.sign(np.diag(lower)))


def measured_range(landscape: Landscape, root: Array, mode: Array) -> tuple[float, float]:
    """The least curvature at the mode, and the greatest at points that are typical of π.

    `root` is the `laplace_root`. Away from the mode the least curvature may well be negative.
    """
    d = len(root)
    least, at_mode = np.linalg.norm(root, 2) ** -2, np.linalg.norm(np.linalg.inv(root), 2) ** 2
    draws = np.random.default_rng(6).standard_normal((_TYPICAL_POINTS, d))
    points = np.vstack([np.zeros(d), draws @ root.T])
    with np.errstate(all="ignore"):
        potentials = landscape.potential(points)
        typical = points[potentials - potentials[0] < d + _TYPICAL_RISE]
        step = whitened_step(root, mode) / at_mode**0.5
        greatest = np.fmax(at_mode, largest_curvature(landscape.gradient, typical, step))
    return float(f"{least:.{_DIGITS}g}"), float(f"{greatest:.{_DIGITS}g}")
