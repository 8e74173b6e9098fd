"""`auto` axes. All pick from the ladder round(2^(k/8)), so that cells share coordinates."""

import math

from ulastudy.common.arrays import Array
from ulastudy.complexity.cell import Cell
from ulastudy.targets.base import Offset

# A pilot runs one replicate in this many, within limits: enough to place a crossing to about 20%.
PILOT_SHARE, _FEWEST_REPLICATES, _MOST_REPLICATES = 4, 24, 512
_PILOT_FAILURES = 2  # replicates expected beyond the 1 − δ quantile, so that the pilot sees it
# One replicate's log size has this standard deviation in one dimension, and it falls like this
# power of the number of leading directions. Both were fitted on N(0, I).
_LOG_SIZE_DEVIATION, _DEVIATION_POWER = 1.8, 0.45
_DOUBT = 4  # standard errors of the pilot's and the cell's own crossings, which a ladder covers
_MARGIN = 1.25  # beyond those, for the error of extrapolating from shorter runs
# Short burn-ins need more chains than the plateau does, and may be the cheapest. More are allowed
# where they cost little: when they are drawn, or when the plateau is only a few steps away.
_MORE_CHAINS, _MANY_MORE_CHAINS, _FEW_STEPS = 1.7, 4, 32


def rungs(low: float, high: float, per_octave: float) -> set[int]:
    """The rungs that cover [low, high]."""
    first, last = (per_octave * math.log2(max(1, end)) for end in (low, high))
    return {round(2 ** (k / per_octave)) for k in range(math.floor(first), math.ceil(last) + 1)}


def size_axis(crossing: float, below: float, above: float) -> list[int]:
    """n or N: fine within the given factors of the expected crossing, and coarse beneath."""
    low = crossing / below
    beneath = rungs(4, low / 8, 0.5) | rungs(low / 8, low / 2, 1)
    return sorted(rungs(low, crossing * above, 4) | {size for size in beneath if 1 < size < low})


def pooled_size_axis(longest: int, n_chains: int) -> list[int]:
    """n for K pooled chains, from the longest n that the single chain runs."""
    top = longest / n_chains + 2
    return sorted({1} | rungs(top / 32, top / 4, 2) | rungs(top / 4, top, 4))


def fine_burn_in_axis(plateau: int) -> list[int]:
    """m where cost is proportional to m + 1: fine near the optimum, and a few on the plateau."""
    top = plateau + 1
    steps = rungs(1, top / 12, 1) | rungs(top / 12, top / 5, 4) | rungs(top / 5, 1.25 * top, 8)
    return sorted(step - 1 for step in steps)


def coarse_burn_in_axis(plateau: int, cold: bool) -> list[int]:
    """m for one chain, which has little to discard unless its start is cold."""
    top = plateau + 1
    steps = rungs(top / 8, top, 4) if cold else {max(rungs(top / k, top / k, 4)) for k in (1, 4)}
    return sorted(step - 1 for step in steps | {1})


def burn_in_axes(cell: Cell, single_plateau: int, parallel_plateau: int) -> dict[str, list[int]]:
    cold = isinstance(cell.subject.family.start, Offset)
    return {
        "ula": coarse_burn_in_axis(single_plateau, cold),
        "ep": fine_burn_in_axis(parallel_plateau),
        "pooled": fine_burn_in_axis(single_plateau),
    }


def pilot_replicates(cell: Cell) -> int:
    usual = min(_MOST_REPLICATES, max(_FEWEST_REPLICATES, cell.replicates // PILOT_SHARE))
    return max(usual, math.ceil(_PILOT_FAILURES / cell.delta))


def sizes_around(
    cell: Cell, estimator: str, crossing: float, parallel_plateau: int, variances: Array
) -> list[int]:
    """n or N, wide enough to hold the true crossing. `variances` are the eigenvalues of Cov π."""
    leading = float(((variances / variances.max()) ** 4).sum())  # directions that rival the widest
    deviation = _LOG_SIZE_DEVIATION / leading**_DEVIATION_POWER
    error = deviation * math.hypot(pilot_replicates(cell) ** -0.5, cell.replicates**-0.5)
    above = _MARGIN
    if estimator == "ep":
        cheap = cell.wishart or parallel_plateau < _FEW_STEPS
        above = _MANY_MORE_CHAINS if cheap else _MORE_CHAINS
    doubt = math.exp(_DOUBT * error)
    return size_axis(crossing, _MARGIN * doubt, above * doubt)
