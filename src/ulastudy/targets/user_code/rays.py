"""A user's functions along rays from the mode: are they convex, and finite where that matters?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import show
from ulastudy.common.errors import InputError
from ulastudy.targets.user_code.function import UserFunction

_NEAREST = 0.25  # in units of 1/√β, the narrowest that π can be
FARTHEST = 1e6  # in units of 1/√α, the widest that π can be; no chain may start farther out
_SPACING = 2 ** (1 / 8)  # between distances: meets a second mode even if it is ten times narrower
_MOST_AXES = 64  # and as many eigenvectors, so that the check costs less than a reference does
_RANDOM_DIRECTIONS = 16  # for faults that lie along neither
# A narrow second mode can hide between the rays, so scattered points look for one.
_SCATTERED_BATCHES = (64, 512)  # how many, and the points in each; far fewer than a reference takes
_SCATTERED_REACH = (3, 300)  # in standard deviations
_SCATTERED_DIMENSIONS = 10  # in more, so few points would hardly ever meet a narrow mode
_SUSPECTS = 4  # of those points, each of which gets a ray
_ROUNDING = 1e-4  # of a slope, relative to its terms; leaves room for float32 in the user's code
# Where f exceeds its minimum by this much, 7 standard deviations out for a Gaussian, the density
# is 10⁻¹¹ of its peak. An overflow beyond that is harmless.
NEGLIGIBLE_RISE = 25.0


class Dip(NamedTuple):
    """A place on a ray that may lie in the basin of another mode."""

    rank: tuple[bool, float]  # the lowest is the most suspect
    point: Array


@dataclass(frozen=True)
class Ray:
    """Both functions at growing distances from the mode, of which the first is zero."""

    direction: Array  # of length 1
    distances: Array
    potentials: Array
    gradients: Array

    @cached_property
    def points(self) -> Array:
        return np.outer(self.distances, self.direction)

    @cached_property
    def finite(self) -> Array:
        return np.asarray(np.isfinite(self.potentials) & np.isfinite(self.gradients).all(axis=1))

    @property
    def finite_rise(self) -> float:
        """How far the potential climbs before either function first fails to be finite."""
        climbed = self.potentials[np.logical_and.accumulate(self.finite)]
        return float(climbed.max() - climbed[0]) if len(climbed) else 0.0

    @cached_property
    def slopes(self) -> Array:
        """Of the potential along the ray; NaN where they cannot be trusted."""
        # Next to an overflow or underflow, values can be finite and yet wrong.
        padded = np.pad(self.finite, 1, constant_values=True)
        trusted = padded[:-2] & padded[1:-1] & padded[2:]
        return np.where(trusted, self.gradients @ self.direction, np.nan)

    @cached_property
    def fallen(self) -> Array:
        """Where the slope is below an earlier one, as a convex function's never is."""
        rounding = _ROUNDING * np.abs(self.gradients) @ np.abs(self.direction)
        return np.asarray(self.slopes + rounding < np.fmax.accumulate(self.slopes - rounding))

    def dip(self) -> Dip | None:
        """The lowest point at which the potential falls, or else at which its slope has fallen."""
        falling = self.fallen & (self.slopes < 0)
        places = np.flatnonzero(falling if falling.any() else self.fallen)
        if not len(places):
            return None
        lowest = places[np.argmin(self.potentials[places])]
        return Dip((not falling.any(), float(self.potentials[lowest])), self.points[lowest].copy())

    def is_steeper_than(self, beta: float) -> bool:
        """Whether the gradient clearly outgrows β|x|, as those of exp and cosh do."""
        return bool((np.abs(self.gradients).max(axis=1) > 2 * beta * self.distances)[1:].any())


@dataclass(frozen=True)
class Rays:
    """The rays of one target. Its functions take points that are measured from the mode."""

    potential: UserFunction
    gradient: UserFunction
    alpha: float
    beta: float

    def towards(self, point: Array) -> Ray:
        """The ray from the mode, up to just before the point."""
        largest = float(np.abs(point).max())
        if not largest:
            return self._follow(point, 0)
        norm = math.hypot(*point / largest)  # a diverged chain's own length may overflow
        return self._follow(point / largest / norm, largest * norm)

    def survey(self, covariance: Array) -> Iterator[Ray]:
        """Rays in many directions. Refuses a target that is not finite where π has mass."""
        for direction in _directions(covariance):
            ray = self._finite_ray(direction)
            yield ray
            # In high dimension a ray only grazes a second mode's basin, so aim at that mode.
            landing = _landing(ray, covariance)
            length = math.hypot(*landing)
            if 0 < length < math.inf:
                yield self._finite_ray(landing / length)
        if len(covariance) <= _SCATTERED_DIMENSIONS:
            for point in _suspects(self.gradient, covariance):
                yield self._finite_ray(point / math.hypot(*point))

    def not_finite(self, function: UserFunction, point: Array, where: str) -> InputError:
        return InputError(
            f"{function.name}(x) is not finite at x = {show(point + function.origin)}, {where}; "
            "make it finite there (np.logaddexp and scipy.special.expit do not overflow)"
        )

    def _follow(self, direction: Array, length: float = math.inf) -> Ray:
        nearest, farthest = _NEAREST / math.sqrt(self.beta), FARTHEST / math.sqrt(self.alpha)
        distances = nearest * _SPACING ** np.arange(math.log(farthest / nearest, _SPACING))
        distances = np.append(0, distances[distances < length])
        points = np.outer(distances, direction)
        potentials = values_or_nan(self.potential, points, ())
        gradients = values_or_nan(self.gradient, points, direction.shape)
        return Ray(direction, distances, potentials, gradients)

    def _finite_ray(self, direction: Array) -> Ray:
        ray = self._follow(direction)
        if not ray.finite.all() and ray.finite_rise < NEGLIGIBLE_RISE:
            first = int(np.argmin(ray.finite))
            function = self.gradient if np.isfinite(ray.potentials[first]) else self.potential
            raise self.not_finite(function, ray.points[first], "where the target has mass")
        return ray

    def require_convex(self, ray: Ray) -> None:
        if ray.fallen.any():
            later = int(np.argmax(ray.fallen))
            earlier = int(np.nanargmax(ray.slopes[:later]))
            near, far = (show(ray.points[at] + self.gradient.origin) for at in (earlier, later))
            raise InputError(
                f"the potential is not convex: on a line from the mode, its slope falls from "
                f"{ray.slopes[earlier]:.4g} at x = {near} to {ray.slopes[later]:.4g} at x = {far}; "
                "`alpha` promises a convex one, so remove it if the target has a single mode"
            )


def values_or_nan(function: UserFunction, points: Array, shape: tuple[int, ...]) -> Array:
    """One value of this shape per point; NaN where the function raises, as `math.exp` would."""
    try:
        with np.errstate(all="ignore"):
            return function(points).astype(float)
    except InputError:
        if len(points) == 1:
            return np.full((1, *shape), np.nan)
        return np.concatenate([values_or_nan(function, point[None], shape) for point in points])


def _directions(covariance: Array) -> Array:
    """Axes, eigenvectors and random directions, each both ways, as rows of length 1."""
    d = len(covariance)
    variances, vectors = np.linalg.eigh(covariance)
    chosen = np.linspace(0, d - 1, min(d, _MOST_AXES)).round().astype(int)
    draws = np.random.default_rng(3).standard_normal((_RANDOM_DIRECTIONS, d))
    spread_like_target = draws * np.sqrt(np.abs(variances)) @ vectors.T
    rows = np.vstack([np.eye(d)[chosen], vectors.T[chosen], spread_like_target])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return np.vstack([rows, -rows])


def _suspects(gradient: UserFunction, covariance: Array) -> Array:
    """Those of many scattered points at which the gradient is least like the Gaussian's."""
    d, rng = len(covariance), np.random.default_rng(5)
    draws = rng.standard_normal((*_SCATTERED_BATCHES, d))
    nearest, farthest = _SCATTERED_REACH
    distances = nearest * (farthest / nearest) ** rng.random(_SCATTERED_BATCHES)
    whitened = draws * (distances / np.linalg.norm(draws, axis=-1))[..., None]
    variances, vectors = np.linalg.eigh(covariance)
    root = vectors * np.sqrt(np.abs(variances))
    points = whitened @ root.T
    gradients = np.array([values_or_nan(gradient, batch, (d,)) for batch in points])
    departures = np.linalg.norm(gradients @ root - whitened, axis=-1) / distances
    order = np.argsort(np.nan_to_num(departures, posinf=0), axis=None)
    return np.asarray(points.reshape(-1, d)[order[-_SUSPECTS:]])


def _landing(ray: Ray, covariance: Array) -> Array:
    """Where a Newton step lands from just past the ray's sharpest change of gradient."""
    changes = np.linalg.norm(np.diff(ray.gradients, axis=0), axis=1) / np.diff(ray.distances)
    past = 1 + np.argmax(np.nan_to_num(changes, posinf=0))
    return np.asarray(ray.points[past] - covariance @ ray.gradients[past])
