"""The four pairs of a target and a start, and where each one's law comes from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum

from ulastudy.common.arrays import operator_norm
from ulastudy.common.status import Status
from ulastudy.complexity.large_d.answers import SMALLEST_MEASURED_D
from ulastudy.complexity.large_d.law import BulkLaw, gaussian_law
from ulastudy.complexity.large_d.measurement import SMALLEST_EPSILON, measure
from ulastudy.complexity.large_d.reduced import LeverChain, ReducedChain, RidgeChain
from ulastudy.complexity.limit.law import LARGEST_EPSILON, law_holds
from ulastudy.sampling.noise import Stream
from ulastudy.targets.lever import LeverTarget
from ulastudy.targets.ridge import RidgeTarget

FEWEST_CHAINS = 1024  # with a quarter of them, the lever's intervals were too narrow at small ε
_LEVER_SHARE = 4  # a lever's chain follows more coordinates than a ridge's, and so fewer do


class Obstacle(StrEnum):
    """Why a case has no result, and the mend."""

    LARGE_EPSILON = f"the limit law needs epsilon ≤ {LARGEST_EPSILON:g}·‖Cov‖: reduce epsilon"
    SMALL_EPSILON = f"the method reaches only epsilon ≥ {SMALLEST_EPSILON:g}: raise epsilon"
    SMALL_D = f"the gap needs d ≥ {SMALLEST_MEASURED_D}: raise d, or use the `covariance` section"


@dataclass(frozen=True)
class Case(ABC):
    """A target and a start, in one dimension."""

    name: str
    alpha: float
    covariance_norm: float

    @abstractmethod
    def laws(self, step_size: float, epsilon: float) -> list[BulkLaw]:
        """The law for errors down to ε, followed by its resamples if it is measured."""

    def time_status(self, epsilon: float) -> Status | Obstacle:
        return Status.OK

    def gap_status(self, epsilon: float) -> Status | Obstacle:
        if not law_holds(epsilon, self.covariance_norm):
            return Obstacle.LARGE_EPSILON
        return Obstacle.SMALL_EPSILON if epsilon < SMALLEST_EPSILON else Status.OK


@dataclass(frozen=True)
class GaussianCase(Case):
    d: int
    spiked: bool

    def laws(self, step_size: float, epsilon: float) -> list[BulkLaw]:
        return [gaussian_law(self.d, self.spiked, step_size, epsilon)]


@dataclass(frozen=True)
class MeasuredCase(Case):
    chain: ReducedChain
    n_chains: int
    stream: Stream

    def laws(self, step_size: float, epsilon: float) -> list[BulkLaw]:
        stream = self.stream.child(self.name, self.chain.d, step_size)
        measurement = measure(self.chain, step_size, epsilon, self.n_chains, stream)
        return measurement.laws(stream.child("resampling").generator)

    def time_status(self, epsilon: float) -> Status | Obstacle:
        return Obstacle.SMALL_EPSILON if epsilon < SMALLEST_EPSILON else Status.OK

    def gap_status(self, epsilon: float) -> Status | Obstacle:
        if self.chain.d < SMALLEST_MEASURED_D:
            return Obstacle.SMALL_D
        return super().gap_status(epsilon)


def lever_chains(n_chains: int) -> int:
    return max(FEWEST_CHAINS, n_chains // _LEVER_SHARE)


def cases(d: int, kappa: float, n_chains: int, stream: Stream) -> list[Case]:
    def measured(name: str, alpha: float, chain: ReducedChain, count: int) -> Case:
        norm = float(operator_norm(chain.covariance))
        return MeasuredCase(name, alpha, norm, chain, count, stream)

    ridge, lever = RidgeTarget(d, kappa), LeverTarget(d, kappa)
    return [
        GaussianCase("gaussian_mode", alpha=1, covariance_norm=1, d=d, spiked=False),
        GaussianCase("gaussian_spiked", alpha=1, covariance_norm=1, d=d, spiked=True),
        measured("ridge", ridge.alpha, RidgeChain(ridge), n_chains),
        measured("lever", lever.alpha, LeverChain(lever), lever_chains(n_chains)),
    ]
