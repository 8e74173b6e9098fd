"""The jobs that measure covariance errors: a pilot for each cell, then shards of replicates."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from ulastudy.sampling.noise import Stream
from ulastudy.study.jobs import Job, Subject, digest, share, source_digest
from ulastudy.targets import Family, Gaussian

Estimator = Literal["ula", "ep", "pooled"]

AUTO_BURN_INS, AUTO_SIZES = 40, 20  # about the most values that the pilot puts on m, and on n or N
AUTO_POINTS = AUTO_BURN_INS * AUTO_SIZES
LEAST_FAILURES = 3  # replicates expected beyond the 1 − δ quantile
_USUAL_DELTA = 0.1  # at which the numbers of replicates were calibrated
_REPLICATES_MEMORY = 4e9  # bytes: half the default limit, which leaves room for errors.nc


def replicate_bytes(points: int) -> float:
    """To analyse a cell: six float32 copies of the errors, and the counts in all resamples."""
    return 24 * points + 1e4


def _size_variance(delta: float) -> float:
    """The variance of log n (or log N) at which the error's 1 − δ quantile is ε, per replicate.

    R replicates estimate log P(error > ε) near log δ with variance (1 − δ)/(δR). That logarithm
    falls in proportion to n, so an error of 1 in it moves n by the fraction 1/log(1/δ).
    """
    return (1 - delta) / (delta * math.log(delta) ** 2)


def auto_replicates(d: int, delta: float, coarse: bool, points: int = AUTO_POINTS) -> int:
    """Enough for gap intervals within ±10%, on a grid of this many points.

    The error's relative spread falls with d. At a `coarse` ε it is skewed, and runs are short.
    A small δ adds replicates only as far as the default memory limit allows, so that at the very
    smallest the intervals widen instead.
    """
    usual = 16 * math.ceil(max(192, 12_000 / max(d, 2) ** 1.25) / 16) * (2 if coarse else 1)
    if delta >= _USUAL_DELTA:
        return usual
    wanted = usual * _size_variance(delta) / _size_variance(_USUAL_DELTA)
    affordable = _REPLICATES_MEMORY / replicate_bytes(points)
    return math.ceil(max(usual, min(wanted, affordable), LEAST_FAILURES / delta))


@dataclass(frozen=True)
class Cell(Job):
    """One (target, d, η), with its ε if any axis is `auto`. As a job, it is the pilot."""

    suffix: ClassVar[str] = ".json"

    subject: Subject
    step_size: float | None  # None: eta_ratio · ε
    eta_ratio: float | None
    epsilon: float | None  # as typed
    relative: bool
    delta: float
    replicates: int
    wishart: bool  # whether EP-ULA is drawn from its exact law
    longest_burn_in: int | None  # of an explicit m axis
    auto_sizes: tuple[Estimator, ...]  # the estimators whose n or N the pilot chooses
    budget: float

    @property
    def kind(self) -> str:
        return "plan"

    @property
    def label(self) -> str:
        values = {"eta": self.step_size, "eps": self.epsilon}
        return "_".join([self.subject.label, *(f"{k}{v!r}" for k, v in values.items() if v)])

    def identity(self) -> Any:
        own = [getattr(self, f.name) for f in fields(self) if f.name not in {"subject", "budget"}]
        source = source_digest("experiments/pilot.py", "experiments/ladders.py", "status.py")
        return self.subject.chain_identity(), own, source

    @cached_property
    def stem(self) -> str:
        """The key without the budget, which changes no plan that fits within it."""
        return f"{self.label}-{digest(self.identity())}"

    @cached_property
    def key(self) -> str:
        return f"{self.stem}-{self.budget:.0f}"

    @property
    def needs(self) -> list[Job]:
        return [self.subject]

    def stream(self, *labels: str | float | None) -> Stream:
        start = self.subject.family.model_dump_json(include={"start"})
        return self.subject.stream(start, self.step_size, self.eta_ratio, self.epsilon, *labels)


def kept_replicates(cell: Cell) -> int:
    """How many replicates keep their moments for later analyses: none in high dimension."""
    count = min(256, 2**18 // cell.subject.d**2)
    return min(count, cell.replicates) if count >= 64 else 0


def gradients(estimator: str, burn_in: Any, size: Any, n_chains: int = 1) -> Any:
    """The cost of one estimate: N(m + 1) for parallel chains, and K(m + n) otherwise."""
    return size * (burn_in + 1) if estimator == "ep" else n_chains * (burn_in + size)


def has_wishart_law(family: Family) -> bool:
    return isinstance(family, Gaussian) and (family.noise == "gaussian" or not family.sigma)


def farthest_start(family: Family, beta: float, wishart: bool) -> float:
    """Simulated parallel chains lose their spread to rounding beyond 10⁶ standard deviations."""
    return (1e60 if wishart and has_wishart_law(family) else 1e6) / math.sqrt(beta)


@dataclass(frozen=True)
class Arm:
    """One estimator in one cell. An axis that is None comes from the cell's plan."""

    cell: Cell
    estimator: Estimator
    burn_ins: tuple[int, ...] | None
    sizes: tuple[int, ...] | None  # n, or N
    n_chains: int = 1  # K, of the pooled estimator
    n_shards: int = 1

    @property
    def scheme(self) -> Literal["ula", "ep", "wishart"]:
        if self.estimator != "ep":
            return "ula"
        return "wishart" if self.cell.wishart else "ep"

    @cached_property
    def shards(self) -> list["Shard"]:
        return [Shard(self, index) for index in range(self.n_shards)]


@dataclass(frozen=True)
class Shard(Job):
    """An arm's whole grid, on a share of the replicates."""

    arm: Arm
    index: int

    @property
    def kind(self) -> str:
        return self.arm.estimator

    @property
    def label(self) -> str:
        arm = self.arm
        estimator = f"pooled{arm.n_chains}" if arm.estimator == "pooled" else arm.estimator
        return f"{arm.cell.label}_{estimator}_{self.index + 1}of{arm.n_shards}"

    def identity(self) -> Any:
        arm = self.arm
        return arm.cell.key, arm.burn_ins, arm.sizes, source_digest("experiments/shards.py")

    @property
    def needs(self) -> list[Job]:
        return [self.arm.cell.subject, self.arm.cell]

    @property
    def replicates(self) -> range:
        return share(self.arm.cell.replicates, self.index, self.arm.n_shards)


class Comparison(NamedTuple):
    """The estimators that share a cell, and the values of ε at which it is read."""

    cell: Cell
    arms: tuple[Arm, ...]  # the single chain, parallel chains, then any pooled ones
    epsilons: tuple[float, ...]

    @property
    def shards(self) -> list[Job]:
        return [shard for arm in self.arms for shard in arm.shards]
