"""What a target must still be where it need not be convex: one peak, with a covariance."""

import math
from collections.abc import Iterable

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import show
from ulastudy.common.errors import InputError
from ulastudy.targets.curvature import Landscape, laplace_root
from ulastudy.targets.user_code.descent import NoModeError, descend
from ulastudy.targets.user_code.rays import FARTHEST, NEGLIGIBLE_RISE, Ray

_DESCENTS = 8  # from the most suspect rays; each costs dozens of Hessians
_SAME_MODE = 0.1  # standard deviations, within which a descent has come back
# A density that falls no faster than distance⁻³ has no variance.
_LEAST_FAR_RISE = 3 * math.log(FARTHEST)


def require_one_peak(landscape: Landscape, rays: Iterable[Ray], root: Array, mode: Array) -> None:
    """`landscape` and `rays` measure points from the mode, whose `laplace_root` is `root`.

    A dip along a ray proves nothing, since the ray may cross a curved valley. So we walk downhill
    from it, and see where that ends.
    """
    dips = []
    for ray in rays:
        _require_light_tail(ray, mode)
        if dip := ray.dip():
            dips.append(dip)
    for dip in sorted(dips, key=lambda dip: dip.rank)[:_DESCENTS]:
        try:
            end = descend(landscape, dip.point)
        except NoModeError as stuck:
            end = stuck.point
        is_elsewhere = np.linalg.norm(np.linalg.solve(root, end)) > _SAME_MODE
        if is_elsewhere and _log_mass_ratio(landscape, end, root, mode) > -NEGLIGIBLE_RISE:
            raise InputError(
                f"the target has a mode at x = {show(mode)} and a second one towards "
                f"x = {show(mode + end)}; chains would hardly cross between them, so change the "
                "model to have a single mode, for example by ordering a mixture's components"
            )


def _require_light_tail(ray: Ray, mode: Array) -> None:
    rise = ray.potentials[-1] - ray.potentials[0]
    if ray.finite.all() and rise < _LEAST_FAR_RISE:
        raise InputError(
            f"from the mode to x = {show(mode + ray.points[-1])}, the potential rises by only "
            f"{rise:.3g}, so the target has no covariance; use a prior with lighter tails"
        )


def _log_mass_ratio(landscape: Landscape, other: Array, root: Array, mode: Array) -> float:
    """Of the peak at `other` to that at the mode, by Laplace's approximation."""
    at_mode, at_other = landscape.potential(np.array([np.zeros_like(other), other]))
    try:
        other_root = laplace_root(lambda x: landscape.gradient(x + other), mode + other)
    except InputError:  # it is no smooth peak, so only its height can tell
        return float(at_mode - at_other) if at_other < at_mode else -math.inf
    return float(at_mode - at_other + np.log(np.diag(other_root) / np.diag(root)).sum())
