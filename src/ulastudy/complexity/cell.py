"""What is measured: a cell, and each estimator's grid in it."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from ulastudy.sampling.blocks import Scheme
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Reference
from ulastudy.theory.paper_a import Setting

Route = Literal["simulation", "limit"]
Estimator = Literal["ula", "ep", "pooled"]
ESTIMATORS = {"ula": "one chain", "ep": "parallel chains"}
SIZE_NAME = {"ula": "n", "ep": "N"}

_KEPT_NUMBERS = 2**18  # of the moments at one grid point, which keeps work files small
_FEWEST_KEPT, _MOST_KEPT = 64, 256  # fewer give no quantile, and more add little


def gradients(estimator: str, burn_in: Any, size: Any, n_chains: int = 1) -> Any:
    """The cost of one estimate: N(m + 1) for parallel chains, and K(m + n) otherwise."""
    return size * (burn_in + 1) if estimator == "ep" else n_chains * (burn_in + size)


@dataclass(frozen=True)
class Cell:
    """One (target, d, η), with its ε if any axis is `auto`."""

    subject: Subject
    step_size: float | None  # if it is listed
    eta_ratio: float | None  # if η is `auto`; with neither, η is Proposition 2's
    epsilon: float | None  # as typed
    relative: bool
    delta: float
    replicates: int
    wishart: bool  # whether EP-ULA is drawn from its exact law
    longest_burn_in: int | None  # of an explicit m axis
    auto_sizes: tuple[Estimator, ...]  # the estimators whose n or N the pilot chooses
    budget: float

    @property
    def label(self) -> str:
        values = {"eta": self.step_size, "eps": self.epsilon}
        return "_".join([self.subject.label, *(f"{k}{v!r}" for k, v in values.items() if v)])

    @property
    def kept_replicates(self) -> int:
        """How many replicates keep their moments for later analyses: none in high dimension."""
        count = min(_MOST_KEPT, _KEPT_NUMBERS // self.subject.d**2)
        return min(count, self.replicates) if count >= _FEWEST_KEPT else 0

    @property
    def resampling_seed(self) -> int:
        return int(self.stream("resampling").generator.integers(2**63))

    def absolute_epsilon(self, covariance_norm: float) -> float:
        """NaN for a cell without an ε."""
        return (self.epsilon or math.nan) * (covariance_norm if self.relative else 1)

    def dynamics(self, reference: Reference, step_size: float) -> Dynamics:
        return Dynamics.of(self.subject.family, self.subject.target, reference, step_size)

    def stream(self, *labels: str | float | None) -> Stream:
        start = self.subject.family.model_dump_json(include={"start"})
        return self.subject.stream(start, self.step_size, self.eta_ratio, self.epsilon, *labels)


@dataclass(frozen=True)
class Arm:
    """One estimator in one cell. An axis that is None comes from the cell's plan."""

    cell: Cell
    estimator: Estimator
    burn_ins: tuple[int, ...] | None
    sizes: tuple[int, ...] | None  # n, or N
    n_chains: int = 1  # K, of the pooled estimator

    @property
    def name(self) -> str:
        return f"pooled{self.n_chains}" if self.estimator == "pooled" else self.estimator

    @property
    def scheme(self) -> Scheme:
        if self.estimator != "ep":
            return "ula"
        return "wishart" if self.cell.wishart else "ep"


def paper_setting(dynamics: Dynamics) -> Setting:
    """The quantities in Paper A's hypotheses."""
    target, lsi = dynamics.target, float(dynamics.spike @ dynamics.spike)
    moment, exact = float(dynamics.offset @ dynamics.offset) + lsi, dynamics.family.exact_gradient
    constants = target.alpha, target.beta, target.d, dynamics.step_size
    return Setting(*constants, moment, lsi, exact, target.curvature_is_promised)
