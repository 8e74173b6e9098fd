"""One long chain that keeps every iterate after its burn-in, or a few such chains pooled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from ulastudy.common.progress import Progress, no_progress
from ulastudy.sampling.chains import Chains
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Estimate, Sums, block_draws
from ulastudy.sampling.noise import Stream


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
    chains = Chains(dynamics, dynamics.start((n_chains * replicates,), stream), stream)
    steps_at_once = max(1, block_draws(d) // n_chains)
    ending_at = defaultdict(list)
    for (i, burn_in), (j, length) in product(enumerate(burn_ins), enumerate(lengths)):
        ending_at[burn_in + length].append((i, j))

    # A window is always a sum of segments: a difference would drown in a far start's first steps.
    segment = Sums.zeros(replicates, d)  # since the latest burn-in ended
    closed: list[Sums] = []  # for each burn-in that has ended, from its end to the segment's start
    step = 0
    for stop in sorted({*burn_ins, *ending_at}):
        while step < stop:
            path = chains.record(min(steps_at_once, stop - step))
            if closed:
                segment.add(path.reshape(-1, replicates, d))
            step += len(path)
            progress(path.size // d)
        if stop in burn_ins:
            closed = [sums + segment for sums in closed] + [Sums.zeros(replicates, d)]
            segment = Sums.zeros(replicates, d)
        for i, j in ending_at[stop]:
            yield Estimate(i, j, *(closed[i] + segment).moments())
