"""The slopes in log d that each case's relaxation rates predict, as d → ∞."""

from typing import NamedTuple

from ulastudy.complexity.limit.factor import decompose
from ulastudy.complexity.limit.relaxation import DIFFUSIVE_STEP
from ulastudy.targets.lever import FACTOR


class Prediction(NamedTuple):
    """Something starts d^`growth` too far away, and returns like exp(−`rate`·t)."""

    growth: float
    rate: float
    correlation_time: float  # of the product of two coordinates of the bulk, which decides ‖G‖

    @property
    def time_slope(self) -> float:
        return self.growth / self.rate

    @property
    def gap_slope(self) -> float:
        return self.time_slope / self.correlation_time


def predictions() -> dict[str, Prediction]:
    """By case. On N(0, 1), a variance relaxes at the rate 2, and the correlation time is 1."""
    return {
        "gaussian_mode": Prediction(growth=0, rate=2, correlation_time=1),
        "gaussian_spiked": Prediction(growth=1, rate=2, correlation_time=1),  # a variance of d
        "ridge": Prediction(growth=0.5, rate=2, correlation_time=1),  # u, which follows |z|²
        "lever": _lever(),
    }


def _lever() -> Prediction:
    """u follows the mean of the skewed factor, which relaxes at the factor's slowest rate."""
    factor = decompose(FACTOR, DIFFUSIVE_STEP, gradient_variance=0)
    assert factor is not None
    rates = factor.rates / DIFFUSIVE_STEP
    # The autocorrelation is Σ shares·exp(−rates·t), and τ is the integral of its square over all t.
    shares = (factor.duals @ factor.points) ** 2 / factor.variance
    correlation_time = shares @ (2 / (rates[:, None] + rates)) @ shares
    return Prediction(growth=0.5, rate=float(rates[0]), correlation_time=float(correlation_time))
