"""Paper B's bounds on the tails of ULA's iterates and stationary law.

A radius is exceeded by ‖X − x*‖ with probability at most δ. `step` is t, counted from X₀ = x*;
infinity stands for π_η. `proxy` is the variance proxy σ² of the gradient noise in (6.2).
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from ulastudy.common.arrays import Array
from ulastudy.theory.bound import ONLY_MEASURED, Bound, unmet


def _log_series_terms(d: int, z: Array) -> Array:
    """Logs of the terms of φ_d(z) = ₀F₁(; d/2; z²/4) (Lemma 3.2, E8), along a new last axis.

    The terms are positive and peak before k = z/2, so nothing cancels at any d or z.
    """
    peak = float(np.max(z, initial=0)) / 2
    k = np.arange(1, peak + 10 * math.sqrt(peak) + 30)  # the rest is lost in rounding
    with np.errstate(divide="ignore"):
        ratios = np.log(z[..., None] ** 2 / (4 * k * (k - 1 + d / 2)))
    return np.cumulative_sum(ratios, axis=-1, include_initial=True)


def log_phi(d: int, z: ArrayLike) -> Array:
    """log φ_d(z), where φ_d(z) = E exp(z v₁) for v uniform on the sphere (3.3)."""
    return np.asarray(logsumexp(_log_series_terms(d, np.asarray(z, float)), axis=-1))


def log_phi_slope(d: int, z: float) -> float:
    """(log φ_d)′(z) = I_{d/2}(z) / I_{d/2−1}(z)."""
    weights = softmax(_log_series_terms(d, np.asarray(z, float)))
    return float(2 * (weights @ np.arange(len(weights))) / z)


@cache
def growth_onset(d: int) -> float:
    """r₀(d) of Lemma 3.4, from where (log φ_d)′ ≥ 1/2. About 2d/3 (E9)."""
    return float(brentq(lambda z: log_phi_slope(d, z) - 0.5, d / 2, d, xtol=1e-15))


def _share_reached(step: float, log_ratio: float) -> float:
    """1 − ratio^step."""
    return -math.expm1(step * log_ratio) if step else 0.0


@dataclass(frozen=True)
class SubGaussian:
    """Theorems 4.1, 6.1 and 6.3, for curvature between m and M."""

    least_curvature: float
    greatest_curvature: float
    d: int
    step_size: float
    proxy: float = 0.0
    curvature_is_promised: bool = True

    @property
    def objection(self) -> str:
        return unmet(
            (self.curvature_is_promised, ONLY_MEASURED),
            (self.least_curvature > 0, "needs a strongly convex potential"),
            (0 < self.step_size * self.greatest_curvature < 2, "needs η < 2/M (E10)"),
        )

    @property
    def _margin(self) -> float:
        """1 − c, formed without cancellation."""
        eta = self.step_size
        margin = min(eta * self.least_curvature, 2 - eta * self.greatest_curvature)
        return math.nan if self.objection else margin

    @property
    def contraction(self) -> float:
        """c = max(|1 − ηm|, |1 − ηM|) of Lemma 4.2."""
        return 1 - self._margin

    @property
    def _noise(self) -> float:
        """η + η²σ²/2: half the variance proxy that one step adds (E13)."""
        return self.step_size + self.step_size**2 * self.proxy / 2

    def variance_proxy(self, step: float = math.inf) -> float:
        """(2η + η²σ²)(1 − cᵗ)/(1 − c), from the proof of Theorem 6.1."""
        log_contraction = -math.inf if self._margin == 1 else math.log1p(-self._margin)
        return 2 * self._noise * _share_reached(step, log_contraction) / self._margin

    def radius(self, delta: float, step: float = math.inf) -> Bound:
        """The radius as proved for X_t. The statements print the one for t = ∞ at every t."""
        width = math.sqrt(2 * self.d) + math.sqrt(-math.log(delta))
        return Bound.unless(self.objection, 4 * math.sqrt(self.variance_proxy(step) / 2) * width)

    def log_lyapunov(self, weight: float, step: float = math.inf) -> Bound:
        """Bound (4.2) on log E Φ(X_t) at λ = `weight`."""
        return Bound.unless(self.objection, weight**2 * self.variance_proxy(step) / 2)

    def log_lyapunov_after(self, weight: float, log_before: float) -> Bound:
        """Recursion (4.1): log E Φ one step after it was `log_before`."""
        return Bound.unless(self.objection, weight**2 * self._noise + self.contraction * log_before)


@dataclass(frozen=True)
class SubExponential:
    """Theorems 5.1, 6.2 and 6.4, for a convex f(x) ≥ slope·‖x‖ − offset (5.1).

    With gradient noise, λ changes C and R as well as A (E14).
    """

    slope: float
    offset: float
    greatest_curvature: float
    d: int
    step_size: float
    proxy: float = 0.0

    @property
    def objection(self) -> str:
        return unmet(
            (self.slope > 0, "needs linear growth (E11)"),
            (0 < self.step_size * self.greatest_curvature <= 1, "needs η ≤ 1/M"),
        )

    @property
    def weight(self) -> float:
        """λ."""
        return self.slope / (16 + 8 * self.step_size * self.proxy)

    @property
    def progress_radius(self) -> float:
        """r₁ of Lemma 5.3, beyond which a gradient step shortens x by `progress` or more."""
        return 2 * self.offset / self.slope

    @property
    def progress(self) -> float:
        return self.step_size * self.slope / 4

    @property
    def onset(self) -> float:
        """R."""
        return max(growth_onset(self.d) / self.weight + self.progress, self.progress_radius)

    @property
    def scale(self) -> float:
        """C."""
        return 2 / self.weight

    def prefactor(self, step: float = math.inf) -> float:
        """A, with the factor that (6.1) gains at finite t."""
        u = self.step_size * self.slope * self.weight / 16
        return math.exp(u) * _share_reached(step + 1, -u) / -math.expm1(-u)

    def radius(self, delta: float, step: float = math.inf) -> Bound:
        """R + C log(A/δ)."""
        if self.objection:
            return Bound(math.nan, self.objection)
        return Bound(self.onset + self.scale * math.log(self.prefactor(step) / delta))

    def log_lyapunov(self, step: float = math.inf) -> Bound:
        """Bounds (5.3) and (6.1) on log E Φ(X_t), at the proof's own λ."""
        if self.objection:
            return Bound(math.nan, self.objection)
        at_onset = float(log_phi(self.d, self.weight * self.onset))
        return Bound(math.log(self.prefactor(step)) + at_onset)


def huber_decay_rate(slope: float, step_size: float, proxy: float = 0.0) -> float:
    """Exponential rate of π_η's tail in Example 5.4, with Gaussian gradient noise of variance σ².

    Far out the chain is a random walk with drift −ηβ and variance 2η + η²σ², whose stationary
    law decays at twice their ratio. The paper leaves this rate open.
    """
    return slope / (1 + step_size * proxy / 2)
