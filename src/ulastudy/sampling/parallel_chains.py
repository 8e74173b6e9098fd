"""EP-ULA: many chains that each keep their last iterate."""

from collections.abc import Iterator, Sequence

import numpy as np

from ulastudy.common.progress import Progress, no_progress
from ulastudy.sampling.chains import TILE, Chains
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Estimate, Sums
from ulastudy.sampling.noise import Stream

_MOST_CHAINS = 1024  # summed at once in the chains' own dtype, before joining the float64 sums


def parallel_chains(
    dynamics: Dynamics,
    stream: Stream,
    burn_ins: Sequence[int],
    chain_counts: Sequence[int],
    replicates: int,
    progress: Progress = no_progress,
) -> Iterator[Estimate]:
    """Σ̃ of Paper A's Section 3 after m + 1 steps of N chains, at every (m, N).

    The groups are nested: each N adds chains to those of the one before.
    """
    d = dynamics.target.d
    per_tile = int(np.clip(TILE // (replicates * d), 1, _MOST_CHAINS))
    strides = np.diff(burn_ins, prepend=-1).tolist()
    all_sums = [Sums.zeros(replicates, d) for _ in burn_ins]
    for j, n_chains in enumerate(chain_counts):
        while missing := min(per_tile, n_chains - all_sums[0].count):
            chains = Chains(dynamics, dynamics.start((missing * replicates,), stream), stream)
            for stride, last, sums in zip(strides, chains.iterates(strides), all_sums, strict=True):
                sums.add(last.reshape(missing, replicates, d))
                progress(stride * missing * replicates)
        for i, sums in enumerate(all_sums):
            yield Estimate(i, j, *sums.moments())
