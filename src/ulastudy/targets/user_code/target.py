"""The target that a user's functions define."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient, find_mode
from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.targets.base import Reference, Target
from ulastudy.targets.curvature import Landscape, laplace_root, local_scales, measured_range
from ulastudy.targets.readers.matrices import positive_definite
from ulastudy.targets.references.supplied import supplied_reference
from ulastudy.targets.user_code import diagnostics
from ulastudy.targets.user_code.definition import Definition
from ulastudy.targets.user_code.descent import descend, finite_start
from ulastudy.targets.user_code.forms import form_of
from ulastudy.targets.user_code.function import UserFunction
from ulastudy.targets.user_code.rays import NEGLIGIBLE_RISE, Rays, values_or_nan
from ulastudy.targets.user_code.unimodality import require_one_peak

_EXAMINED = 4  # points of a batch at which a value is not finite; each costs a ray
_CLOSE_BY = 0.1  # of a local scale, just beyond which the functions may overflow
_NEAR_ORIGIN = 1e3  # in units of 1/√β; adding a farther mode would round float32 points too much


def _landscape(potential: UserFunction, gradient: UserFunction) -> Landscape:
    return Landscape(
        partial(values_or_nan, potential, shape=()),
        partial(values_or_nan, gradient, shape=gradient.origin.shape),
    )


class UserTarget(Target):
    """The user's functions, shifted to the mode and watched for values that are not finite."""

    def __init__(self, given: Definition, modules: Iterable[Path] = ()) -> None:
        self._given, self.d = given, given.dimension
        self.curvature_is_promised = bool(given.alpha and given.beta)
        potential, gradient, self.gradient_cost = form_of(given)
        if not (given.uses_jax or given.takes_batches):
            self.fewest_points = 0
        self._unshifted = potential, gradient
        self._mode = mode = self._checked_mode()
        self._potential = replace(potential, origin=mode)
        self._gradient = replace(gradient, origin=mode)
        if given.covariance is not None:
            if len(given.covariance) != self.d:
                raise InputError(f"`covariance` is not {self.d} × {self.d}; correct or remove it")
            self.supplied_covariance = positive_definite(np.array(given.covariance), "`covariance`")
        self.alpha, self.beta = self._curvature_range()
        self._rays = Rays(self._potential, self._gradient, self.alpha, self.beta)
        near_origin = np.abs(mode).max() * self.beta**0.5 < _NEAR_ORIGIN
        self.single_precision = given.float32 and bool(near_origin)
        self.modules = list(modules)  # the user's own; last, since the calls above may import some

    def _checked_mode(self) -> Array:
        """The functions are checked first, since a search with faulty ones would hide the fault."""
        given, (potential, gradient) = self._given, self._unshifted
        start = np.zeros(self.d) if given.mode is None else np.array(given.mode)
        if len(start) != self.d:
            raise InputError(f"`mode` has {len(start)} entries; give d = {self.d}, or remove it")
        with np.errstate(all="ignore"):
            if given.mode is None and not self.curvature_is_promised:
                start = finite_start(_landscape(potential, gradient), self.d)
            diagnostics.check_shapes(potential, gradient, start)
            scales = self._scales_at(start)
            diagnostics.check_calls(potential, gradient, start, scales)
            diagnostics.check_gradient(potential, gradient, start, scales)
        if given.mode is not None:
            return start
        if given.alpha and given.beta:
            return find_mode(gradient, start, given.alpha, given.beta)
        return descend(_landscape(potential, gradient), start)

    def _scales_at(self, x: Array) -> Array:
        """Along each axis, a distance within which the functions change little."""
        if self._given.beta:
            return np.full(self.d, self._given.beta**-0.5)
        return _CLOSE_BY * local_scales(_landscape(*self._unshifted).gradient, x)

    @cached_property
    def _root(self) -> Array:
        return laplace_root(self.landscape.gradient, self._mode)

    def _curvature_range(self) -> tuple[float, float]:
        """What is promised, and otherwise what is measured. `check` refuses a false promise."""
        alpha, beta = self._given.alpha, self._given.beta
        if alpha and beta:
            return alpha, beta
        least, greatest = measured_range(self.landscape, self._root, self._mode)
        return alpha or min(least, beta or least), beta or max(greatest, alpha or greatest)

    @property
    def mode(self) -> Array:
        return self._mode

    @property
    def names(self) -> list[str] | range:
        return list(self._given.parameter_names or ()) or range(self.d)

    @property
    def variance_bound(self) -> float:
        return 1 / self._given.alpha if self._given.alpha else math.inf

    @property
    def landscape(self) -> Landscape:
        return _landscape(self._potential, self._gradient)

    def laplace_covariance(self) -> Array:
        if self.curvature_is_promised:
            return super().laplace_covariance()
        return np.asarray(self._root @ self._root.T)

    @cached_property
    def spread(self) -> Array:
        # Rounding loses the eigenvalues that are 10¹⁶ times below the largest.
        return np.maximum(np.linalg.eigvalsh(self.laplace_covariance()), 1 / self.beta)

    def known_reference(self) -> Reference | None:
        return supplied_reference(self)

    def potential(self, x: Array) -> Array:
        try:
            values = self._potential(x)
        except InputError as failure:
            return self._despite(failure, self._potential, x, ())
        if not np.isfinite(values).all():
            self._examine(self._potential, x[~np.isfinite(values)])
        return values

    def gradient(self, x: Array, step_size: float | None = None, is_stable: bool = False) -> Array:
        try:
            slopes = self._gradient(x).astype(x.dtype, copy=False)
        except InputError as failure:
            return self._despite(failure, self._gradient, x, (self.d,), step_size, is_stable)
        # Every step of every chain comes here, and one product is the quickest test.
        if not math.isfinite(np.vdot(slopes, slopes)):
            self._examine(self._gradient, x[~np.isfinite(slopes).all(-1)], step_size, is_stable)
        return slopes

    def gradient_for_chains(self, step_size: float, is_stable: bool) -> Gradient:
        return partial(self.gradient, step_size=step_size, is_stable=is_stable)

    def _despite(
        self,
        failure: InputError,
        function: UserFunction,
        x: Array,
        tail: tuple[int, ...],
        step_size: float | None = None,
        is_stable: bool = False,
    ) -> Array:
        """Stan and `math.exp` raise an error where NumPy overflows, so it is judged likewise."""
        points = x.reshape(-1, self.d)
        values = values_or_nan(function, points, tail)
        failed = np.isnan(values).reshape(len(points), -1).any(axis=1)
        if not failed.any():
            raise failure
        try:
            self._examine(function, points[failed], step_size, is_stable)
        except InputError:
            raise failure from None
        return values.reshape(x.shape[:-1] + tail).astype(x.dtype)

    def _examine(
        self,
        function: UserFunction,
        points: Array,
        step_size: float | None = None,
        is_stable: bool = False,
    ) -> None:
        """Tell a faulty function from a diverged chain, and from a proposal that is far out."""
        for point in points[np.isfinite(points).all(axis=1)][:_EXAMINED].astype(float):
            ray = self._rays.towards(point)
            # At a draw from a log-concave π, f exceeds its minimum by at most d on average.
            if ray.finite_rise < NEGLIGIBLE_RISE + self.d:
                raise self._rays.not_finite(function, point, "where the target has mass")
            if is_stable and not ray.is_steeper_than(self.beta):
                where = f"which a chain reached at the stable step size {step_size:g}"
                raise self._rays.not_finite(function, point, where)
        if len(points) and step_size is not None:
            raise DivergenceError(f"a chain diverged at step size {step_size:g}")

    def check(self) -> None:
        """Refuse functions that break their promises, near the mode or far out."""
        given, (potential, gradient) = self._given, self._unshifted
        with np.errstate(all="ignore"):
            covariance, scales = self.laplace_covariance(), self._scales_at(self._mode)
            # Again, since far from the mode large values can hide that points affect each other.
            diagnostics.check_calls(potential, gradient, self._mode, scales)
            diagnostics.check_mode(self, covariance)
            rays = self._rays.survey(covariance)
            if given.alpha:
                for ray in rays:
                    self._rays.require_convex(ray)
            else:
                require_one_peak(self.landscape, rays, self._root, self._mode)
            for x in diagnostics.scattered_points(self, covariance):
                diagnostics.check_gradient(potential, gradient, x, scales)
                diagnostics.check_curvature(gradient, x, scales, given.alpha, given.beta)

    def check_start(self, offsets: Array) -> None:
        failed = ~np.isfinite(self.landscape.gradient(offsets)).all(axis=1)
        if failed.any():
            where = "where `start` puts chains"
            raise self._rays.not_finite(self._gradient, offsets[failed][0], where)
