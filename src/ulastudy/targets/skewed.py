"""A product target whose mode is not its mean."""

from typing import Literal

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient, SplitGradient
from ulastudy.common.settings import Positive
from ulastudy.targets.base import CurvatureRange
from ulastudy.targets.references.quadrature import ProductTarget


class SkewedTarget(ProductTarget):
    """In each coordinate, f′(x) = (β + α)x/2 − (β − α)(√(x² + w²) − w)/2.

    The curvature passes from β on the left to α on the right, over a width w.
    """

    gradient_cost = 1.8

    def __init__(self, d: int, alpha: float, beta: float, width: float) -> None:
        self.d, self.alpha, self.beta, self.width = d, alpha, beta, width
        self._middle, self._half_range = (beta + alpha) / 2, (beta - alpha) / 2
        self._gradient = SplitGradient(self._middle, -self._half_range, self._bend)
        self.single_precision = beta < 1e3 * alpha  # on the right, the two terms nearly cancel

    def potential(self, x: Array) -> Array:
        w = self.width
        bend = (x * np.hypot(x, w) + w**2 * np.arcsinh(x / w)) / 2 - w * x
        return np.asarray(np.sum(self._middle * x**2 / 2 - self._half_range * bend, -1))

    def _bend(self, x: Array) -> Array:
        bend: Array = x * x  # and all else in place, which keeps a batch in cache
        bend += self.width**2
        bend **= 0.5
        bend -= self.width
        return bend

    def gradient(self, x: Array) -> Array:
        return self._gradient(x)

    def gradient_for_chains(self, step_size: float, is_stable: bool) -> Gradient:
        return self._gradient


class Skewed(CurvatureRange):
    """Curvature beta left of the mode and alpha right of it, in every coordinate."""

    family: Literal["skewed"] = "skewed"
    width: Positive = 0.1
    """The distance over which the curvature changes."""

    def build(self, d: int) -> SkewedTarget:
        return SkewedTarget(d, self.alpha, self.beta, self.width)
