"""A target's values at fixed probe points, which identify it wherever its data comes from."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.base import Target

_SPREADS = (0.3, 1, 3, 10, 100)  # of the probe points, in standard deviations
_DIRECTIONS = 4  # at each spread
# Both are relative to a value's size. Keys notice far less than a study can measure, yet lie
# 10⁶ roundings apart. Jobs allow for another processor, even where the data is float32.
_KEY_STEP = 1e-9
_TOLERANCE = 1e-5
# A mode this many standard deviations from the origin rounds the points enough to widen both.
_REMOTE = 1e5
# A supplied mode may come from an optimiser that stops early. The gradients fix the true one.
_MODE_SLACK = 1e3


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What a target gave at `points`, by name, and the sizes against which changes are judged."""

    points: Array  # (spread, direction, d), in the user's coordinates
    values: dict[str, Array]
    sizes: dict[str, Array]

    @classmethod
    def of(cls, target: Target) -> Self:
        target = target.original
        deviations = _coarse(np.sqrt(np.diag(target.laplace_covariance())))
        centre = np.round(target.mode / deviations) * deviations
        points = centre + np.reshape(_SPREADS, (-1, 1, 1)) * _draws(target.d) * deviations
        values = _values(target, points)
        remoteness = 1 + np.abs(centre / deviations).max() / _REMOTE
        # Each coordinate of the gradient has its own size at each spread, so that neither a
        # stiff coordinate, a far point nor a constant in the potential can hide a change.
        sizes = {name: _largest(value) for name, value in values.items()}
        sizes["mode"] = _MODE_SLACK * deviations
        for name in "gradient", "potential", "mode":
            sizes[name] = sizes[name] * remoteness
        return cls(points, values, {name: _coarse(size) for name, size in sizes.items()})

    @property
    def digest(self) -> str:
        """A hash of the rounded values."""
        hashed = hashlib.sha256()
        for name, value in self.values.items():
            finite = np.nan_to_num(value, posinf=0, neginf=0)
            steps = np.round(finite / self.sizes[name] / _KEY_STEP)
            for part in steps, np.round(np.log(self.sizes[name])):
                hashed.update(np.asarray(part, "<i8").tobytes())
        return hashed.hexdigest()

    def difference(self, target: Target) -> str | None:
        """The name of a quantity in which the target differs, if there is one."""
        if target.d != self.points.shape[-1]:
            return "dimension"
        found = _values(target.original, self.points)
        if in_only_one := found.keys() ^ self.values.keys():
            return min(in_only_one)
        for name, value in self.values.items():
            size = self.sizes[name]
            if not np.allclose(found[name] / size, value / size, 0, _TOLERANCE, equal_nan=True):
                return name
        return None


def _draws(d: int) -> Array:
    return np.random.default_rng(4).standard_normal((len(_SPREADS), _DIRECTIONS, d))


def _values(target: Target, points: Array) -> dict[str, Array]:
    offsets = points.reshape(-1, target.d) - target.mode
    values = {
        "gradient": target.landscape.gradient(offsets).reshape(points.shape),
        "potential": target.landscape.potential(offsets).reshape(points.shape[:2]),
    }
    if target.curvature_is_promised:  # measured ones follow from the gradient
        values["alpha"], values["beta"] = np.array([[[target.alpha]], [[target.beta]]], float)
    values["mode"] = target.mode[None]
    if target.supplied_covariance is not None:
        # Its products with a few vectors are as telling as the matrix, and far smaller.
        values["covariance"] = _draws(target.d) @ target.supplied_covariance
    return values


def _largest(values: Array) -> Array:
    """The largest finite magnitude along the second axis, that of the directions."""
    magnitudes = np.abs(values)
    return np.asarray(magnitudes.max(1, keepdims=True, where=np.isfinite(values), initial=0))


def _coarse(sizes: Array) -> Array:
    """The nearest powers of e, between which no round number such as 0.5 or 2 is a tie."""
    return np.asarray(np.exp(np.round(np.log(np.clip(sizes, 1e-300, 1e300)))))
