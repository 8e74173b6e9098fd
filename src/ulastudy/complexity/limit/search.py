"""The least cost at which an estimator succeeds together with every larger m (Paper A, Section 3).

Sizes are dear to compute. So a few draws of G scout all burn-ins, and all the draws are spent only
where they decide the cost: at the optimum, and at the later burn-in that needs the largest size.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.burn_ins import knots
from ulastudy.complexity.limit.demand import Demand
from ulastudy.complexity.limit.schemes import Scheme

_SUBDIVISIONS = 64  # of each gap between known burn-ins
_TOLERANCE = 1.002  # the factor on a cost or a size that is not worth another burn-in
_STEEP = 0.98  # a parabola that falls less than this beside its highest knot hides under 0.5%
_MOST_ROUNDS = 40  # a smooth curve takes 2 or 3, and one that jumps about 10


class Least(NamedTuple):
    """The cheapest burn-in whose size is known."""

    cost: Array  # by resample
    burn_in: float
    size: float
    knots: set[float]  # those that decide the cost
    promising: set[float]  # burn-ins between the known ones that might change it


class Curve:
    """The size that one estimator needs, at the burn-ins where it has been computed so far."""

    def __init__(self, scheme: Scheme, demand: Demand, burn_ins: Array, guess: float) -> None:
        self._scheme, self._demand, self._knots = scheme, demand, burn_ins
        self._guess = guess
        self._sizes: dict[float, Array] = {}

    @classmethod
    def scouted(cls, scheme: Scheme, demand: Demand) -> "Curve":
        """With the size at every knot."""
        law = demand.law
        stationary = scheme.size(demand, law.horizon, max(1.0, law.horizon))[0]
        burn_ins = knots(law, demand.epsilon, scheme.lengths(stationary, law.horizon))
        curve = cls(scheme, demand, burn_ins, stationary)
        curve.add(set(burn_ins))
        return curve

    def anew(self, demand: Demand, guess: float | None = None) -> "Curve":
        """On the same knots, but with no size known yet."""
        return Curve(self._scheme, demand, self._knots, guess or self._guess)

    def add(self, burn_ins: set[float]) -> None:
        """Compute the sizes from the longest burn-in down, each as a guess for the next."""
        for burn_in in sorted(burn_ins - self._sizes.keys(), reverse=True):
            later = [known for known in self._sizes if known > burn_in]
            guess = self._sizes[min(later)][0] if later else self._guess
            # The last knot stands for every longer burn-in.
            judged = self._demand.law.horizon if burn_in == self._knots[-1] else burn_in
            self._sizes[burn_in] = self._scheme.size(self._demand, max(burn_in, judged), guess)

    def settle(self, burn_ins: set[float]) -> Least:
        """The optimum, once every burn-in that decides it is known. Start with `burn_ins`."""
        for _ in range(_MOST_ROUNDS):
            self.add(burn_ins)
            found = self.least()
            burn_ins = (found.knots - self._sizes.keys()) or found.promising
            if not burn_ins:
                break
        return found

    def least(self) -> Least:
        known = np.array(sorted(self._sizes))
        burn_ins, sizes = self._interpolated(known)
        envelope = np.maximum.accumulate(sizes[:, ::-1], axis=1)[:, ::-1]
        envelope = np.maximum(1, np.ceil(envelope * (1 - 1e-9)))  # forgiving rounding errors
        costs = self._scheme.cost(burn_ins, envelope)
        best = int(costs[0].argmin())
        chosen = int(np.where(np.isin(burn_ins, known), costs[0], np.inf).argmin())
        regret = costs[0, chosen] / costs[0, best]

        deciding = {self._knots[-1]} | self._knots_around(burn_ins[best])
        promising = {burn_ins[best]} if regret > _TOLERANCE else set()
        for before, peak, after in self._peaks(known):
            if peak < burn_ins[best]:
                continue
            deciding |= self._knots_around(peak)
            low = (m for m in (before, after) if self._sizes[m][0] < _STEEP * self._sizes[peak][0])
            promising |= {np.rint((m + peak) / 2) for m in low} - self._sizes.keys()
        promising |= self._toward_the_corner(known, costs[0, chosen])
        cost = regret * costs.min(axis=1)
        return Least(cost, float(burn_ins[chosen]), float(envelope[0, chosen]), deciding, promising)

    def _toward_the_corner(self, known: Array, cost: float) -> set[float]:
        """Halfway across each gap in which the size falls to 1, if that could lower this cost.

        The size stops falling there, in a corner that interpolation would round off.
        """
        return {
            np.rint((before + after) / 2)
            for before, after in pairwise(known)
            if self._sizes[before][0] > 1 >= self._sizes[after][0]
            and after - before > 1
            and _TOLERANCE * self._scheme.cost(before + 1, np.array(1.0)) < cost
        }

    def _knots_around(self, burn_in: float) -> set[float]:
        nearest = int(np.abs(self._knots - burn_in).argmin())
        return set(self._knots[max(0, nearest - 1) : nearest + 2])

    def _peaks(self, burn_ins: Array) -> list[Array]:
        """Where the size peaks above the plateau's, with the known burn-in on either side."""
        sizes = np.array([self._sizes[burn_in][0] for burn_in in burn_ins])
        rivals = np.maximum(np.maximum(sizes[:-2], sizes[2:]), _TOLERANCE**2 * sizes[-1])
        return [burn_ins[first : first + 3] for first in np.flatnonzero(sizes[1:-1] > rivals)]

    def _interpolated(self, known: Array) -> tuple[Array, Array]:
        """Whole burn-ins, and the size at each: (resample, burn-in)."""
        sizes = np.array([self._sizes[burn_in] for burn_in in known]).T
        if len(known) == 1:
            return known, sizes
        fine = np.unique(np.rint(np.linspace(known[:-1], known[1:], _SUBDIVISIONS + 1)))
        # size^(−1/2) is proportional to the room that the bias leaves, so it is nearly straight.
        overhead = self._scheme.overhead(known[-1])
        room = PchipInterpolator(known, (sizes + overhead) ** -0.5, axis=1)(fine)
        with np.errstate(divide="ignore", over="ignore"):
            between = room**-2.0 - overhead
        between[:, np.isin(fine, known)] = sizes  # without the rounding of adding the overhead
        return fine, between
