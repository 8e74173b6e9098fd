"""Reference covariances that reduce to one-dimensional integrals."""

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.base import Reference, Target


def moments(
    log_density: Callable[[float], float], scale: float, lower: float = -math.inf
) -> tuple[float, float, float]:
    """Mean and second moment of a log-concave density that peaks near 0, and their relative error.

    Substituting x = scale · sinh t resolves a narrow peak and a far wider tail at once.
    """
    from scipy.integrate import quad  # slow to import, and most jobs never integrate

    def integral(power: int) -> Array:
        def integrand(t: float) -> float:
            x = scale * math.sinh(t)
            return x**power * math.exp(log_density(x)) * math.cosh(t)

        ends = max(-40, math.asinh(lower / scale)), 40
        halves = [quad(integrand, 0, end, epsabs=0, epsrel=1e-12, limit=500) for end in ends]
        return np.array([halves[1][0] - halves[0][0], halves[1][1] + halves[0][1]])

    mass, first, second = integral(0), integral(1), integral(2)
    return first[0] / mass[0], second[0] / mass[0], mass[1] / mass[0] + second[1] / second[0]


class ProductTarget(Target):
    """A target whose potential is a sum of one function over the coordinates."""

    @property
    def factor(self) -> Self:
        line = copy.copy(self)
        line.d = 1
        vars(line).pop("spread", None)
        return line

    @cached_property
    def spread(self) -> Array:
        return np.broadcast_to(self.factor.known_reference().norm, self.d)

    def known_reference(self) -> Reference:
        at_mode = float(self.potential(np.zeros(1)))
        mean, second, error = moments(
            lambda x: at_mode - float(self.potential(np.array([x]))), self.beta**-0.5
        )
        covariance = (second - mean**2) * np.eye(self.d)
        return Reference(covariance, error * second, "quadrature", self.beta)
