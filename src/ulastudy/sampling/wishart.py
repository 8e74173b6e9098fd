"""EP-ULA on a Gaussian target, drawn from its exact law at a cost independent of m and N."""

from collections.abc import Iterator, Sequence

import numpy as np

from ulastudy.common.arrays import Array, outer
from ulastudy.sampling.moments import Estimate
from ulastudy.sampling.noise import Stream
from ulastudy.theory.gaussian import GaussianChain


def _standard_wishart(freedom: int, d: int, replicates: int, stream: Stream) -> Array:
    """Bartlett's decomposition, cut to `freedom` rows in the singular case."""
    rows = np.arange(min(freedom, d))
    factor = np.triu(stream.generator.standard_normal((replicates, len(rows), d)), 1)
    squares = stream.generator.chisquare(freedom - rows, (replicates, len(rows)))
    factor[:, rows, rows] = np.sqrt(squares)
    return np.asarray(factor.mT @ factor)


def wishart_chains(
    law: GaussianChain,
    stream: Stream,
    burn_ins: Sequence[int],
    chain_counts: Sequence[int],
    replicates: int,
) -> Iterator[Estimate]:
    """The estimates of `parallel_chains`: NΣ̃ is Wishart with N − 1 degrees of freedom.

    Each grid point has the exact law. One standard draw is rescaled for every m, so that errors
    vary smoothly with m, and it grows with N as nested groups of chains would.
    """
    d = len(law.precisions)
    laws = [(law.mean(m + 1), np.sqrt(law.variance(m + 1))) for m in burn_ins]
    scatter = np.zeros((replicates, d, d))
    freedom = 0
    for j, n_chains in enumerate(chain_counts):
        scatter += _standard_wishart(n_chains - 1 - freedom, d, replicates, stream)
        freedom = n_chains - 1
        centre = stream.generator.standard_normal((replicates, d)) / np.sqrt(n_chains)
        for i, (mean, deviation) in enumerate(laws):
            yield Estimate(i, j, mean + deviation * centre, scatter * (outer(deviation) / n_chains))
