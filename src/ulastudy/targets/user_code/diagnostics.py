"""Checks that a user's functions are what they claim to be."""

import math

import numpy as np

from ulastudy.common.arrays import Array, top_direction
from ulastudy.common.calculus import difference_steps, hessian, show
from ulastudy.common.errors import InputError
from ulastudy.targets.base import Offset, Start, Target
from ulastudy.targets.user_code.function import UserFunction

_BATCH = 2, 3  # the shape of the points with which the functions are tried
_REPEATS = 4  # calls at the same points, since two random minibatches may well coincide
_REPEAT_TOLERANCE = 1e-9  # relative; a threaded sum may change the last bits between calls
_ROUNDING = 1e-4  # relative; leaves room for float32 in the user's code
_MODE_SLACK = 0.01  # standard deviations, by which a supplied mode may miss the true one
_CURVATURE_SLACK = 0.01  # relative, for the error of a Hessian from differences
_SPIKE_REACH = 3  # standard deviations of a spiked start, which some of its chains will reach


def check_shapes(potential: UserFunction, gradient: UserFunction, point: Array) -> None:
    """With batches of two sizes, since a function of one point may take a size d for its axis."""
    for function, tail in (potential, ()), (gradient, point.shape):
        for batch in _BATCH, (math.prod(_BATCH),), ():
            _call(function, np.tile(point, (*batch, 1)), tail)


def check_calls(
    potential: UserFunction, gradient: UserFunction, around: Array, scales: Array
) -> None:
    """Both functions must treat each point of a batch on its own, and the same way each time."""
    d = len(around)
    batch = around + np.random.default_rng(0).standard_normal((*_BATCH, d)) * scales
    points = batch.reshape(-1, d)
    for function, tail in (potential, ()), (gradient, (d,)):
        whole = _call(function, batch, tail)
        change = max(np.abs(function(batch) - whole).max() for _ in range(_REPEATS))
        if change > _REPEAT_TOLERANCE * np.abs(whole).max():
            raise InputError(
                f"{function.name}(x) changes from call to call, so it defines another target "
                "each time it runs; draw nothing inside it, and set `sigma` for noisy gradients"
            )
        alone = np.array([_call(function, point, tail) for point in points])
        together = np.array([whole.reshape(alone.shape), _call(function, points, tail)])
        if (np.abs(together - alone) > _ROUNDING * np.abs(alone).max(axis=0)).any():
            raise InputError(
                f"{function.name}(x) at one point depends on the rest of the batch; {function.hint}"
            )


def _call(function: UserFunction, x: Array, tail: tuple[int, ...]) -> Array:
    """The function's values, which must be finite and have the shape `tail` at each point."""
    values = function(x)
    wanted = x.shape[:-1] + tail
    if values.shape != wanted or values.dtype.kind not in "fi":
        raise InputError(
            f"{function.name}(x) for x of shape {x.shape} returns {values.dtype} of shape "
            f"{values.shape}, not an array of shape {wanted} of real numbers; {function.hint}"
        )
    failed = ~np.isfinite(values).reshape(*x.shape[:-1], -1).all(axis=-1)
    if failed.any():
        raise InputError(
            f"{function.name}(x) is not finite at x = {show(x[failed][0])}; "
            "make it finite there, or supply `mode` if the target lies far from that point"
        )
    return values


def check_gradient(
    potential: UserFunction, gradient: UserFunction, around: Array, scales: Array
) -> None:
    """Compare the gradient near a point with central differences of the potential."""
    x = around + np.random.default_rng(1).standard_normal(len(around)) * scales
    shifts = np.diag(difference_steps(x, scales))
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
        sign, owner = (-1, "the log density") if potential.negated else (1, "the potential")
        raise InputError(
            f"gradient(x)[{j}] is {sign * claimed[j]:.6g} at x = {show(x)}, but {owner}'s slope "
            f"there is {sign * measured[j]:.6g}; give the gradient of {owner}, and mind that the "
            "potential is minus the log density"
        )


def check_mode(target: Target, covariance: Array) -> None:
    slope = target.gradient(np.zeros(target.d))
    if slope @ covariance @ slope > _MODE_SLACK**2:
        raise InputError(
            f"the gradient at `mode` is {show(slope)}, not zero; "
            "correct `mode`, or remove it to have it computed"
        )


def scattered_points(target: Target, covariance: Array) -> Array:
    """Points spread like π and wider, in the user's coordinates."""
    spreads = np.repeat([0, 0.3, 1, 3], [1, 4, 8, 4])[:, None]
    draws = np.random.default_rng(2).standard_normal((len(spreads), target.d))
    offsets = spreads * draws @ np.linalg.cholesky(covariance).T
    # The target itself refuses values that are not finite, unless they lie harmlessly far out.
    finite = np.isfinite(target.potential(offsets)) & np.isfinite(target.gradient(offsets)).all(1)
    return np.asarray(target.mode + offsets[finite])


def check_curvature(
    gradient: UserFunction, x: Array, scales: Array, alpha: float | None, beta: float | None
) -> None:
    """Whichever of the two bounds is promised must hold at x."""
    if not (alpha or beta):
        return
    matrix = hessian(gradient, x, difference_steps(x, scales))
    if not np.isfinite(matrix).all():
        return
    least, greatest = np.linalg.eigvalsh(matrix)[[0, -1]]
    place = f"the curvature at x = {show(x)} is"
    if beta and greatest > (1 + _CURVATURE_SLACK) * beta:
        raise InputError(f"{place} {greatest:.4g}, above beta = {beta:g}; raise beta, or remove it")
    if alpha and least <= 0:
        raise InputError(
            f"{place} {least:.4g}, so the potential is not strongly convex; remove `alpha`"
        )
    if alpha and least < (1 - _CURVATURE_SLACK) * alpha:
        raise InputError(f"{place} {least:.4g}, below alpha = {alpha:g}; lower alpha, or remove it")


def starting_points(start: Start, target: Target) -> Array:
    """Rows of x₀ − x* for the farthest starts, as far as the mode's Hessian foretells them."""
    top = top_direction(target.laplace_covariance())
    if isinstance(start, Offset):
        offset = start.in_frame_of(target)
        points = np.array([offset if len(offset) == target.d else offset[0] * top])
    else:
        reach = _SPIKE_REACH * (target.d / target.alpha) ** 0.5 if start == "spiked" else 0
        points = np.outer([-reach, reach], top)
    return np.asarray(target.points_for_user(points) - target.mode)
