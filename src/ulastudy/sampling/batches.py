"""Any number of replicates of any estimator, in batches whose width keeps memory flat."""

from collections.abc import Iterator, Sequence
from typing import Literal

from ulastudy.common.progress import Progress, no_progress
from ulastudy.sampling.chains import TILE
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Estimate
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.parallel_chains import parallel_chains
from ulastudy.sampling.single_chain import single_chain
from ulastudy.sampling.wishart import wishart_chains

Scheme = Literal["ula", "ep", "wishart"]

SUMS_MEMORY = 250e6  # bytes, for a batch's running sums
_WIDEST_STEP = TILE // 4  # numbers; wider, and a block of steps leaves the last cache
_CHAINS_PER_PRODUCT = 128  # fewer make EP-ULA's matrix products inefficient


def sums_memory(d: int, n_burn_ins: int) -> int:
    """Bytes that one replicate needs: a d × d sum for each m, and a few temporaries."""
    return 8 * (d + 1) ** 2 * (n_burn_ins + 6)


def _batch_size(scheme: Scheme, d: int, n_burn_ins: int, largest: int, n_chains: int) -> int:
    if scheme == "ula":
        fast = _WIDEST_STEP // (d * n_chains)
    elif scheme == "ep":
        fast = TILE // (d * min(_CHAINS_PER_PRODUCT, 1 + largest // 16))
    else:
        fast = 8 * TILE // d**2
    return max(1, min(fast, int(SUMS_MEMORY / sums_memory(d, n_burn_ins))))


def estimates(
    dynamics: Dynamics,
    stream: Stream,
    scheme: Scheme,
    burn_ins: Sequence[int],
    sizes: Sequence[int],
    replicates: range,
    n_chains: int = 1,
    progress: Progress = no_progress,
) -> Iterator[tuple[slice, Estimate]]:
    """Each batch's estimate at each grid point, with the batch's place among `replicates`."""
    size = _batch_size(scheme, dynamics.target.d, len(burn_ins), sizes[-1], n_chains)
    n_batches = -(-len(replicates) // size)
    size = -(-len(replicates) // n_batches)
    for start in range(0, len(replicates), size):
        batch = replicates[start : start + size]
        own, grid = stream.child(batch.start), (burn_ins, sizes, len(batch))
        if scheme == "ula":
            found = single_chain(dynamics, own, *grid, n_chains, progress)
        elif scheme == "ep":
            found = parallel_chains(dynamics, own, *grid, progress)
        else:
            assert dynamics.exact_law is not None
            found = wishart_chains(dynamics.exact_law, own, *grid)
        for estimate in found:
            yield slice(start, start + len(batch)), estimate
