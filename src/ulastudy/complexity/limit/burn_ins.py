"""The plateau, and the burn-ins before it among which an optimum is sought."""

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.law import Law

SETTLED = 0.01  # of the room that the discretisation bias leaves: the plateau's start-up bias
_FORGOTTEN = 1e-3  # of that room: a start-up bias this small changes a size by 0.2% at most
_HOPELESS = 4  # times ε: a start-up bias that a longer burn-in removes more cheaply than any size
_KNOTS = 33  # so that the start-up bias changes by about a third from one to the next


def plateau(law: Law, epsilon: float, length: float = 1.0) -> float:
    """The burn-in from which a window of this length is stationary for good, to 1% of the room."""
    room = epsilon - law.discretisation_norm
    return _settling_time(*_worst_to_come(law, length), SETTLED * room)


def knots(law: Law, epsilon: float, length: float) -> Array:
    """Whole burn-ins, from one that is too short to one that is as good as infinite."""
    burn_ins, log_biases = _worst_to_come(law, length)
    first = max(0.0, _settling_time(burn_ins, log_biases, _HOPELESS * epsilon) - 1)
    last = _settling_time(burn_ins, log_biases, _FORGOTTEN * (epsilon - law.discretisation_norm))
    if last <= first:
        return np.array([last])
    # Half of the knots go by time and half by the fall of the bias, which may have several rates.
    times = np.linspace(first, last, 8 * _KNOTS)
    fall = log_biases[0] - np.interp(times, burn_ins, log_biases)
    progress = np.linspace(0, 1, len(times)) + (fall - fall[0]) / max(1, np.ptp(fall))
    return np.unique(np.rint(np.interp(np.linspace(0, progress[-1], _KNOTS), progress, times)))


def _worst_to_come(law: Law, length: float) -> tuple[Array, Array]:
    """Burn-ins up to the horizon, and the log of the largest start-up bias at or after each."""
    spaced = np.linspace(0, law.horizon, 257), np.geomspace(1, max(1, law.horizon), 64)
    burn_ins = np.unique(np.rint(np.concatenate(spaced)))
    biases = [law.start_up_norm(burn_in, length) for burn_in in burn_ins]
    worst = np.maximum.accumulate(biases[::-1])[::-1]
    return burn_ins, np.log(np.maximum(worst, np.finfo(float).tiny))


def _settling_time(burn_ins: Array, log_biases: Array, level: float) -> float:
    """The burn-in from which the bias stays below this level."""
    return float(np.ceil(np.interp(np.log(level), log_biases[::-1], burn_ins[::-1])))
