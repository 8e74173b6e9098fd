"""Checks that a user's functions are what they claim to be."""

import numpy as np

from ulastudy.common.arrays import Array, top_direction
from ulastudy.common.calculus import difference_step, hessian, show
from ulastudy.common.errors import InputError
from ulastudy.targets.base import Offset, Start, Target
from ulastudy.targets.user_code.function import BATCH_HINT, UserFunction

_REPEATS = 4  # calls at the same points, since two random minibatches may well coincide
_REPEAT_TOLERANCE = 1e-9  # relative; a threaded sum may change the last bits between calls
_ROUNDING = 1e-4  # relative; leaves room for float32 in the user's code
_MODE_SLACK = 0.01  # standard deviations, by which a supplied mode may miss the true one
_CURVATURE_SLACK = 0.01  # relative, for the error of a Hessian from differences
_SPIKE_REACH = 3  # standard deviations of a spiked start, which some of its chains will reach


def check_calls(
    potential: UserFunction, gradient: UserFunction, around: Array, beta: float
) -> None:
    """Both functions must treat each point of a batch on its own, and the same way each time."""
    d = len(around)
    batch = around + np.random.default_rng(0).standard_normal((2, 3, d)) / beta**0.5
    for function, tail in (potential, ()), (gradient, (d,)):
        whole, row, single = (_call(function, x, tail) for x in (batch, batch[1], batch[1, 2]))
        change = max(np.abs(function(batch) - whole).max() for _ in range(_REPEATS))
        if change > _REPEAT_TOLERANCE * np.abs(whole).max():
            raise InputError(
                f"{function.name}(x) changes from call to call, so it defines another target "
                "each time it runs; draw nothing inside it, and set `sigma` for noisy gradients"
            )
        change = max(np.abs(value - single).max() for value in (whole[1, 2], row[2]))
        if change > _ROUNDING * np.abs(single).max():
            raise InputError(
                f"{function.name}(x) at one point depends on the rest of the batch; {BATCH_HINT}"
            )


def _call(function: UserFunction, x: Array, tail: tuple[int, ...]) -> Array:
    """The function's values, which must be finite and have the shape `tail` at each point."""
    values = function(x)
    wanted = x.shape[:-1] + tail
    if values.shape != wanted or values.dtype.kind not in "fi":
        raise InputError(
            f"{function.name}(x) for x of shape {x.shape} returns {values.dtype} of shape "
            f"{values.shape}, not an array of shape {wanted} of real numbers; {BATCH_HINT}"
        )
    failed = ~np.isfinite(values).reshape(*x.shape[:-1], -1).all(axis=-1)
    if failed.any():
        raise InputError(
            f"{function.name}(x) is not finite at x = {show(x[failed][0])}; "
            "make it finite there, or supply `mode` if the target lies far from that point"
        )
    return values


def check_gradient(
    potential: UserFunction, gradient: UserFunction, around: Array, beta: float
) -> None:
    """Compare the gradient near a point with central differences of the potential."""
    x = around + np.random.default_rng(1).standard_normal(len(around)) / beta**0.5
    shifts = difference_step(beta, float(np.abs(x).max())) * np.eye(len(x))
    widths = np.diag((x + shifts) - (x - shifts))
    above, below = potential(x + shifts), potential(x - shifts)
    claimed = gradient(x)
    measured = (above - below) / widths
    rounding = 100 * np.finfo(np.result_type(above, np.float32)).eps * np.abs(above) / widths
    # Along a coordinate, a central difference lies between the slopes at its two ends.
    change = np.abs(np.diag(gradient(x + shifts) - gradient(x - shifts)))
    wrong = np.abs(measured - claimed) > _ROUNDING * np.abs(claimed) + change + rounding
    if wrong.any():
        j = int(np.argmax(wrong))
        raise InputError(
            f"gradient(x)[{j}] is {claimed[j]:.6g} at x = {show(x)}, but the potential's slope "
            f"there is {measured[j]:.6g}; both must belong to f = −log density"
        )


def check_mode(target: Target, covariance: Array) -> None:
    slope = target.gradient(np.zeros(target.d))
    if slope @ covariance @ slope > _MODE_SLACK**2:
        raise InputError(
            f"the gradient at `mode` is {show(slope)}, not zero; "
            "correct `mode`, or remove it to have it computed"
        )


def check_curvature(
    potential: UserFunction, gradient: UserFunction, target: Target, covariance: Array
) -> None:
    """Check the gradient and the curvature at points spread like π and wider."""
    spreads = np.repeat([0, 0.3, 1, 3], [1, 4, 8, 4])[:, None]
    draws = np.random.default_rng(2).standard_normal((len(spreads), target.d))
    offsets = spreads * draws @ np.linalg.cholesky(covariance).T
    # The target itself refuses values that are not finite, unless they lie harmlessly far out.
    finite = np.isfinite(target.potential(offsets)) & np.isfinite(target.gradient(offsets)).all(1)
    for x in target.mode + offsets[finite]:
        check_gradient(potential, gradient, x, target.beta)
        step = difference_step(target.beta, float(np.abs(x).max()))
        curvatures = hessian(gradient, x, step)
        if np.isfinite(curvatures).all():
            _check_range(np.linalg.eigvalsh(curvatures), x, target)


def _check_range(curvatures: Array, x: Array, target: Target) -> None:
    least, greatest = curvatures.min(), curvatures.max()
    place = f"the curvature at x = {show(x)} is"
    if greatest > (1 + _CURVATURE_SLACK) * target.beta:
        raise InputError(f"{place} {greatest:.4g}, above beta = {target.beta:g}; raise beta")
    if least <= 0:
        raise InputError(
            f"{place} {least:.4g}, so the potential is not strongly convex, as the study requires"
        )
    if least < (1 - _CURVATURE_SLACK) * target.alpha:
        raise InputError(f"{place} {least:.4g}, below alpha = {target.alpha:g}; lower alpha")


def starting_points(start: Start, target: Target, covariance: Array) -> Array:
    """Rows of the farthest points at which chains start, as far as `covariance` foretells them."""
    top = top_direction(covariance)
    if isinstance(start, Offset):
        whole = len(start.offset) == target.d
        return np.array([start.offset if whole else start.offset[0] * top])
    reach = _SPIKE_REACH * (target.d / target.alpha) ** 0.5 if start == "spiked" else 0
    return np.outer([-reach, reach], top)
