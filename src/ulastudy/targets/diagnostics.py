"""Checks that a user's functions are what they claim to be."""

import traceback
from collections.abc import Callable

import numpy as np

from ulastudy.arrays import Array
from ulastudy.errors import InputError
from ulastudy.targets.base import Target
from ulastudy.targets.calculus import difference_step, hessian
from ulastudy.targets.reference import laplace_covariance

Function = Callable[[Array], Array]


def _show(x: Array) -> str:
    return np.array2string(x, precision=4, threshold=6, separator=", ")


def check_shapes(potential: Function, gradient: Function, around: Array, beta: float) -> None:
    """Both functions must treat each point of a batch on its own."""
    d = len(around)
    batch = around + np.random.default_rng(0).standard_normal((2, 3, d)) / beta**0.5
    for name, function, tail in (("potential", potential, ()), ("gradient", gradient, (d,))):
        values = []
        for x in (batch, batch[1], batch[1, 2]):
            call, mend = f"{name}(x) for x of shape {x.shape}", "work along the last axis of x"
            try:
                value = function(x.copy())
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[1:2]
                line = "".join(f" at line {frame.lineno}" for frame in place)
                hint = f"; {mend}" * isinstance(error, ValueError | IndexError)
                raise InputError(f"{call} fails{line} with {error!r}{hint}") from None
            wanted = x.shape[:-1] + tail
            if not isinstance(value, np.ndarray | np.generic) or value.shape != wanted:
                got = f"{type(value).__name__} of shape {np.shape(value)}"
                raise InputError(f"{call} returns {got}, not an array of shape {wanted}; {mend}")
            if not np.isfinite(value).all():
                raise InputError(f"{name}(x) is not finite near x = {_show(around)}")
            values.append(np.array(value))
        tolerance = 1e-4 * np.abs(values[2]).max()
        if max(np.abs(v - values[2]).max() for v in (values[0][1, 2], values[1][2])) > tolerance:
            raise InputError(f"{name}(x) at one point depends on the rest of the batch; {mend}")


def check_gradient(potential: Function, gradient: Function, around: Array, beta: float) -> None:
    """Compare the gradient near a point with central differences of the potential."""
    x = around + np.random.default_rng(1).standard_normal(len(around)) / beta**0.5
    shifts = difference_step(beta, float(np.abs(x).max())) * np.eye(len(x))
    widths = np.diag((x + shifts) - (x - shifts))
    above, below, claimed = potential(x + shifts), potential(x - shifts), gradient(x.copy())
    measured = (above - below) / widths
    rounding = 100 * np.finfo(np.result_type(above, np.float32)).eps * np.abs(above) / widths
    # Along a coordinate, a central difference lies between the slopes at its two ends.
    change = np.abs(np.diag(gradient(x + shifts) - gradient(x - shifts)))
    for j in np.flatnonzero(
        np.abs(measured - claimed) > 1e-4 * np.abs(claimed) + change + rounding
    ):
        raise InputError(
            f"gradient(x)[{j}] is {claimed[j]:.6g} at x = {_show(x)}, but the potential's slope "
            f"there is {measured[j]:.6g}; both must belong to f = −log density"
        )


def check_geometry(potential: Function, gradient: Function, target: Target) -> None:
    """Check the mode, then the gradient and the curvature at points spread like π and wider."""
    covariance, slope = laplace_covariance(target), gradient(target.mode.copy())
    if slope @ covariance @ slope > 1e-4:
        raise InputError(
            f"the gradient at `mode` is {_show(slope)}, not zero; "
            "correct `mode`, or remove it to have it computed"
        )
    spreads = np.repeat([0, 0.3, 1, 3], [1, 4, 8, 4])[:, None]
    draws = np.random.default_rng(2).standard_normal((len(spreads), target.d))
    for x in target.mode + spreads * draws @ np.linalg.cholesky(covariance).T:
        check_gradient(potential, gradient, x, target.beta)
        step = difference_step(target.beta, float(np.abs(x).max()))
        least, greatest = np.linalg.eigvalsh(hessian(gradient, x, step))[[0, -1]]
        for wrong, value, mend in (
            (greatest > 1.01 * target.beta, greatest, f"above beta = {target.beta:g}; raise beta"),
            (least <= 0, least, "so the potential is not strongly convex, as the study requires"),
            (least < 0.99 * target.alpha, least, f"below alpha = {target.alpha:g}; lower alpha"),
        ):
            if wrong:
                raise InputError(f"the curvature at x = {_show(x)} is {value:.4g}, {mend}")
