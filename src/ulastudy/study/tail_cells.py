"""The jobs of the tails and burn-in experiments."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ulastudy.study.jobs import Job, Subject, share, source_digest


@dataclass(frozen=True)
class TailCell:
    """One (target, d, η, σ); the subject's family carries σ."""

    subject: Subject
    eta: float  # as typed
    step_size: float
    steps: tuple[int, ...]
    chains: int
    budget: float
    n_shards: int = 1

    @cached_property
    def shards(self) -> list["TailShard"]:
        return [TailShard(self, index) for index in range(self.n_shards)]


@dataclass(frozen=True)
class TailShard(Job):
    """Histograms of the distance from the mode, for a share of a cell's chains."""

    cell: TailCell
    index: int

    @property
    def kind(self) -> str:
        return "tails"

    @property
    def label(self) -> str:
        cell = self.cell
        values = f"eta{cell.eta!r}_sigma{cell.subject.family.sigma!r}"
        return f"{cell.subject.label}_{values}_{self.index + 1}of{cell.n_shards}"

    def identity(self) -> Any:
        cell, source = self.cell, source_digest("experiments/radii.py")
        own = cell.step_size, cell.steps, cell.chains, cell.budget
        return cell.subject.chain_identity(), own, source

    @property
    def chains(self) -> range:
        return share(self.cell.chains, self.index, self.cell.n_shards)


@dataclass(frozen=True)
class RidgeRun(Job):
    """The ridge's variances along the trajectory from its mode, in one dimension."""

    subject: Subject
    step_size: float
    chains: int

    @property
    def kind(self) -> str:
        return "ridge"

    @property
    def label(self) -> str:
        return f"{self.subject.label}_eta{self.step_size!r}"

    def identity(self) -> Any:
        return self.subject.chain_identity(), self.chains, source_digest("experiments/ridge_run.py")
