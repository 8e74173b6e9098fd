"""The least cost at which an estimator succeeds together with every larger m (Paper A, Section 3).

Sizes are dear to compute. So a few draws of G scout all burn-ins, and all the draws are spent only
where they decide the cost: at the optimum, and at the later burn-in that needs the largest size.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.demand import Demand
from ulastudy.complexity.limit.schemes import Scheme

_SUBDIVISIONS = 64  # of each gap between knots


class Least(NamedTuple):
    """An optimum, and the knots that decided it."""

    cost: Array  # by resample
    burn_in: float
    size: float
    decisive: set[float]


class Curve:
    """The size that one estimator needs, at the burn-ins where it has been computed so far."""

    def __init__(self, scheme: Scheme, demand: Demand, knots: Array, guess: float) -> None:
        self._scheme, self._demand, self._knots = scheme, demand, knots
        self._guess = guess
        self._sizes: dict[float, Array] = {}

    def add(self, burn_ins: set[float]) -> None:
        """Compute the sizes from the longest burn-in down, each as a guess for the next."""
        for burn_in in sorted(burn_ins - self._sizes.keys(), reverse=True):
            later = [known for known in self._sizes if known > burn_in]
            guess = self._sizes[min(later)][0] if later else self._guess
            # The last knot stands for every longer burn-in.
            judged = self._demand.law.horizon if burn_in == self._knots[-1] else burn_in
            self._sizes[burn_in] = self._scheme.size(self._demand, max(burn_in, judged), guess)

    def settle(self, burn_ins: set[float]) -> Least:
        """The optimum, once every knot that decides it is known. Start with `burn_ins`."""
        while True:
            self.add(burn_ins)
            found = self.least()
            if found.decisive <= self._sizes.keys():
                return found
            burn_ins = found.decisive

    def least(self) -> Least:
        """The optimum, with sizes interpolated between the known burn-ins."""
        burn_ins, sizes = self._interpolated()
        envelope = np.maximum.accumulate(sizes[:, ::-1], axis=1)[:, ::-1]
        envelope = np.maximum(1, np.ceil(envelope * (1 - 1e-9)))
        costs = self._scheme.cost(burn_ins, envelope)
        best = int(costs[0].argmin())
        decisive = {self._knots[-1]} | self._knots_around(burn_ins[best])
        hardest = best + int(sizes[0, best:].argmax())
        if sizes[0, hardest] > 1.005 * sizes[0, -1]:  # a rise too small for that hardly matters
            decisive |= self._knots_around(burn_ins[hardest])
        return Least(costs.min(axis=1), burn_ins[best], envelope[0, best], decisive)

    def _knots_around(self, burn_in: float) -> set[float]:
        nearest = int(np.abs(self._knots - burn_in).argmin())
        return set(self._knots[max(0, nearest - 1) : nearest + 2])

    def _interpolated(self) -> tuple[Array, Array]:
        """Whole burn-ins, and the size at each: (resample, burn-in)."""
        known = np.array(sorted(self._sizes))
        sizes = np.array([self._sizes[burn_in] for burn_in in known]).T
        if len(known) == 1:
            return known, sizes
        fine = np.unique(np.rint(np.linspace(known[:-1], known[1:], _SUBDIVISIONS + 1)))
        # size^(−1/2) is proportional to the room that the bias leaves, so it is nearly straight.
        overhead = self._scheme.overhead(known[-1])
        room = PchipInterpolator(known, (sizes + overhead) ** -0.5, axis=1)(fine)
        with np.errstate(divide="ignore", over="ignore"):
            return fine, room**-2.0 - overhead
