"""Exact laws of ULA on a Gaussian target.

In the eigenbasis of the precision matrix, coordinate j is an AR(1) chain with coefficient
ρ_j = 1 − ηλ_j. Positions are measured from the mode.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ulastudy.common.arrays import Array, operator_norm

# Some sums cancel like (ηλ)⁻³, and the papers' own step sizes go down to 10⁻¹⁷.
_DIGITS = 90
_BISECTIONS = 135  # which give 40 digits


@dataclass(frozen=True)
class GaussianChain:
    """ULA with precision eigenvalues λ_j and 0 < ηλ_j < 2, from X₀ = offset + spike · N(0, 1)."""

    precisions: Array
    step_size: float
    offset: Array = field(default_factory=lambda: np.zeros(1))
    spike: Array = field(default_factory=lambda: np.zeros(1))  # along one axis at most
    gradient_variance: float = 0.0  # of Gaussian gradient noise, per coordinate

    @property
    def _inflation(self) -> float:
        """Variance injected per step, over 2η."""
        return 1 + self.step_size * self.gradient_variance / 2

    def _log_decay(self, step: float) -> Array:
        """log ρ_j^(2i), accurate for tiny ηλ and defined for ρ ≤ 0."""
        rate = self.step_size * self.precisions
        if step == 0:
            return np.zeros_like(rate)
        with np.errstate(divide="ignore"):
            return np.asarray(2 * step * np.log1p(-np.minimum(rate, 2 - rate)))

    @property
    def stationary_variance(self) -> Array:
        """s_j, the diagonal of Cov(π_η)."""
        return self._inflation / (self.precisions * (1 - self.step_size * self.precisions / 2))

    @property
    def excess_variance(self) -> Array:
        """s_j − 1/λ_j, without cancellation."""
        eta, precisions = self.step_size, self.precisions
        return eta * (1 + self.gradient_variance / precisions) / (2 - eta * precisions)

    @property
    def discretisation_bias(self) -> float:
        """‖Cov π_η − Cov π‖."""
        return float(self.excess_variance.max())

    def mean(self, step: int) -> Array:
        """E X_i."""
        signs = np.where(self.step_size * self.precisions > 1, (-1.0) ** (step % 2), 1.0)
        return np.asarray(signs * np.exp(self._log_decay(step) / 2) * self.offset)

    def variance(self, step: float) -> Array:
        """The diagonal of Cov X_i; the rest is zero."""
        decay = self._log_decay(step)
        return np.asarray(
            np.exp(decay) * self.spike**2 - np.expm1(decay) * self.stationary_variance
        )

    def start_up_bias(self, step: float) -> float:
        """‖Cov X_i − Cov π_η‖."""
        excess = self.spike**2 - self.stationary_variance
        return float(np.max(np.exp(self._log_decay(step)) * np.abs(excess)))

    @property
    def wasserstein_to_target(self) -> float:
        """W₂(π_η, π)."""
        sums = np.sqrt(self.stationary_variance) + self.precisions**-0.5
        return float(np.linalg.norm(self.excess_variance / sums))

    def wasserstein_to_stationary(self, step: int) -> float:
        """W₂(law of X_i, π_η)."""
        stationary = self.stationary_variance
        excess = np.exp(self._log_decay(step)) * (self.spike**2 - stationary)
        spread = excess / (np.sqrt(self.variance(step)) + np.sqrt(stationary))
        return float(np.linalg.norm([spread, self.mean(step)]))

    def expected_parallel(self, burn_in: int, n_chains: int) -> Array:
        """E Σ̃ of N chains after m + 1 steps, with divisor N."""
        return np.diag((1 - 1 / n_chains) * self.variance(burn_in + 1))

    def expected_single(self, burn_in: int, length: int) -> Array:
        """E Σ̂ over iterates m+1 … m+n, with divisor n and the sample mean subtracted."""
        window = _Window(self.step_size, burn_in, length)
        rates = self.precisions.tolist()
        expected = np.diag(self.stationary_variance * [window.spread(rate) for rate in rates])
        for start in (self.offset, self.spike):
            for j, k in np.argwhere(np.outer(start, start)):
                expected[j, k] += start[j] * start[k] * window.path_covariance(rates[j], rates[k])
        return expected

    def single_start_up_bias(self, burn_in: int, length: int) -> float:
        """‖E Σ̂ − Cov π_η‖."""
        difference = self.expected_single(burn_in, length) - np.diag(self.stationary_variance)
        return float(operator_norm(difference))

    def sample_mean_variance(self, burn_in: int, length: int) -> Array:
        """The diagonal of Cov(sample mean) over iterates m+1 … m+n, from a fixed start."""
        window = _Window(self.step_size, burn_in, length)
        return self.stationary_variance * [window.mean_variance(rate) for rate in self.precisions]

    def joint_top_eigenvalue(self, burn_in: int, length: int) -> float:
        """Top eigenvalue of Cov(X_{m+1}, …, X_{m+n}) from a fixed start: the exact LSI constant."""
        window = _Window(self.step_size, burn_in, length)
        return self._inflation * max(map(window.top_eigenvalue, np.unique(self.precisions)))


@cache
def _extended() -> Any:
    import mpmath  # only here: simulation jobs import this module too, and should start quickly

    context = mpmath.MPContext()
    context.dps = _DIGITS
    return context


@dataclass(frozen=True)
class _Window:
    """Sums over iterates m+1 … m+n of one coordinate with precision λ, in extended precision."""

    step_size: float
    burn_in: int
    length: int

    def _rho(self, precision: float) -> Any:
        return 1 - _extended().mpf(self.step_size) * float(precision)

    def _average(self, q: Any) -> Any:
        """G(q), the mean of qⁱ."""
        return q ** (self.burn_in + 1) * (1 - q**self.length) / (self.length * (1 - q))

    def _mean_variance(self, rho: Any) -> Any:
        """T(ρ) − G(ρ)², where T(ρ) is the mean of ρ^|i−k|."""
        span = self.length * (1 - rho)
        correlation = (1 + rho) / span - 2 * rho * (1 - rho**self.length) / span**2
        return correlation - self._average(rho) ** 2

    def mean_variance(self, precision: float) -> float:
        """Variance of the sample mean, in units of the stationary variance."""
        return float(self._mean_variance(self._rho(precision)))

    def spread(self, precision: float) -> float:
        """Expected sample variance from the mode, in units of the stationary variance."""
        rho = self._rho(precision)
        return float(1 - self._average(rho**2) - self._mean_variance(rho))

    def path_covariance(self, precision: float, other: float) -> float:
        """Sample covariance of two noiseless paths from 1."""
        a, b = self._rho(precision), self._rho(other)
        return float(self._average(a * b) - self._average(a) * self._average(b))

    def top_eigenvalue(self, precision: float) -> float:
        """The joint precision matrix is tridiagonal, so its eigenvectors are sinusoids."""
        mp = _extended()
        m, n = self.burn_in, self.length
        a = abs(self._rho(precision))
        b = a * (1 - a ** (2 * m)) / (1 - a ** (2 * m + 2))
        low, high = mp.zero, mp.pi / (n + 1)
        for _ in range(_BISECTIONS):
            theta = (low + high) / 2
            value = mp.sin((n + 1) * theta) - (a + b) * mp.sin(n * theta)
            value += a * b * mp.sin((n - 1) * theta)
            low, high = (theta, high) if value > 0 else (low, theta)
        return float(2 * self.step_size / ((1 - a) ** 2 + 4 * a * mp.sin(theta / 2) ** 2))
