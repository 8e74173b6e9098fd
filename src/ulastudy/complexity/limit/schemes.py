"""The estimators as the limit law sees them: the size each needs after a burn-in, and its cost."""

import math
from dataclasses import dataclass

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.demand import Demand

_CLOSE = 0.05  # in log n: this near the crossing, a straight line finds it to about 0.1%
_LEAP = 100.0  # the greatest factor between two lengths tried in turn


@dataclass(frozen=True)
class Parallel:
    """EP-ULA. Its size is the number of chains N, and each keeps iterate m + 1."""

    def cost(self, burn_in: Array, size: Array) -> Array:
        return np.asarray(size * (burn_in + 1))

    def length(self, size: float) -> float:
        """How many iterates each chain keeps."""
        return 1.0

    def overhead(self, burn_in: float) -> float:
        """The cost is proportional to the size plus this."""
        return 0.0

    def size(self, demand: Demand, burn_in: float, guess: float) -> Array:
        """The least size from which on the estimator succeeds, by resample."""
        return np.asarray(np.exp(demand.log_size(burn_in, 1.0)))


@dataclass(frozen=True)
class Pooled:
    """K chains, or one. Their size is the length n, and each keeps iterates m+1 … m+n."""

    n_chains: int = 1

    def cost(self, burn_in: Array, size: Array) -> Array:
        return np.asarray(self.n_chains * (burn_in + size))

    def length(self, size: float) -> float:
        return float(math.ceil(size))

    def overhead(self, burn_in: float) -> float:
        return burn_in

    def size(self, demand: Demand, burn_in: float, guess: float) -> Array:
        """The least size from which on the estimator succeeds, by resample."""
        size = self._crossing(demand, burn_in, self.length(guess), failing=0.0)
        # A short window may succeed only because it ends before a moving mean has moved far.
        law = demand.law
        longer = np.ceil(np.geomspace(size[0], max(size[0], law.horizon), 32))
        worst = max(longer, key=lambda length: law.start_up_norm(burn_in, length))
        if worst > longer[0] and self._shortfall(demand, burn_in, worst)[0] > 0:
            return self._crossing(demand, burn_in, 2 * worst, failing=worst)
        return size

    def _shortfall(self, demand: Demand, burn_in: float, length: float) -> Array:
        """log(iterates demanded / iterates kept), which is positive where the window fails."""
        return demand.log_size(burn_in, length) - math.log(self.n_chains * length)

    def _crossing(self, demand: Demand, burn_in: float, length: float, failing: float) -> Array:
        """The length above `failing` at which the shortfall ends, by secants in log n."""
        succeeding = math.inf
        tried: list[tuple[float, float]] = []  # each length with a finite shortfall, and that
        while True:
            shortfall = self._shortfall(demand, burn_in, length)
            if shortfall[0] > 0:
                failing = length
            else:
                succeeding = length
            if succeeding - failing <= max(1, 1e-4 * failing):
                return np.full(len(shortfall), succeeding)
            step = math.log(_LEAP)
            if math.isfinite(shortfall[0]):
                tried.append((length, shortfall[0]))
                slope = _slope(tried)
                step = float(np.clip(shortfall[0] / slope, -step, step))
                if len(tried) > 1 and abs(step) < _CLOSE:
                    return np.asarray(np.maximum(1, length * np.exp(shortfall / slope)))
            length = _next_length(length, step, failing, succeeding)


def _slope(tried: list[tuple[float, float]]) -> float:
    """How fast the shortfall falls with log n. It is 1 for long windows, and near 0 for short."""
    if len(tried) == 1:
        return 1.0
    (length, shortfall), (next_length, next_shortfall) = tried[-2:]
    return max(1e-3, (shortfall - next_shortfall) / math.log(next_length / length))


def _next_length(length: float, step: float, failing: float, succeeding: float) -> float:
    """A whole length inside the bracket, and far enough from the last to give a slope."""
    least = max(_CLOSE / 5, math.log1p(1 / length))
    proposal = max(1.0, round(length * math.exp(math.copysign(max(abs(step), least), step)), 0))
    if failing < proposal < succeeding:
        return proposal
    return round(math.sqrt((failing + 1) * succeeding), 0)


Scheme = Parallel | Pooled
