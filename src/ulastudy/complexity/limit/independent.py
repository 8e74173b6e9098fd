"""What the exact laws share: independent coordinates, and so independent entries of G."""

from abc import abstractmethod

import numpy as np

from ulastudy.common.arrays import Array, outer
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.symmetric_noise import symmetric_noise

FADED = 1e-20  # of ‖Cov‖: the start-up bias at the horizon, far below `SMALLEST_EPSILON`


class IndependentLaw(Law):
    """The law of a chain whose coordinates move independently of each other."""

    def __init__(
        self, step_size: float, variances: Array, excess: Array, draws: int, seed: int
    ) -> None:
        """`variances` is the diagonal of Cov π, and `excess` that of Cov π_η − Cov π."""
        self.step_size, self.draws, self.seed = step_size, draws, seed
        self.covariance_norm = float(variances.max())
        self.discretisation_bias = np.diag(excess)
        self._stationary = variances + excess
        self._last_deviations: dict[tuple[float, float], Array] = {}

    @abstractmethod
    def _variance_shift(self, burn_in: float, length: float) -> Array:
        """The window's mean of the diagonal of Cov X_k − Cov π_η."""

    @abstractmethod
    def _path_covariance(self, burn_in: float, length: float) -> Array:
        """The covariance of the points E X_k over the window."""

    @abstractmethod
    def _path_trace(self, burn_in: float, length: float) -> float:
        """The trace of that covariance."""

    @abstractmethod
    def _entry_variances(self, length: float) -> Array:
        """The variance of each entry of G, for stationary chains."""

    @property
    def discretisation_norm(self) -> float:
        return float(np.abs(np.diagonal(self.discretisation_bias)).max())

    def start_up_bias(self, burn_in: float, length: float) -> Array:
        shift = np.diag(self._variance_shift(burn_in, length))
        return np.asarray(shift + self._path_covariance(burn_in, length))

    def start_up_norm(self, burn_in: float, length: float) -> float:
        shift = float(np.abs(self._variance_shift(burn_in, length)).max())
        return shift + self._path_trace(burn_in, length)

    def deviations(self, burn_in: float, length: float) -> Array:
        """The standard deviation of each entry of G."""
        window = burn_in, length
        if window not in self._last_deviations:
            # Iterates that are still too narrow or too wide fluctuate less or more, in proportion.
            widths = np.abs(1 + self._variance_shift(*window) / self._stationary)
            self._last_deviations = {window: np.sqrt(self._entry_variances(length) * outer(widths))}
        return self._last_deviations[window]

    def fluctuations(self, burn_in: float, length: float, draws: slice) -> Array:
        noise = symmetric_noise(self.seed, len(self._stationary), range(self.draws)[draws])
        return np.asarray(self.deviations(burn_in, length) * noise)
