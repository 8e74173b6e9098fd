"""The limit law's ingredients, for an isotropic *bulk* beside one or two *special* directions."""

import math
from dataclasses import dataclass

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.theory.gaussian import GaussianChain

FADED = 0.005  # of ε: a start-up bias this small no longer moves the optimum
BULK_RESAMPLES = 32  # that are solved in full; their spread then stands for that of many
_GAUSSIAN_TIMES = 100  # at which a Gaussian's start-up bias is tabulated


@dataclass(frozen=True)
class BulkLaw:
    """ULA on one target, from one start, at one step size.

    Each matrix holds the special directions' block, and in its last row and column one direction
    of the bulk, which stands for them all.
    """

    d: int
    step_size: float
    covariance: Array  # Cov π
    discretisation_bias: Array  # Cov π_η − Cov π
    times: Array  # Langevin times kη, from 0 until the start-up bias has faded
    start_up_bias: Array  # Cov X_k − Cov π_η at those times
    long_run: Array  # Σₖ C(k)·c(k) over all lags, for the autocovariance C and its last entry c

    @property
    def discretisation_norm(self) -> float:
        return float(operator_norm(self.discretisation_bias))

    def burn_in_time(self, epsilon: float) -> float:
        """The Langevin time from which ‖Cov X_k − Cov π_η‖ ≤ ε for good."""
        norms = operator_norm(self.start_up_bias)
        above = np.flatnonzero(norms[:-1] > epsilon)
        if not len(above):
            return 0.0
        ends = [above[-1] + 1, above[-1]]
        return float(np.interp(math.log(epsilon), np.log(norms[ends]), self.times[ends]))


def gaussian_law(d: int, spiked: bool, step_size: float, epsilon: float) -> BulkLaw:
    """The exact law on N(0, I), from the mode or from N(0, d·uuᵀ), for errors down to ε."""
    spike = np.array([math.sqrt(d) if spiked else 0.0, 0.0])
    chain = GaussianChain(np.ones(2), step_size, spike=spike)
    stationary = chain.stationary_variance
    rate = -2 * math.log1p(-step_size) / step_size  # of the variance, in Langevin time
    horizon = max(1.0, math.log(chain.start_up_bias(0) / (FADED * epsilon)) / rate)
    times = np.linspace(0, horizon, _GAUSSIAN_TIMES)
    return BulkLaw(
        d,
        step_size,
        covariance=np.eye(2),
        discretisation_bias=chain.discretisation_bias * np.eye(2),
        times=times,
        start_up_bias=np.multiply.outer(np.exp(-rate * times), np.diag(spike**2 - stationary)),
        long_run=np.diag(stationary**2) / math.tanh(rate * step_size / 2),
    )
