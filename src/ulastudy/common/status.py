"""Why a cell has no result, and the mend."""

from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    NOT_RUN = "not run"
    OVER_BUDGET = "over budget: raise `budget`"
    DIVERGED = "diverged: reduce eta, or check the gradient"
    TRIVIAL = "epsilon is at least ‖Cov‖, so a zero matrix would pass: reduce epsilon"
    REFERENCE = "epsilon is too close to the reference's error: lower the target's `tolerance`"
    BIAS = "bias alone exceeds epsilon: reduce eta"
    M_SHORT = "m does not reach the plateau: add larger m"
    M_COARSE = "m is too coarse at the optimum: add m near and below it"
    M_GAP = "m skips a rise of the bias beyond the optimum: fill the gap up to the plateau"
    SIZE_SHORT = "n or N does not bracket the crossing: add larger values"
    SIZE_LONG = "n or N does not bracket the crossing: add smaller values"
    SIZE_COARSE = "n or N is too coarse at the crossing: use steps of 4× or less"
    LAW_EPSILON = "epsilon is too large for the limit law: reduce it, or simulate"
    LAW_NOT_COVERED = (
        "the limit law does not cover this gradient noise: simulate, with a larger `budget`"
    )
    LAW_TOO_LARGE = "d is too large to measure the limit law: simulate, with a larger `budget`"
    LAW_TOO_STIFF = "measuring the limit law is over budget: raise `budget`"
    LAW_STEP = "eta is too large for the limit law: reduce eta"
    LAW_NOISY = "the measured limit law is too noisy for this epsilon: raise epsilon"
    LAW_FLOOR = "epsilon is below 1e-12·‖Cov‖, where the limit law ends: raise epsilon"


def obstacle(epsilon: float, norm: float, reference_error: float, bias: float) -> Status:
    """What rules out an answer at this ε whatever the grid, if anything does."""
    if epsilon >= norm:
        return Status.TRIVIAL
    if reference_error > epsilon / 10:
        return Status.REFERENCE
    return Status.BIAS if bias >= epsilon else Status.OK
