"""The limit law of ULA on a product target, from the modes of one coordinate's chain."""

import math
from functools import lru_cache, partial

import numpy as np
from scipy.interpolate import CubicSpline

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.factor import Factor
from ulastudy.complexity.limit.independent import FADED, IndependentLaw
from ulastudy.complexity.limit.windows import window_covariance, window_inflation, window_mean


class ProductLaw(IndependentLaw):
    """For independent coordinates with one factor's law, from a fixed start on its grid."""

    def __init__(
        self, factor: Factor, step_size: float, start: Array, draws: int, seed: int
    ) -> None:
        ones = np.ones(len(start))
        super().__init__(step_size, factor.variance * ones, factor.excess * ones, draws, seed)
        self._rates = rates = factor.rates
        # A search asks for the same few lengths at many burn-ins.
        self._window_covariances = lru_cache(partial(window_covariance, rates[:, None], rates))
        centred = factor.points - factor.masses @ factor.points
        starts, self._start_of = np.unique(start, return_inverse=True)
        at_starts = CubicSpline(factor.points, factor.functions)(starts)

        def amplitudes(values: Array) -> tuple[Array, Array]:
            """Of each mode: in E φ(X_k) − E φ from each start, and in φ's autocovariance."""
            coefficients = factor.duals @ values
            overlaps = (factor.masses * values) @ factor.functions
            return at_starts * coefficients, overlaps * coefficients

        self._means, self._autocovariance = amplitudes(centred)
        self._squares, self._square_autocovariance = amplitudes(centred**2)
        largest = np.abs(self._squares).sum() + len(start) * np.abs(self._means).sum() ** 2
        fall = math.log(largest / (FADED * self.covariance_norm))
        self.horizon = float(math.ceil(fall / self._rates.real.min()))

    def _decay(self, burn_in: float) -> Array:
        """What is left of each mode at iterate m + 1."""
        return np.asarray(np.exp(-self._rates * (burn_in + 1)))

    def _path_variances(self, burn_in: float, length: float) -> Array:
        """The variance over the window of E X_k, from each start."""
        means = self._means * self._decay(burn_in)
        shapes = self._window_covariances(length)
        return np.asarray(np.sum(means @ shapes * means, axis=1).real)

    def _variance_shift(self, burn_in: float, length: float) -> Array:
        # Var X_k = E(X_k − μ)² − (E X_k − μ)², and each term is averaged over the window.
        decay = self._decay(burn_in) * window_mean(self._rates, length)
        squared_means = (self._means @ decay).real ** 2 + self._path_variances(burn_in, length)
        return np.asarray(((self._squares @ decay).real - squared_means)[self._start_of])

    def _path_covariance(self, burn_in: float, length: float) -> Array:
        means = self._means * self._decay(burn_in)
        shapes = self._window_covariances(length)
        return np.asarray((means @ shapes @ means.T).real[np.ix_(self._start_of, self._start_of)])

    def _path_trace(self, burn_in: float, length: float) -> float:
        return float(self._path_variances(burn_in, length)[self._start_of].sum())

    def _entry_variances(self, length: float) -> Array:
        # The product of two independent coordinates has the square of their autocovariance.
        pairs = window_inflation(self._rates[:, None] + self._rates, length)
        off_diagonal = (self._autocovariance @ pairs @ self._autocovariance).real
        diagonal = (self._square_autocovariance @ window_inflation(self._rates, length)).real
        return np.where(np.eye(len(self._start_of), dtype=bool), diagonal, off_diagonal)
