"""The iterates that chains keep after their burn-in."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.progress import Progress
from ulastudy.common.settings import Count, Positive, Settings, Whole
from ulastudy.sampling.blocks import cut_into_blocks
from ulastudy.sampling.chains import TILE
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.segments import LongChains, Piece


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


def _groups(
    dynamics: Dynamics, run: Run, stream: Stream, progress: Progress
) -> Iterator[tuple[range, LongChains]]:
    """As many chains at a time as stay in cache, each group at the end of its burn-in."""
    for group in cut_into_blocks(run.n_chains, max(1, TILE // dynamics.target.d)):
        chains = LongChains(dynamics, 1, len(group), stream.child(group.start), progress)
        chains.skip(run.burn_in)
        yield group, chains


def all_draws(dynamics: Dynamics, run: Run, stream: Stream, progress: Progress) -> Array:
    """With shape (chain, draw, d), in the user's coordinates."""
    draws = np.empty((run.n_chains, run.draws, dynamics.target.d))

    def store(place: Array, pieces: Iterator[Piece]) -> None:
        for piece in pieces:
            points = dynamics.target.points_for_user(piece.points)
            place[:, piece.steps_before - run.burn_in] = np.moveaxis(points, 2, 0)

    for group, chains in _groups(dynamics, run, stream, progress):
        list(chains.run(run.draws, partial(store, draws[group.start : group.stop])))
    return draws


def pooled_sums(dynamics: Dynamics, run: Run, stream: Stream, progress: Progress) -> Sums:
    """Of the same draws together, as one replicate in the working frame."""
    sums = Sums.zeros(1, dynamics.target.d)
    for _, chains in _groups(dynamics, run, stream, progress):
        sums += chains.sums(run.draws)
    return sums
