"""Distances from the mode, counted in fine bins so that memory does not grow with the chains."""

import math
from typing import Any

import numpy as np

from ulastudy.arrays import Array
from ulastudy.errors import DivergenceError
from ulastudy.experiments.progress import progress_bar
from ulastudy.sampling.chains import TILE, Chains
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.status import Status
from ulastudy.study.tail_cells import TailCell, TailShard

BINS_PER_LOG = 1024  # so a bin is 0.1% wide
_OFFSET = 46 * BINS_PER_LOG  # bins span radii from 10⁻²⁰ to 10²⁰
_AGREEMENT = 1e-3


def tail_dynamics(cell: TailCell) -> Dynamics:
    """Chains from the mode need only a bound on ‖Cov π‖, so no reference is computed."""
    target = cell.subject.target
    variance = (
        1 / target.alpha if target.alpha else (target.d + 1) / target.beta**2 + 1 / target.beta
    )
    return Dynamics(cell.subject.family, target, cell.step_size, variance, np.zeros(target.d))


def _radii(position: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", position, position, dtype=float)))


def steps_to_stationarity(dynamics: Dynamics, stream: Stream, most_steps: float) -> int | None:
    """A number of steps after which the start no longer matters, if there is one within reach.

    Chains from the mode share their noise with chains from three times the largest radius yet seen.
    The stationary radii lie between those of the two populations, whose quantiles must agree
    to 0.1% on average.
    """
    width = int(np.clip(2**20 // dynamics.target.d, 16, 1024))
    origin, steps = dynamics.start((width,), stream), 8
    near = Chains(dynamics, origin, stream).advance(steps)
    while steps <= most_steps:
        distant = (near * (3 * _radii(near).max() / _radii(near))[:, None]).astype(near.dtype)
        near, far = (
            Chains(dynamics, x, stream.child(steps)).advance(steps) for x in (origin, distant)
        )
        inner, outer = np.sort(_radii(near)), np.sort(_radii(far))
        if np.abs(outer - inner).mean() < _AGREEMENT * inner.mean():
            return steps
        steps = math.ceil(1.4 * steps)
    return None


def run_tail_shard(shard: TailShard) -> dict[str, Any]:
    """Counts by bin at each t, at the step before it, and at stationarity.

    Bin k holds radii from exp(k/1024) to exp((k+1)/1024).
    """
    cell, d = shard.cell, shard.cell.subject.d
    dynamics = tail_dynamics(cell)
    stream = cell.subject.stream("tails", cell.eta, cell.subject.family.sigma)
    try:
        # Every shard repeats this on the same stream, and so finds the same number.
        settled = steps_to_stationarity(
            dynamics, stream.child("pilot"), cell.budget / cell.chains / d
        )
        steps = sorted({*cell.steps, *(t - 1 for t in cell.steps), settled or 0} - {0})
        counts = np.zeros((len(steps), 2 * _OFFSET), np.int64)
        stream, total, width = (
            stream.child(shard.chains.start),
            len(shard.chains),
            max(1, TILE // d),
        )
        with progress_bar(shard.label, total * steps[-1]) as progress:
            for done in range(0, total, width):
                chains = Chains(
                    dynamics, dynamics.start((min(width, total - done),), stream), stream
                )
                for row, stride in zip(counts, np.diff(steps, prepend=0).tolist(), strict=True):
                    radii = np.clip(_radii(chains.advance(stride)), 2e-20, 5e19)
                    np.add.at(row, (np.log(radii) * BINS_PER_LOG + _OFFSET).astype(int), 1)
                    progress(stride * len(radii))
    except DivergenceError:
        return {"status": Status.DIVERGED.value}
    used = np.flatnonzero(counts.any(axis=0))
    return {
        "status": (Status.OK if settled else Status.OVER_BUDGET).value,
        "steps": steps,
        "settled": settled or 0,
        "bins": used - _OFFSET,
        "counts": counts[:, used],
    }
