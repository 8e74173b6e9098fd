"""The limit law of ULA on a Gaussian target, in closed form.

In the eigenbasis, coordinate i has autocovariance vᵢρᵢᵏ, where ρᵢ = 1 − ηλᵢ. By Isserlis' theorem,
the product of coordinates i and j then has autocovariance (1 + δᵢⱼ) vᵢvⱼ (ρᵢρⱼ)ᵏ.
"""

import numpy as np

from ulastudy.common.arrays import Array, outer
from ulastudy.complexity.limit.independent import FADED, IndependentLaw
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.sketch import Sketch
from ulastudy.complexity.limit.symmetric_noise import CORNER
from ulastudy.complexity.limit.windows import window_covariance, window_inflation, window_mean
from ulastudy.theory.gaussian import GaussianChain


def decay_rates(chain: GaussianChain) -> Array:
    """−log ρᵢ, which is complex if some ρᵢ is negative."""
    pull = chain.step_size * chain.precisions
    # ρ = 0 has no logarithm, and ρ = 10⁻¹⁶ does as well.
    rates = -np.log1p(-np.minimum(np.minimum(pull, 2 - pull), 1 - 1e-16))
    return np.asarray(rates + 1j * np.pi * (pull > 1) if pull.max() > 1 else rates)


def settling_steps(chain: GaussianChain, level: float, with_mean: bool) -> float:
    """A step from which ‖Cov X_k − Cov π_η‖, plus |E X_k|² if asked, stays below about `level`."""
    bias = np.abs(chain.spike**2 - chain.stationary_variance)
    if with_mean:
        bias = bias + np.where(chain.offset != 0, chain.offset @ chain.offset, 0)
    steps = np.log(np.maximum(bias / level, 1)) / (2 * decay_rates(chain).real)
    return float(np.ceil(steps.max()))


class GaussianLaw(IndependentLaw):
    """For any spectrum, any start and Gaussian gradient noise."""

    def __init__(self, chain: GaussianChain, draws: int, seed: int) -> None:
        super().__init__(chain.step_size, 1 / chain.precisions, chain.excess_variance, draws, seed)
        self._rates = decay_rates(chain)
        self._offset = np.broadcast_to(chain.offset, self._rates.shape)
        self._start_excess = chain.spike**2 - self._stationary
        self.horizon = settling_steps(chain, FADED * self.covariance_norm, with_mean=True)

    def sketch(self) -> Law | None:
        return Sketch(self) if len(self._rates) > CORNER else None

    def _variance_shift(self, burn_in: float, length: float) -> Array:
        rates = 2 * self._rates.real
        decay = np.exp(-rates * (burn_in + 1)) * window_mean(rates, length)
        return np.asarray(self._start_excess * decay)

    def _first_mean(self, burn_in: float) -> Array:
        """E X_{m+1}."""
        return np.asarray((self._offset * np.exp(-self._rates * (burn_in + 1))).real)

    def _path_covariance(self, burn_in: float, length: float) -> Array:
        moved = np.flatnonzero(self._offset)
        mean, rates = self._first_mean(burn_in)[moved], self._rates[moved]
        covariance = np.zeros_like(self.discretisation_bias)
        shapes = window_covariance(rates[:, None], rates, length).real
        covariance[np.ix_(moved, moved)] = outer(mean) * shapes
        return covariance

    def _path_trace(self, burn_in: float, length: float) -> float:
        shapes = window_covariance(self._rates, self._rates, length).real
        return float(self._first_mean(burn_in) ** 2 @ shapes)

    def _entry_variances(self, length: float) -> Array:
        inflation = window_inflation(self._rates[:, None] + self._rates, length).real
        return np.asarray((1 + np.eye(len(inflation))) * outer(self._stationary) * inflation)
