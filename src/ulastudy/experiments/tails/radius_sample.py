"""Quantiles and exponential moments of a binned sample of radii."""

import math
from dataclasses import dataclass

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.quantiles import interval_ranks
from ulastudy.datasets.tidy import Measured
from ulastudy.experiments.tails.jobs import BINS_PER_LOG
from ulastudy.theory.paper_b import log_phi

_LEAST_EFFECTIVE_CHAINS = 1000
_LARGEST_SHARE = 0.01  # of the sum, from one chain


@dataclass(frozen=True)
class RadiusSample:
    bins: Array
    counts: Array

    def _at_rank(self, rank: float) -> float:
        passed = np.cumsum(self.counts)
        at = min(int(np.searchsorted(passed, rank)), len(passed) - 1)
        return math.exp((self.bins[at] + 1 - (passed[at] - rank) / self.counts[at]) / BINS_PER_LOG)

    def radius(self, delta: float) -> Measured:
        """The radius that a fraction δ of the chains exceed."""
        total = int(self.counts.sum())
        low, high = interval_ranks(total, 1 - delta)
        return Measured(*map(self._at_rank, (total * (1 - delta), low + 0.5, high + 0.5)))

    def log_lyapunov(self, d: int, weight: float) -> Measured:
        """log E Φ at λ = `weight`; NaN if a few chains dominate, as its error is then unknown."""
        arguments = weight * np.exp((self.bins + 0.5) / BINS_PER_LOG)
        if arguments[-1] > 1e4:
            return Measured()
        # log φ is smooth on a log scale, and its series is long at large arguments.
        nodes = np.geomspace(arguments[0], arguments[-1] * 1.001, 400)
        logs = np.exp(np.interp(np.log(arguments), np.log(nodes), np.log(log_phi(d, nodes))))
        values, total = np.exp(logs - logs[-1]), self.counts.sum()
        mean, square = self.counts @ values / total, self.counts @ values**2 / total
        if (
            total * mean**2 / square < _LEAST_EFFECTIVE_CHAINS
            or 1 / (total * mean) > _LARGEST_SHARE
        ):
            return Measured()
        error = 1.96 * math.sqrt(max(square / mean**2 - 1, 0) / total)
        return Measured.within(math.log(mean) + logs[-1], error)
