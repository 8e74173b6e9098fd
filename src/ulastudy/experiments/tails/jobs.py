"""Distances from the mode, counted in fine bins so that memory does not grow with the chains."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import progress_bar
from ulastudy.common.status import Status
from ulastudy.runner.job import Job
from ulastudy.runner.store import Store
from ulastudy.sampling.blocks import cut_into_blocks
from ulastudy.sampling.chains import TILE, Chains
from ulastudy.sampling.cost import Forecast, Share, shares, step_seconds
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.subject import Subject

BINS_PER_LOG = 1024  # so a bin is 0.1% wide
_OFFSET = 46 * BINS_PER_LOG  # bins span radii from 10⁻²⁰ to 10²⁰
_AGREEMENT = 1e-3  # relative, between stationary radii: a bin could not show less
_GROWTH = 1.4  # of the steps between tries; every chain then pays for what the last one overshoots
_REACHES = 3, 1.5, 0.75, 0.375  # of distant starts, in largest radii, until one is stable
_SEARCH_CHAINS = 6000  # the work of all those tries, as chains that run the full length


@dataclass(frozen=True)
class TailCell:
    """One (target, d, η, σ); the subject's family carries σ."""

    subject: Subject
    eta: float  # as typed
    step_size: float
    steps: tuple[int, ...]
    chains: int
    budget: float

    @cached_property
    def shards(self) -> list["TailShard"]:
        blocks = math.ceil(self.chains / self.block_size)
        return [TailShard(self, share) for share in shares(self.forecast().seconds, blocks)]

    @property
    def block_size(self) -> int:
        """Chains that share a stream."""
        return max(1, TILE // self.subject.d)

    @property
    def affordable_steps(self) -> float:
        return self.budget / self.chains / self.subject.d

    def forecast(self) -> Forecast:
        d, target = self.subject.d, self.subject.target
        relaxations = 12 if target.alpha else 10 + 20 / d  # that the agreement takes, roughly
        settling = relaxations * float(target.spread.max()) / self.step_size + 20
        steps = max(self.steps[-1], min(settling, self.affordable_steps))
        gradients = (self.chains + _SEARCH_CHAINS) * steps
        stored = 1e5 * (2 * len(self.steps) + 2)  # bytes, for the occupied bins of each histogram
        seconds = gradients * d * step_seconds(self.subject)
        memory = 10 * stored + 5e4 * d
        return Forecast(seconds, memory, stored, gradients * d, gradients, stepping=seconds)


@dataclass(frozen=True)
class TailShard(Job):
    """Histograms of the distance from the mode, for a share of a cell's chains."""

    cell: TailCell
    share: Share

    kind = "tails"
    priority: ClassVar[int] = 1  # its analysis and figures are slow, and should not come last

    @property
    def label(self) -> str:
        cell = self.cell
        values = f"eta{cell.eta!r}_sigma{cell.subject.family.sigma!r}"
        return f"{cell.subject.label}_{values}_{self.share}"

    @property
    def sampled(self) -> Subject:
        return self.cell.subject

    def identity(self) -> Any:
        cell = self.cell
        own = cell.step_size, cell.steps, cell.chains, cell.budget
        return cell.subject.identity(with_chains=True), own

    def run(self, store: Store) -> dict[str, Any]:
        blocks = cut_into_blocks(self.cell.chains, self.cell.block_size)
        return _count_radii(self.cell, self.share.of(blocks), self.label)

    def forecast(self) -> Forecast:
        return self.cell.forecast().part(1 / self.share.count)


def _radii(position: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", position, position, dtype=float)))


def steps_to_stationarity(dynamics: Dynamics, stream: Stream, most_steps: float) -> int | None:
    """A number of steps after which the start no longer matters, if there is one within reach.

    Chains from the mode share their noise with chains from three times the largest radius yet seen.
    The stationary radii lie between those of the two populations, whose quantiles must agree
    to 0.1% on average.
    """
    width = int(np.clip(2**20 // dynamics.target.d, 16, 1024))
    origin = dynamics.start((width,), stream)
    steps = 8
    near = Chains(dynamics, origin, stream).advance(steps)
    while steps <= most_steps:
        edge = (near * (_radii(near).max() / _radii(near))[:, None]).astype(near.dtype)
        near = Chains(dynamics, origin, stream.child(steps)).advance(steps)
        far = _from_afar(dynamics, edge, stream, steps)
        inner, outer = np.sort(_radii(near)), np.sort(_radii(far))
        if np.abs(outer - inner).mean() < _AGREEMENT * inner.mean():
            return steps
        steps = math.ceil(_GROWTH * steps)
    return None


def _from_afar(dynamics: Dynamics, edge: Array, stream: Stream, steps: int) -> Array:
    """Where no β bounds the curvature, a start may be too steep although π's draws never are."""
    reaches = _REACHES[:1] if dynamics.target.curvature_is_promised else _REACHES
    for reach in reaches[:-1]:
        with suppress(DivergenceError):
            return Chains(dynamics, reach * edge, stream.child(steps)).advance(steps)
    return Chains(dynamics, reaches[-1] * edge, stream.child(steps)).advance(steps)


def _count_radii(cell: TailCell, blocks: list[range], label: str) -> dict[str, Any]:
    """Counts by bin at each t, at the step before it, and at stationarity.

    Bin k holds radii from exp(k/1024) to exp((k+1)/1024).
    """
    family, target = cell.subject.family, cell.subject.target
    # Chains from the mode need only a bound on ‖Cov π‖, so no reference is computed.
    dynamics = Dynamics(family, target, cell.step_size, target.variance_bound, np.zeros(target.d))
    stream = cell.subject.stream("tails", cell.eta, family.sigma)
    try:
        # Every shard repeats this on the same stream, and so finds the same number.
        settled = steps_to_stationarity(dynamics, stream.child("pilot"), cell.affordable_steps)
        steps = sorted({*cell.steps, *(t - 1 for t in cell.steps if t > 1)})
        if settled:
            steps = sorted({*steps, settled})
        counts = np.zeros((len(steps), 2 * _OFFSET), np.int64)
        with progress_bar(label, sum(map(len, blocks)) * steps[-1]) as progress:
            for block in blocks:
                own = stream.child(block.start)
                chains = Chains(dynamics, dynamics.start((len(block),), own), own)
                for row, stride in zip(counts, np.diff(steps, prepend=0).tolist(), strict=True):
                    radii = np.clip(_radii(chains.advance(stride)), 2e-20, 5e19)
                    np.add.at(row, (np.log(radii) * BINS_PER_LOG + _OFFSET).astype(int), 1)
                    progress(stride * len(radii))
    except DivergenceError:
        return {"status": Status.DIVERGED.name}
    used = np.flatnonzero(counts.any(axis=0))
    histograms = {"steps": steps, "bins": used - _OFFSET, "counts": counts[:, used]}
    if settled:
        return histograms | {"status": Status.OK.name, "settled": settled}
    return histograms | {"status": Status.OVER_BUDGET.name}
