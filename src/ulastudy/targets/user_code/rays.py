"""A user's functions along rays from the mode: are they convex, and finite where that matters?"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import show
from ulastudy.common.errors import InputError
from ulastudy.targets.user_code.function import UserFunction

_NEAREST = 0.25  # in units of 1/√β, the narrowest that π can be
_FARTHEST = 1e6  # in units of 1/√α, the widest that π can be; no chain may start farther out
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

    def check(self, covariance: Array) -> None:
        """Refuse a target that is not convex, or that is not finite where π has mass."""
        with np.errstate(all="ignore"):
            for direction in _directions(covariance):
                ray = self._follow(direction)
                self._check_ray(ray)
                # In high dimension a ray only grazes a second mode's basin, so aim at that mode.
                landing = _landing(ray, covariance)
                length = math.hypot(*landing)
                if 0 < length < math.inf:
                    self._check_ray(self._follow(landing / length))
            if len(covariance) <= _SCATTERED_DIMENSIONS:
                for point in _suspects(self.gradient, covariance):
                    self._check_ray(self._follow(point / math.hypot(*point)))

    def not_finite(self, name: str, point: Array, where: str) -> InputError:
        return InputError(
            f"{name}(x) is not finite at x = {show(point + self.gradient.origin)}, {where}; "
            "make it finite there (np.logaddexp and scipy.special.expit do not overflow)"
        )

    def _follow(self, direction: Array, length: float = math.inf) -> Ray:
        nearest, farthest = _NEAREST / math.sqrt(self.beta), _FARTHEST / math.sqrt(self.alpha)
        distances = nearest * _SPACING ** np.arange(math.log(farthest / nearest, _SPACING))
        distances = np.append(0, distances[distances < length])
        points = np.outer(distances, direction)
        potentials = values_or_nan(self.potential, points, ())
        gradients = values_or_nan(self.gradient, points, direction.shape)
        return Ray(direction, distances, potentials, gradients)

    def _check_ray(self, ray: Ray) -> None:
        if not ray.finite.all() and ray.finite_rise < NEGLIGIBLE_RISE:
            first = int(np.argmin(ray.finite))
            name = "gradient" if np.isfinite(ray.potentials[first]) else "potential"
            raise self.not_finite(name, ray.points[first], "where the target has mass")
        # Next to an overflow or underflow, values can be finite and yet wrong.
        padded = np.pad(ray.finite, 1, constant_values=True)
        trusted = padded[:-2] & padded[1:-1] & padded[2:]
        points, terms = ray.points[trusted], ray.gradients[trusted] * ray.direction
        slopes, rounding = terms.sum(axis=1), _ROUNDING * np.abs(terms).sum(axis=1)
        # Along any line, the slope of a convex function never falls.
        fallen = slopes + rounding < np.maximum.accumulate(slopes - rounding)
        if fallen.any():
            later = int(np.argmax(fallen))
            earlier = int(np.argmax(slopes[:later]))
            near, far = (show(points[at] + self.gradient.origin) for at in (earlier, later))
            raise InputError(
                f"the potential is not convex: on a line from the mode, its slope falls from "
                f"{slopes[earlier]:.4g} at x = {near} to {slopes[later]:.4g} at x = {far}; "
                "the study needs a strongly convex potential, which has a single mode"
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
