"""What every source of the limit law's ingredients provides.

Every estimator pools iterates m+1 … m+n (its *window*) of K independent chains: one chain has
K = 1, and parallel chains have n = 1. When it pools many draws,

    Σ̂ − Cov π  ≈  discretisation bias + start-up bias(m, n) + G(m, n)/√(K n)

for a centred Gaussian symmetric matrix G, the *fluctuation*.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.status import Status, obstacle

LARGEST_EPSILON = 0.05  # of ‖Cov‖: the law's error is then still below a simulation's noise
SMALLEST_EPSILON = 1e-12  # of ‖Cov‖: rounding errors in an exact law are then still far below ε
FEW_RESAMPLES = 16  # that are solved in full; their spread then stands for that of many


def law_holds(epsilon: float, covariance_norm: float) -> bool:
    """Whether ε is small enough for the law to answer. The margin forgives a rounded norm."""
    return epsilon <= LARGEST_EPSILON * covariance_norm * (1 + 1e-9)


class Law(ABC):
    """The ingredients for one target, start and step size. They serve every ε and every estimator.

    `burn_in` is m ≥ 0 and `length` is n ≥ 1. Both count steps and are floats: they may pass 2⁶³,
    and `length` need not be whole. All matrices are in one orthonormal frame.
    """

    step_size: float
    covariance_norm: float  # ‖Cov π‖
    discretisation_bias: Array  # Cov π_η − Cov π, of shape (d, d)
    horizon: float  # a burn-in from which the start-up bias is negligible at every ε on offer
    draws: int  # how many draws of G there are

    @abstractmethod
    def start_up_bias(self, burn_in: float, length: float) -> Array:
        """What infinitely many chains would estimate from this window, less Cov π_η.

        That is the mean of Cov X_k − Cov π_η over the window, plus the covariance of the points
        E X_k over the window. Its shape is (d, d), and it must fade to nothing by the horizon.
        """

    @abstractmethod
    def fluctuations(self, burn_in: float, length: float, draws: slice) -> Array:
        """Some of the draws of G, with shape (draw, d, d).

        G has n times the covariance of the mean of (X_k − μ)(X_k − μ)ᵀ over the window. So n = 1
        gives the covariance of one iterate's product, and a long window its long-run covariance.
        A source may ignore `burn_in`, which changes G only by a share of the order of ε/‖Cov‖.

        A draw must come from the same random numbers at every call, so that it varies smoothly
        with the window. The more alike it is at n = 1 and at large n, the more of the draws' noise
        cancels in the gap.
        """

    def resamples(self) -> Sequence["Law"]:
        """Laws whose ingredients differ from these as these may differ from the truth.

        Measured ingredients give `FEW_RESAMPLES`, in the same order at every step size, each
        drawing G from the same random numbers as this law. Exact ingredients give none.
        """
        return ()

    def sketch(self) -> "Law | None":
        """A smaller law with many more draws, each of which resembles this law's, if there is one.

        It serves only as a control variate, so it need not be exact.
        """
        return None

    def start_up_norm(self, burn_in: float, length: float) -> float:
        """The norm of the start-up bias, or a close upper bound that is quicker to compute."""
        return float(operator_norm(self.start_up_bias(burn_in, length)))

    @property
    def discretisation_norm(self) -> float:
        """‖Cov π_η − Cov π‖."""
        return float(operator_norm(self.discretisation_bias))

    def obstacle(self, epsilon: float) -> Status:
        """What rules out an answer at this ε. A measured source adds its noise as a reason."""
        if epsilon < SMALLEST_EPSILON * self.covariance_norm * (1 - 1e-9):
            return Status.LAW_FLOOR
        return obstacle(epsilon, self.covariance_norm, 0.0, self.discretisation_norm)


def affordable_draws(d: int, delta: float = 0.1) -> int:
    """A good value for `Law.draws`: solving then takes about a second up to d = 32.

    The norm of G varies less as d grows, so that fewer draws do as well. A small δ needs more.
    """
    return max(256, min(32_768, 65_536 // d), math.ceil(20 / delta))
