"""How many replicates a cell needs."""

import math

AUTO_BURN_INS, AUTO_SIZES = 40, 20  # about the most values that the pilot puts on m, and on n or N
AUTO_POINTS = AUTO_BURN_INS * AUTO_SIZES
LEAST_FAILURES = 3  # replicates expected beyond the 1 − δ quantile
_USUAL_DELTA = 0.1  # at which the numbers of replicates were calibrated
_SCALE, _POWER_OF_D, _FEWEST = 12_000, 1.25, 192  # fitted to the widths of Gaussian cells
_SKEWED_BELOW = 8  # dimensions; from there, a coarse ε has intervals no wider than a fine one
_ROUNDING = 16  # replicates, which fill a vector register
_REPLICATES_MEMORY = 4e9  # bytes: half the default limit, which leaves room for the other cells


def replicate_bytes(points: int) -> float:
    """To analyse a cell: six float32 copies of the errors, and the counts in all resamples."""
    return 24 * points + 1e4


def _size_variance(delta: float) -> float:
    """The variance of log n (or log N) at which the error's 1 − δ quantile is ε, per replicate.

    R replicates estimate log P(error > ε) near log δ with variance (1 − δ)/(δR). That logarithm
    falls in proportion to n, so an error of 1 in it moves n by the fraction 1/log(1/δ).
    """
    return (1 - delta) / (delta * math.log(delta) ** 2)


def auto_replicates(d: int, delta: float, coarse: bool, points: int = AUTO_POINTS) -> int:
    """Enough for gap intervals within ±10%, on a grid of this many points.

    The error's relative spread falls with d. At a `coarse` ε and a small d it is skewed too.
    A small δ adds replicates only as far as the default memory limit allows, so that at the very
    smallest the intervals widen instead.
    """
    calibrated = max(_FEWEST, _SCALE / max(d, 2) ** _POWER_OF_D)
    skewed = coarse and d < _SKEWED_BELOW
    usual = _ROUNDING * math.ceil(calibrated / _ROUNDING) * (2 if skewed else 1)
    if delta >= _USUAL_DELTA:
        return usual
    wanted = usual * _size_variance(delta) / _size_variance(_USUAL_DELTA)
    affordable = _REPLICATES_MEMORY / replicate_bytes(points)
    return math.ceil(max(usual, min(wanted, affordable), LEAST_FAILURES / delta))
