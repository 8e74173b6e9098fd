"""A target on which parallel chains from the mode need a burn-in that grows like log d."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import find_mode
from ulastudy.common.errors import InputError
from ulastudy.common.settings import Positive
from ulastudy.targets.base import Family, Reference, Target
from ulastudy.targets.skewed import SkewedTarget

FACTOR = SkewedTarget(1, alpha=0.6, beta=2.0, width=0.1)
REACH = 12.0  # beyond it, the factor's density is below 10⁻¹⁸


def _factor_on_grid(spacing: float) -> tuple[Array, Array]:
    """Even points, and the factor's masses on them."""
    points = np.arange(-REACH, REACH, spacing)
    densities = np.exp(-FACTOR.potential(points[:, None]))
    return points, densities / densities.sum()


FACTOR_MEAN = float(np.dot(*_factor_on_grid(spacing=0.02)))  # μ = 0.4037


class LeverTarget(Target):
    """f(y, z) = Σⱼ skewed(zⱼ) + y²/2 + κ·softplus(y + u), where u = Σⱼ (zⱼ − μ)/√(d − 1).

    At the mode each zⱼ is μ short of its mean, so u is 0.4√d short of its own. The softplus
    switches on, and narrows y, only once u has come within about 1.
    """

    gradient_cost = 3.0

    def __init__(self, d: int, kappa: float) -> None:
        self.d, self.kappa = d, kappa
        # The softplus has curvature up to ¼, along a direction of squared length 2.
        self.alpha, self.beta = FACTOR.alpha, FACTOR.beta + kappa / 2
        self._root = math.sqrt(d - 1)
        y, scaled_z = find_mode(self._diagonal_gradient, np.zeros(2), self.alpha, self.beta)
        self.y_at_mode, self.z_at_mode = float(y), float(scaled_z) / self._root

    def push(self, argument: Array) -> Array:
        """The derivative of κ·softplus."""
        return np.asarray(self.kappa / 2 * (1 + np.tanh(argument / 2)))

    def _diagonal_gradient(self, pair: Array) -> Array:
        """The gradient in (y, √(d − 1)·z) where all zⱼ equal z, as they do at the mode."""
        y, z = pair[..., 0], pair[..., 1] / self._root
        push = self.push(y + self._root * (z - FACTOR_MEAN))
        return np.stack([y + push, self._root * FACTOR.gradient(z) + push], axis=-1)

    def _parts(self, x: Array) -> tuple[Array, Array, Array]:
        """y, z and the softplus's argument, for x measured from the mode."""
        y, z = x[..., 0] + self.y_at_mode, x[..., 1:] + self.z_at_mode
        return y, z, y + (z - FACTOR_MEAN).sum(axis=-1) / self._root

    def potential(self, x: Array) -> Array:
        y, z, argument = self._parts(x)
        return np.asarray(FACTOR.potential(z) + y**2 / 2 + self.kappa * np.logaddexp(0, argument))

    def gradient(self, x: Array) -> Array:
        y, z, argument = self._parts(x)
        push, slope = self.push(argument), np.empty_like(x)
        slope[..., 0] = y + push
        slope[..., 1:] = FACTOR.gradient(z) + push[..., None] / self._root
        return slope

    @property
    def mode(self) -> Array:
        return np.pad([self.y_at_mode], (0, self.d - 1), constant_values=self.z_at_mode)

    def covariances(self, spacing: float = 0.02) -> tuple[Array, float]:
        """Under π: the covariance of (y, u), and the variance of z along any direction across u.

        Without the softplus all coordinates are independent, so a moment's density in s = y + u
        is the inverse Fourier transform of a product. The softplus only reweights s.
        """
        count, frequencies = self.d - 1, np.arange(-10, 10, 10 * spacing)
        points, masses = _factor_on_grid(spacing)
        centred = points - FACTOR_MEAN
        waves = np.exp(1j * np.outer(frequencies, centred) / self._root)
        z0, z1, z2 = (waves @ (masses * centred**power) for power in range(3))
        y0 = np.exp(-(frequencies**2) / 2)
        y1, y2 = 1j * frequencies * y0, (1 - frequencies**2) * y0
        # The transforms of 1, z₁, z₁² and z₁z₂, with all the other zⱼ integrated out.
        none, first, square = z0**count, z1 * z0 ** (count - 1), z2 * z0 ** (count - 1)
        pair = z1**2 * z0 ** max(0, count - 2)

        s = np.arange(-REACH, REACH, 5 * spacing)
        weights = np.exp(-1j * np.outer(frequencies, s)) @ np.exp(-self.kappa * np.logaddexp(0, s))

        def mean(transform: Array) -> float:
            return float((weights @ transform).real / (weights @ (y0 * none)).real)

        means = np.array([mean(y1 * none), self._root * mean(y0 * first)])
        yy, yu = mean(y2 * none), self._root * mean(y1 * first)
        uu = mean(y0 * (square + (count - 1) * pair))
        return np.array([[yy, yu], [yu, uu]]) - np.outer(means, means), mean(y0 * (square - pair))

    def known_reference(self) -> Reference:
        (block, across), (rough_block, rough_across) = self.covariances(), self.covariances(0.025)
        error = max(float(np.linalg.norm(block - rough_block)), abs(across - rough_across))
        axes = np.zeros((self.d, 2))  # of y and u
        axes[0, 0], axes[1:, 1] = 1, 1 / self._root
        covariance = across * np.eye(self.d) + axes @ (block - across * np.eye(2)) @ axes.T
        return Reference(covariance, error, "quadrature", self.beta)


class Lever(Family):
    """Skewed coordinates, and one more that narrows once their sum has reached its mean."""

    family: Literal["lever"] = "lever"
    kappa: Annotated[Positive, Field(le=100)] = 4.0
    """The weight of the softplus term."""

    def build(self, d: int) -> LeverTarget:
        if d < 2:
            raise InputError("a lever needs d ≥ 2; remove d = 1, or leave this target out")
        return LeverTarget(d, self.kappa)
