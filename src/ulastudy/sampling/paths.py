"""The iterates that chains keep after their burn-in, a piece at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from ulastudy.common.arrays import Array
from ulastudy.common.progress import Progress
from ulastudy.common.settings import Count, Positive, Settings, Whole
from ulastudy.sampling.blocks import cut_into_blocks
from ulastudy.sampling.chains import TILE, Chains
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Sums, block_draws
from ulastudy.sampling.noise import Stream


class Run(Settings):
    """K chains that each keep iterates m+1 … m+n."""

    step_size: Positive
    burn_in: Whole
    draws: Count
    n_chains: Count

    @property
    def steps(self) -> int:
        """Of each chain."""
        return self.burn_in + self.draws

    @property
    def gradients(self) -> int:
        return self.n_chains * self.steps


class Piece(NamedTuple):
    chains: range
    draws: range
    points: Array  # (draw, chain, d), which the next piece overwrites


def pieces(dynamics: Dynamics, run: Run, stream: Stream, progress: Progress) -> Iterator[Piece]:
    d = dynamics.target.d
    for group in cut_into_blocks(run.n_chains, max(1, TILE // d)):
        own = stream.child(group.start)
        chains = Chains(dynamics, dynamics.start((len(group),), own), own)
        at_once = max(1, block_draws(d) // len(group), TILE // (len(group) * d))
        for done in range(0, run.burn_in, at_once):
            steps = min(at_once, run.burn_in - done)
            chains.advance(steps)
            progress(steps * len(group))
        for done in range(0, run.draws, at_once):
            draws = range(done, min(done + at_once, run.draws))
            yield Piece(group, draws, chains.record(len(draws)))
            progress(len(draws) * len(group))


def pooled_sums(dynamics: Dynamics, run: Run, stream: Stream, progress: Progress) -> Sums:
    """Of all the kept iterates together, as one replicate."""
    sums = Sums.zeros(1, dynamics.target.d)
    for piece in pieces(dynamics, run, stream, progress):
        sums.add(piece.points.reshape(-1, 1, dynamics.target.d))
    return sums
