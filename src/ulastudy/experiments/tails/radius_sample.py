"""Quantiles and exponential moments of a binned sample of radii."""

import math
from dataclasses import dataclass

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.quantiles import interval_ranks
from ulastudy.datasets.tidy import Measured
from ulastudy.experiments.tails.jobs import BINS_PER_LOG
from ulastudy.theory.paper_b import log_phi

_LEAST_EFFECTIVE_CHAINS = 1000  # for the normal interval of a mean of heavy-tailed terms
_LARGEST_SHARE = 0.01  # of the sum, from one chain
_LARGEST_ARGUMENT = 1e4  # of φ, whose series has half as many terms
_NODES = 400  # at which log φ is summed; on a log scale it is smooth enough to interpolate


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
        if arguments[-1] > _LARGEST_ARGUMENT:
            return Measured()
        nodes = np.geomspace(arguments[0], arguments[-1] * 1.001, _NODES)
        logs = np.exp(np.interp(np.log(arguments), np.log(nodes), np.log(log_phi(d, nodes))))
        values = np.exp(logs - logs[-1])
        total = self.counts.sum()
        mean, square = self.counts @ values / total, self.counts @ values**2 / total
        effective_chains = total * mean**2 / square
        if effective_chains < _LEAST_EFFECTIVE_CHAINS or 1 / (total * mean) > _LARGEST_SHARE:
            return Measured()
        error = 1.96 * math.sqrt(max(square / mean**2 - 1, 0) / total)
        return Measured.within(math.log(mean) + logs[-1], error)
