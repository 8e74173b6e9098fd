"""The target that a user's potential and gradient define."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.calculus import Gradient, find_mode
from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.common.settings import Count, Number, OneOrMore, Positive
from ulastudy.targets.base import CurvatureRange, Reference, Start, Target
from ulastudy.targets.readers.matrices import Rows, positive_definite
from ulastudy.targets.references.sampled import (
    laplace_covariance,
    laplace_spread,
    sampled_reference,
)
from ulastudy.targets.user_code import diagnostics
from ulastudy.targets.user_code.function import UserFunction
from ulastudy.targets.user_code.rays import NEGLIGIBLE_RISE, Rays, values_or_nan

_EXAMINED = 4  # points of a batch at which a value is not finite; each costs a ray
_NEAR_ORIGIN = 1e3  # in units of 1/√β; adding a farther mode would round float32 points too much
_ROUGH = 0.02  # tolerance of the quick reference against which a supplied covariance is checked
_TYPED_DIGITS = 1e-3  # relative; a supplied covariance may have been rounded


class Definition(CurvatureRange):
    """All that a user says about a target."""

    d: Count
    alpha: Positive
    beta: Positive
    potential: Callable[[Array], Array]
    gradient: Callable[[Array], Array]
    mode: Annotated[tuple[Number, ...], OneOrMore] | None = None
    covariance: Rows | None = None
    float32: bool = False


class UserTarget(Target):
    """The user's functions, shifted to the mode and watched for values that are not finite."""

    gradient_cost = 8.0  # a guess; it sets the number of shards and the time estimate

    def __init__(self, given: Definition, modules: Iterable[Path] = ()) -> None:
        self.d, self.alpha, self.beta = given.d, given.alpha, given.beta
        mode = np.zeros(self.d) if given.mode is None else np.array(given.mode)
        if len(mode) != self.d:
            raise InputError(f"`mode` has {len(mode)} entries; give d = {self.d}, or remove it")
        potential = UserFunction("potential", given.potential, np.zeros(self.d))
        gradient = UserFunction("gradient", given.gradient, np.zeros(self.d))
        with np.errstate(all="ignore"):
            diagnostics.check_calls(potential, gradient, mode, self.beta)
            diagnostics.check_gradient(potential, gradient, mode, self.beta)
        if given.mode is None:
            mode = find_mode(gradient, mode, self.alpha, self.beta)
        if given.covariance is not None:
            if len(given.covariance) != self.d:
                raise InputError(f"`covariance` is not {self.d} × {self.d}; correct or remove it")
            self.supplied_covariance = positive_definite(np.array(given.covariance), "`covariance`")
        self._mode = mode
        self._unshifted = potential, gradient
        self._potential = replace(potential, origin=mode)
        self._gradient = replace(gradient, origin=mode)
        self._rays = Rays(self._potential, self._gradient, self.alpha, self.beta)
        near_origin = np.abs(mode).max() * self.beta**0.5 < _NEAR_ORIGIN
        self.single_precision = given.float32 and bool(near_origin)
        self.modules = list(modules)  # the user's own; last, since the calls above may import some

    @property
    def mode(self) -> Array:
        return self._mode

    def potential(self, x: Array) -> Array:
        values = self._potential(x)
        if not np.isfinite(values).all():
            self._examine("potential", x[~np.isfinite(values)])
        return values

    def gradient(self, x: Array, step_size: float | None = None) -> Array:
        slopes = self._gradient(x).astype(x.dtype, copy=False)
        # Every step of every chain comes here, and one product is the quickest test.
        if not math.isfinite(np.vdot(slopes, slopes)):
            self._examine("gradient", x[~np.isfinite(slopes).all(axis=-1)], step_size)
        return slopes

    def probe(self, points: Array) -> tuple[Array, Array]:
        potentials = values_or_nan(self._potential, points, ())
        return potentials, values_or_nan(self._gradient, points, (self.d,))

    def gradient_for_chains(self, step_size: float) -> Gradient:
        return partial(self.gradient, step_size=step_size)

    @cached_property
    def spread(self) -> Array:
        return laplace_spread(self)

    def _examine(self, name: str, points: Array, step_size: float | None = None) -> None:
        """Tell a faulty function from a diverged chain, and from a proposal that is far out."""
        stable = step_size is not None and step_size * self.beta < 2
        for point in points[np.isfinite(points).all(axis=1)][:_EXAMINED].astype(float):
            ray = self._rays.towards(point)
            # At a draw from a log-concave π, f exceeds its minimum by at most d on average.
            if ray.finite_rise < NEGLIGIBLE_RISE + self.d:
                raise self._rays.not_finite(name, point, "where the target has mass")
            if stable and not ray.is_steeper_than(self.beta):
                where = f"which a chain reached at the stable step size {step_size:g}"
                raise self._rays.not_finite(name, point, where)
        if len(points) and step_size is not None:
            raise DivergenceError(f"a chain diverged at step size {step_size:g}")

    def check(self, start: Start) -> None:
        """Refuse functions that break their promises, near the mode, far out or at the start."""
        with np.errstate(all="ignore"):
            covariance = laplace_covariance(self)
            diagnostics.check_mode(self, covariance)
            self._rays.check(covariance)
            diagnostics.check_curvature(*self._unshifted, self, covariance)
        points = diagnostics.starting_points(start, self, covariance)
        failed = ~np.isfinite(values_or_nan(self._gradient, points, (self.d,))).all(axis=1)
        if failed.any():
            raise self._rays.not_finite("gradient", points[failed][0], "where `start` puts chains")

    def known_reference(self) -> Reference | None:
        covariance = self.supplied_covariance
        if covariance is None:
            return None
        # Every error is measured against it, so it is not taken on trust.
        rough = sampled_reference(self, _ROUGH, np.random.default_rng(0))
        distance = float(operator_norm(covariance - rough.covariance))
        if distance > 3 * rough.error + _TYPED_DIGITS * rough.norm:
            raise InputError(
                f"`covariance` differs from a sampled one by {distance:.3g} ± {rough.error:.1g} "
                "in operator norm; correct it, or remove it to have it computed"
            )
        return Reference(covariance, 0.0, "supplied", rough.curvature)
