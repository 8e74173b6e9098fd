"""A convex target that is not strongly convex: Example 5.4 of Paper B."""

import math
from typing import Literal

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.settings import Positive
from ulastudy.targets.base import Family, Reference, Target
from ulastudy.targets.references.quadrature import moments


def _huber(radius: Array | float) -> Array:
    return np.where(radius <= 1, radius**2 / 2, radius - 0.5)


class HuberTarget(Target):
    """f(x) = β|x|²/2 for |x| ≤ 1, and β(|x| − 1/2) beyond: β is both slope and top curvature."""

    gradient_cost = 3.0

    def __init__(self, d: int, slope: float) -> None:
        self.d, self.alpha, self.beta = d, 0.0, slope
        self.linear_growth = slope, slope / 2

    @property
    def variance_bound(self) -> float:
        return (self.d + 1) / self.beta**2 + 1 / self.beta

    @property
    def axis_curvatures(self) -> Array:
        return np.array([self.beta])

    def potential(self, x: Array) -> Array:
        return self.beta * _huber(np.linalg.norm(x, axis=-1))

    def gradient(self, x: Array) -> Array:
        if self.d == 1:
            return np.asarray(self.beta * np.clip(x, -1, 1))
        radius = np.sqrt((x * x) @ np.ones(self.d, x.dtype))
        return np.asarray(x * (self.beta / np.maximum(radius, 1))[..., None])

    def known_reference(self) -> Reference:
        """Isotropic, with variance E|x|²/d; |x| has density r^(d−1) exp(−f)."""
        power = self.d - 1
        peak = max(power / self.beta, math.sqrt(power / self.beta))

        def log_density(shift: float) -> float:
            volume = power * math.log1p(max(shift / peak, -1 + 1e-16)) if power else 0.0
            return volume - self.beta * float(_huber(peak + shift) - _huber(peak))

        mean, second, error = moments(log_density, self.beta**-0.5, lower=-peak)
        variance = (second + 2 * peak * mean + peak**2) / self.d
        return Reference(variance * np.eye(self.d), error * variance, "quadrature", self.beta)


class Huber(Family):
    """The Huber function of |x|. Only the tails experiment applies to it."""

    family: Literal["huber"] = "huber"
    slope: Positive = 0.5
    """The slope far from the mode, which is also the curvature near it."""

    def build(self, d: int) -> HuberTarget:
        return HuberTarget(d, self.slope)
