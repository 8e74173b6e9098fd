"""What defines a chain: a target, a start, a gradient oracle and a step size."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ulastudy.common.arrays import Array, top_direction
from ulastudy.common.calculus import Gradient
from ulastudy.sampling.noise import Stream
from ulastudy.targets.base import Family, Offset, Reference, Target
from ulastudy.theory.gaussian import GaussianChain

_FAR_START = 30  # standard deviations, from where float32 sums of squares would drown Cov(π)
_NEGLIGIBLE = 1e-3  # float32's rounding of a position, as a share of one step's noise


@dataclass(frozen=True)
class Dynamics:
    """ULA on one target at one step size, in the target's working frame."""

    family: Family
    target: Target
    step_size: float
    variance: float  # ‖Cov π‖, or a bound on it
    direction: Array  # its top eigenvector, along which starts leave the mode

    @classmethod
    def of(cls, family: Family, target: Target, reference: Reference, step_size: float) -> Self:
        return cls(family, target, step_size, reference.norm, top_direction(reference.covariance))

    @cached_property
    def offset(self) -> Array:
        """E X₀ − x*."""
        start = self.family.start
        if not isinstance(start, Offset):
            return np.zeros(self.target.d)
        offset = start.in_frame_of(self.target)
        return offset if len(offset) == self.target.d else offset[0] * self.direction

    @cached_property
    def spike(self) -> Array:
        """The vector that a standard normal multiplies in X₀."""
        if self.family.start != "spiked":
            return np.zeros(self.target.d)
        return math.sqrt(self.target.d / self.target.alpha) * self.direction

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """float32 where its rounding is negligible beside one step's noise and beside Cov(π)."""
        spread = math.sqrt(self.variance)
        distance = float(np.linalg.norm(self.offset) + np.linalg.norm(self.spike))
        rounding = float(np.finfo(np.float32).eps) * (spread + distance)
        safe = distance < _FAR_START * spread and rounding < _NEGLIGIBLE * math.sqrt(self.step_size)
        in_range = 1e-12 < spread < 1e12  # so that sums of squares fit in float32
        return np.dtype(np.float32 if safe and in_range and self.target.single_precision else float)

    @cached_property
    def exact_law(self) -> GaussianChain | None:
        """The closed forms, if target, start and gradient noise are all Gaussian."""
        precisions = self.target.precisions
        if precisions is None or not self.family.has_exact_law(self.target):
            return None
        return GaussianChain(
            precisions, self.step_size, self.offset, self.spike, self.family.sigma**2
        )

    def start(self, shape: tuple[int, ...], stream: Stream) -> Array:
        """Independent draws of X₀, with shape (*shape, d)."""
        position = np.empty((*shape, self.target.d), self.dtype)
        position[...] = self.offset
        if self.spike.any():
            position += stream.generator.standard_normal((*shape, 1)) * self.spike
        return position

    def gradient(self, stream: Stream) -> Gradient:
        """The gradient as the chains see it: exact, or unbiased with noise."""
        sigma = self.family.sigma
        clean = self.family.gradient_estimate(self.target, self.step_size, stream.generator)

        def with_noise(x: Array) -> Array:
            noise = stream.normal(x.shape, x.dtype, sigma)
            if self.family.noise == "bounded":
                np.copysign(sigma, noise, out=noise)
            noise += clean(x)
            return noise

        return with_noise if sigma else clean
