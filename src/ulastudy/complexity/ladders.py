"""`auto` axes. All pick from the ladder round(2^(k/8)), so that cells share coordinates."""

import math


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
