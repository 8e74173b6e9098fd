"""What a target's relaxation predicts of the gap, without solving for any cost.

Each parallel chain must run for the *settling time* t(ε), until its start-up bias is below ε. One
long chain gains as much in each *correlation time* τ as one more parallel chain brings. So the gap
is about t(ε)/τ, and a bias that decays like exp(−rt) gives it the slope 1/(rτ) in log(1/ε).
"""

import math
from typing import NamedTuple, Self

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.measured.start_up import largest_to_come

DIFFUSIVE_STEP = 1e-6  # ηβ at which a law has the rates of the Langevin diffusion itself
_TIMES = 65  # the log of the bias is nearly straight between so many
_ENDLESS = 1e6  # horizons: a window whose edges no longer matter
_DRAW_WORK = 2**25  # draws × d³. Fewer do at large d, where the norm of G hardly varies
_FEWEST_DRAWS = 16
_NUMBERS_AT_ONCE = 2**20


class Relaxation(NamedTuple):
    """Of one target and start, in Langevin time."""

    times: Array
    log_biases: Array  # of the largest start-up bias at or after each time
    one_iterate: Array  # the least and the greatest eigenvalue of G, by draw
    long_run: Array  # likewise, for one chain in a unit of time
    delta: float

    @classmethod
    def of(cls, law: Law, delta: float) -> Self:
        burn_ins = np.linspace(0, law.horizon, _TIMES)
        biases = np.array([law.start_up_norm(burn_in, 1) for burn_in in burn_ins])
        log_biases = np.log(np.maximum(largest_to_come(biases), np.finfo(float).tiny))
        long_run = math.sqrt(law.step_size) * _extremes(law, _ENDLESS * max(1, law.horizon))
        return cls(law.step_size * burn_ins, log_biases, _extremes(law, 1), long_run, delta)

    def settling_time(self, epsilon: float) -> float:
        """The time from which the start-up bias of parallel chains stays below ε."""
        return float(np.interp(np.log(epsilon), self.log_biases[::-1], self.times[::-1]))

    def correlation_time(self, bias_share: float) -> float:
        """The time that one stationary chain needs, over the independent draws that do as well.

        The discretisation bias, as a share of ε, leaves less room above Cov π than below it.
        """
        if not bias_share < 1:
            return math.nan
        rooms = np.array([-1 - bias_share, 1 - bias_share])
        long_run, one_iterate = (
            np.quantile((extremes / rooms).max(axis=1), 1 - self.delta)
            for extremes in (self.long_run, self.one_iterate)
        )
        return float(long_run / one_iterate) ** 2


def _extremes(law: Law, length: float) -> Array:
    """The least and the greatest eigenvalue of each draw of G, for windows of this length."""
    d = len(law.discretisation_bias)
    draws = min(law.draws, max(_FEWEST_DRAWS, _DRAW_WORK // d**3))
    stride = max(1, _NUMBERS_AT_ONCE // d**2)
    parts = (slice(first, min(first + stride, draws)) for first in range(0, draws, stride))
    spectra = [np.linalg.eigvalsh(law.fluctuations(law.horizon, length, part)) for part in parts]
    return np.concatenate(spectra)[:, [0, -1]]
