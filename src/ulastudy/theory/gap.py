"""The gap in closed form, on an isotropic Gaussian."""

import math


def isotropic_gap(precision: float, step_size: float, epsilon: float) -> float:
    """½ log(1/(λη)) for N(0, I/λ) from its mode, as ε → 0. With λ = 1 and η = ε/2, ½ log(2/ε).

    The step size makes the variance η/2 too large, and after a time t the start still makes it
    exp(−2λt)/λ too small. When the second is twice the first, the bias mirrors its final value, so
    the final number of chains is enough from then on. One chain gains as much in a time 1/λ as one
    more parallel chain brings, so the gap is λt.

    NaN where this does not hold: if the bias exceeds ε, or if η is so small that it pays to stop
    earlier with more chains.
    """
    gap, room = -math.log(precision * step_size) / 2, epsilon - step_size / 2
    # Stopping earlier by a share s of t saves that share, and takes 4η·gap·s/room more chains.
    return gap if 0 < room <= 4 * step_size * gap else math.nan
