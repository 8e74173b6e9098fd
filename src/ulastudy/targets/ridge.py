"""A target on which parallel chains from the mode need a burn-in that grows like log d."""

import math
from typing import Literal

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import find_mode
from ulastudy.common.errors import InputError
from ulastudy.common.settings import Positive
from ulastudy.targets.base import Family, Reference, Target


class RidgeTarget(Target):
    """f(y, z) = |x|²/2 + κ·softplus(y + √(d + |z|²) − √(2d)), for x = (y, z) and a scalar y.

    The softplus switches on, and narrows y, only once |z| has reached its shell near √d. Since f
    sees z only through |z|, `potential` and `gradient` also accept the pair (y, |z|).
    """

    gradient_cost = 4.0

    def __init__(self, d: int, kappa: float) -> None:
        self.d, self.kappa = d, kappa
        self.alpha, self.beta = 1.0, 1 + kappa / 2 + kappa / math.sqrt(d)
        self._centre = 0.0  # y at the mode, where z = 0
        self._centre = float(find_mode(self.gradient, np.zeros(2), self.alpha, self.beta)[0])

    def _argument(self, x: Array) -> tuple[Array, Array]:
        """The softplus's argument, formed without cancellation, and √(d + |z|²)."""
        square = np.einsum("...j,...j", x[..., 1:], x[..., 1:])
        root = np.sqrt(self.d + square)
        return x[..., 0] + self._centre + (square - self.d) / (root + math.sqrt(2 * self.d)), root

    def potential(self, x: Array) -> Array:
        quadratic = np.sum(x**2, axis=-1) / 2 + self._centre * x[..., 0]
        return np.asarray(quadratic + self.kappa * np.logaddexp(0, self._argument(x)[0]))

    def gradient(self, x: Array) -> Array:
        argument, root = self._argument(x)
        push = self.kappa / 2 * (1 + np.tanh(argument / 2))
        slope: Array = x * (1 + push / root)[..., None]
        slope[..., 0] = x[..., 0] + self._centre + push
        return slope

    @property
    def mode(self) -> Array:
        return np.pad([self._centre], (0, self.d - 1))

    def variances(self, nodes: int = 400) -> Array:
        """Var y and Var z_j under π, by Gauss–Legendre quadrature over (y, |z|)."""
        unit, weights = np.polynomial.legendre.leggauss(nodes)
        shell, reach = math.sqrt(self.d), 10 + self.kappa
        y = np.interp(unit, [-1, 1], [-reach, reach])
        radius = np.interp(unit, [-1, 1], [max(0, shell - reach), shell + 10])
        pairs = np.stack(np.meshgrid(y, radius, indexing="ij"), axis=-1)
        log_density = (self.d - 2) * np.log(radius) - self.potential(pairs)
        mass = np.exp(log_density - log_density.max()) * np.outer(weights, weights)
        y_mass, radius_mass = mass.sum(axis=1) / mass.sum(), mass.sum(axis=0) / mass.sum()
        return np.array([y_mass @ (y - y_mass @ y) ** 2, radius_mass @ radius**2 / (self.d - 1)])

    def known_reference(self) -> Reference:
        variances = self.variances()
        error = float(np.abs(variances - self.variances(nodes=300)).max())
        covariance = np.diag(np.repeat(variances, [1, self.d - 1]))
        return Reference(covariance, error, "quadrature", self.beta)


class Ridge(Family):
    """A standard Gaussian whose first coordinate narrows once the others reach their shell."""

    family: Literal["ridge"] = "ridge"
    kappa: Positive = 4.0
    """The weight of the softplus term."""

    def build(self, d: int) -> RidgeTarget:
        if d < 2:
            raise InputError("a ridge needs d ≥ 2; remove d = 1, or leave this target out")
        return RidgeTarget(d, self.kappa)
