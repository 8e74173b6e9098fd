"""A symmetric product target that is not Gaussian."""

from typing import Literal

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient, SplitGradient
from ulastudy.targets.base import CurvatureRange
from ulastudy.targets.references.quadrature import ProductTarget

_LINEAR_FROM = 20  # there log cosh has slope 1 to rounding, and its own formula soon overflows


class LogcoshTarget(ProductTarget):
    """f(x) = Σ αx_j²/2 + (β − α) log cosh x_j: curvature β at the mode, and α far out."""

    gradient_cost = 1.4

    def __init__(self, d: int, alpha: float, beta: float) -> None:
        self.d, self.alpha, self.beta = d, alpha, beta
        self._gradient = SplitGradient(alpha, beta - alpha, np.tanh)

    def potential(self, x: Array) -> Array:
        near = np.log1p(2 * np.sinh(np.minimum(np.abs(x), _LINEAR_FROM) / 2) ** 2)
        log_cosh = near + np.maximum(np.abs(x) - _LINEAR_FROM, 0)
        return np.asarray(np.sum(self.alpha * x**2 / 2 + (self.beta - self.alpha) * log_cosh, -1))

    def gradient(self, x: Array) -> Array:
        return self._gradient(x)

    def gradient_for_chains(self, step_size: float, is_stable: bool) -> Gradient:
        return self._gradient


class Logcosh(CurvatureRange):
    """The sum over coordinates of alpha x²/2 + (beta − alpha) log cosh x."""

    family: Literal["logcosh"] = "logcosh"

    def build(self, d: int) -> LogcoshTarget:
        return LogcoshTarget(d, self.alpha, self.beta)
