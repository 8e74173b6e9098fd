"""Any number of replicates of any estimator, in fixed blocks that each have their own stream.

The blocks follow from the grid alone, so a replicate's numbers are the same in whichever process
its block runs. The constants here are therefore part of what a seed means.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ulastudy.common.progress import Progress, no_progress
from ulastudy.sampling.chains import TILE
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Estimate, block_draws
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.parallel_chains import parallel_chains
from ulastudy.sampling.single_chain import single_chain
from ulastudy.sampling.wishart import wishart_chains

Scheme = Literal["ula", "ep", "wishart"]

SUMS_MEMORY = 250e6  # bytes, for a block's running sums
_PATH_NUMBERS = 2**21  # in the steps that are summed at once; more of them leave the cache
_NARROWEST_STEP = 4096  # numbers; narrower, and Python costs more than leaving the cache does
_CHAINS_PER_PRODUCT = 256  # fewer make EP-ULA's matrix products inefficient
_LONG_RUN = 4e9  # coordinate-steps, from which a run has at least two blocks, for two cores
_LONGEST_BLOCK = 1e11  # coordinate-steps: a few minutes


def sums_memory(d: int, n_burn_ins: int) -> int:
    """Bytes that one replicate needs: a d × d sum for each m, and a few temporaries."""
    return 8 * (d + 1) ** 2 * (n_burn_ins + 6)


class Grid(NamedTuple):
    """The points at which one scheme estimates."""

    scheme: Scheme
    burn_ins: Sequence[int]
    sizes: Sequence[int]  # n, or N
    n_chains: int = 1  # that one long-chain estimate pools

    @property
    def gradients(self) -> int:
        """That one replicate evaluates."""
        burn_in, size = self.burn_ins[-1], self.sizes[-1]
        if self.scheme == "ula":
            return self.n_chains * (burn_in + size)
        return size * (burn_in + 1) if self.scheme == "ep" else 0

    def blocks(self, d: int, replicates: int) -> list[range]:
        return cut_into_blocks(replicates, self.block_size(d, replicates))

    def block_size(self, d: int, replicates: int) -> int:
        """As large as runs fast in flat memory, or smaller if the run is worth sharing out."""
        if self.scheme == "ula":
            widest = max(_NARROWEST_STEP, _PATH_NUMBERS // block_draws(d)) // (d * self.n_chains)
        elif self.scheme == "ep":
            widest = TILE // (d * min(_CHAINS_PER_PRODUCT, 1 + self.sizes[-1] // 16))
        else:
            widest = 8 * TILE // d**2
        widest = max(1, min(widest, int(SUMS_MEMORY / sums_memory(d, len(self.burn_ins)))))
        work = self.gradients * d * replicates
        wanted = 1 if work < _LONG_RUN else 2 * math.ceil(work / (2 * _LONGEST_BLOCK))
        count = max(math.ceil(replicates / widest), min(wanted, replicates))
        return math.ceil(replicates / count)


def cut_into_blocks(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def estimates(
    dynamics: Dynamics,
    stream: Stream,
    grid: Grid,
    blocks: Iterable[range],
    progress: Progress = no_progress,
) -> Iterator[tuple[range, Estimate]]:
    """Each block's estimate at each grid point."""
    for block in blocks:
        own, shape = stream.child(block.start), (grid.burn_ins, grid.sizes, len(block))
        if grid.scheme == "ula":
            found = single_chain(dynamics, own, *shape, grid.n_chains, progress)
        elif grid.scheme == "ep":
            found = parallel_chains(dynamics, own, *shape, progress)
        else:
            assert dynamics.exact_law is not None
            found = wishart_chains(dynamics.exact_law, own, *shape)
        for estimate in found:
            yield block, estimate
