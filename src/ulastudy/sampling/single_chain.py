"""One long chain that keeps every iterate after its burn-in, or a few such chains pooled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from ulastudy.common.progress import Progress, no_progress
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Estimate, Sums
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.segments import LongChains


def single_chain(
    dynamics: Dynamics,
    stream: Stream,
    burn_ins: Sequence[int],
    lengths: Sequence[int],
    replicates: int,
    n_chains: int = 1,
    progress: Progress = no_progress,
) -> Iterator[Estimate]:
    """Σ̂ of Paper A's (2) over iterates m+1 … m+n, at every (m, n), from one path per replicate.

    With `n_chains` = K > 1, each estimate pools the same iterates of K independent chains.
    """
    d = dynamics.target.d
    chains = LongChains(dynamics, replicates, n_chains, stream, progress)
    ending_at = defaultdict(list)
    for (i, burn_in), (j, length) in product(enumerate(burn_ins), enumerate(lengths)):
        ending_at[burn_in + length].append((i, j))

    # A window is always a sum of parts: a difference would drown in a far start's first steps.
    part = Sums.zeros(replicates, d)  # since the latest burn-in ended
    closed: list[Sums] = []  # for each burn-in that has ended, from its end to the part's start
    for stop in sorted({*burn_ins, *ending_at}):
        if closed:
            part += chains.sums(stop - chains.steps)
        else:
            chains.skip(stop)
        if stop in burn_ins:
            closed = [sums + part for sums in closed] + [Sums.zeros(replicates, d)]
            part = Sums.zeros(replicates, d)
        for i, j in ending_at[stop]:
            yield Estimate(i, j, *(closed[i] + part).moments())
