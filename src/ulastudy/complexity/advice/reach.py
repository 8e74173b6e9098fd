"""The largest step size that advice could choose, found from short coupled chains."""

import math
from contextlib import suppress

import numpy as np

from ulastudy.common.arrays import operator_norm, outer
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import no_progress
from ulastudy.complexity.limit.measured.coupled import CoupledChains
from ulastudy.complexity.limit.measured.sizing import WARM_UP, Sizing
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream

_CHAINS = 128  # enough to place a bias to about a fifth
_HALVINGS = 4  # of the range of log η, which leave about a tenth of η in doubt
# Of ε. Near instability, the bias is nearly all of that difference and may fill most of ε. Far
# from it, the bias is twice the difference, and the best step size is well below the reach.
_MOST_DIFFERENCE = 0.7
# Times the least variance. A Gaussian's chains diverge from 2 on, but where the curvature falls
# away from the mode they only swing about it.
_STEEPEST = 4
_STABLE = 1.9  # times the largest curvature's inverse: every step below it contracts
_COARSEST = 0.5  # of ‖Cov‖: from here on, the bias exceeds every ε on offer
_CAUTION = 1.25  # below a step size that diverged, since longer runs meet steeper places


def reach(sizing: Sizing, epsilon: float, stream: Stream) -> float:
    """Where the bias nears ε, or the end of a usual measurement if that is larger."""
    variances = np.linalg.eigvalsh(sizing.reference.covariance)
    usual = sizing.step_sizes[-1]
    low, high = usual, min(_STEEPEST * variances[0], _COARSEST * variances[-1])
    if high <= low or _difference(sizing, low, stream) > _MOST_DIFFERENCE * epsilon:
        return usual
    trial, safe = high, math.inf
    for _ in range(1 + _HALVINGS):
        difference = _difference(sizing, trial, stream)
        if math.isinf(difference):
            safe = max(trial / _CAUTION, _STABLE / sizing.reference.curvature)
        if difference <= _MOST_DIFFERENCE * epsilon:
            low = trial
        else:
            high = trial
        if low == high:
            break
        trial = math.sqrt(low * high)
    return float(min(low, safe))


def _difference(sizing: Sizing, step_size: float, stream: Stream) -> float:
    """‖Cov π_η − Cov π_{η/2}‖, which is infinite if a chain diverges."""
    chains = CoupledChains(sizing, [step_size / 2, step_size], _CHAINS, stream, no_progress)
    sums = Sums.zeros(2, sizing.dynamics.target.d)
    with suppress(DivergenceError):
        chains.warm_up()
        for _ in range(sizing.steps(WARM_UP, step_size)):
            chains.advance(1)
            sums.add(np.stack([chains.whitened(0)[0], chains.whitened(1)[0]], axis=1))
        fine, coarse = outer(np.sqrt(chains.frame.variances)) * sums.moments()[1]
        return float(operator_norm(coarse - fine))
    return math.inf
