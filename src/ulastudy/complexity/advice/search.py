"""The fewest steps in which K pooled chains reach ε, by the limit law.

A large step makes the draws too wide and a short burn-in too narrow, so the two biases can cancel
at one lucky length. A recipe counts only if longer chains succeed too.
"""

import math
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Context, Decimal
from typing import NamedTuple

import numpy as np

from ulastudy.complexity.advice.laws import Laws
from ulastudy.complexity.limit.burn_ins import plateau
from ulastudy.complexity.limit.demand import Demand
from ulastudy.complexity.limit.optimum import precise_demand
from ulastudy.complexity.limit.schemes import Pooled
from ulastudy.sampling.paths import Run

_RUNGS = 8  # step sizes to an octave
_STRIDES = 8, 4, 2, 1  # in rungs, by which the search moves in turn
_WORTH_A_MOVE = 0.995  # the factor by which a move must cut the steps
_MOST_BIAS = 0.95  # of ε, beyond which no length is short enough to be of interest
_SCOUT_SHARE = 12  # one draw in this many guides the search
_LONGER = 2, 4, 8  # times the draws; by then the start-up bias cancels next to nothing
_SPARE_CHAINS = 0.95  # the share of the chains below which the others are worth leaving out
_DIGITS = 3  # of the advised numbers


class Point(NamedTuple):
    rung: int  # the step size, counted down from the largest
    burn_in: int


def _step_size(laws: Laws, rung: int) -> float:
    return _rounded(laws.largest_step_size * 2 ** (-rung / _RUNGS), ROUND_DOWN)


def _safe_rung(laws: Laws, epsilon: float, first_rung: int) -> int:
    """The study's own rule: about η = ε/2, halved while the bias exceeds ε/2."""
    octaves = math.ceil(math.log2(2 * laws.largest_step_size / epsilon))
    rung = max(first_rung, _RUNGS * octaves)
    while True:
        law = laws.at(_step_size(laws, rung))
        if law and law.discretisation_norm <= epsilon / 2:
            return rung
        rung += _RUNGS


@dataclass(frozen=True)
class Search:
    """A pattern search over the step size and the burn-in. The draws follow from those two.

    It tries the neighbours of its best point, and moves to the first that needs fewer steps. When
    none does, it looks at nearer neighbours.
    """

    laws: Laws
    epsilon: float
    template: Demand  # every step size is judged from as many draws, so that their noise cancels
    first_rung: int = 0  # larger step sizes than this one's are ruled out

    @classmethod
    def of(cls, laws: Laws, epsilon: float, delta: float) -> "Search":
        law = laws.at(_step_size(laws, _safe_rung(laws, epsilon, 0)))
        assert law is not None
        return cls(laws, epsilon, precise_demand(law, epsilon, delta, weights=np.zeros((1, 1))))

    def demand(self, rung: int) -> Demand | None:
        """None if the step size is too large."""
        law = self.laws.at(_step_size(self.laws, rung)) if rung >= self.first_rung else None
        if law is None or law.discretisation_norm > _MOST_BIAS * self.epsilon:
            return None
        return self.template.of(law, self.epsilon)

    def scouting(self, rung: int) -> Demand | None:
        demand = self.demand(rung)
        return demand and demand.briefly(_SCOUT_SHARE)

    def quickest(self, n_chains: int, near: Point | None = None) -> Point:
        """`near` is an earlier answer, for an ε close to this one."""
        strides: tuple[int, ...] = _STRIDES[-1:]
        if near is None or not self._allows(near, n_chains):
            near, strides = self._safe_point(), _STRIDES
        best, draws = near, self._draws(near, n_chains, guess=1 + near.burn_in)
        tried = {best}
        for stride in strides:
            waiting = _neighbours(best, draws, stride)
            while waiting:
                point = waiting.pop(0)
                if point in tried:
                    continue
                tried.add(point)
                found = self._draws(point, n_chains, guess=draws)
                quicker = point.burn_in + found < _WORTH_A_MOVE * (best.burn_in + draws)
                if quicker and self._holds_when_longer(point, n_chains, found):
                    best, draws = point, found
                    waiting = _neighbours(best, draws, stride)
        return best

    def _safe_point(self) -> Point:
        """With a burn-in after which nothing is left to cancel."""
        rung = _safe_rung(self.laws, self.epsilon, self.first_rung)
        demand = self.scouting(rung)
        assert demand is not None
        lengths = Pooled().lengths(1, demand.law.horizon)
        return Point(rung, int(max(plateau(demand.law, self.epsilon, n) for n in lengths)))

    def _allows(self, point: Point, n_chains: int) -> bool:
        draws = self._draws(point, n_chains, guess=1 + point.burn_in)
        return math.isfinite(draws) and self._holds_when_longer(point, n_chains, draws)

    def _draws(self, point: Point, n_chains: int, guess: float) -> float:
        demand = self.scouting(point.rung)
        return float(Pooled(n_chains).size(demand, point.burn_in, guess)[0]) if demand else math.inf

    def _holds_when_longer(self, point: Point, n_chains: int, draws: float) -> bool:
        demand = self.scouting(point.rung)
        assert demand is not None
        longer = [factor * math.ceil(draws) for factor in _LONGER]
        return all(_chains_needed(demand, point.burn_in, n) <= n_chains for n in longer)

    def recipe(self, point: Point, processors: int) -> Run:
        """From all the draws of the law. Where draws are few, not every processor may be needed."""
        demand = self.demand(point.rung)
        assert demand is not None
        guess = self._draws(point, processors, guess=1 + point.burn_in)
        draws = Pooled(processors).size(demand, point.burn_in, guess)[0]
        draws = int(_rounded(math.ceil(draws), ROUND_UP))
        n_chains = processors
        if draws < 1 / (1 - _SPARE_CHAINS):
            lengths = [draws * factor for factor in (1, *_LONGER)]
            needed = math.ceil(max(_chains_needed(demand, point.burn_in, n) for n in lengths))
            n_chains = min(processors, needed)
        step_size = _step_size(self.laws, point.rung)
        return Run(step_size=step_size, burn_in=point.burn_in, draws=draws, n_chains=n_chains)


def _chains_needed(demand: Demand, burn_in: int, draws: float) -> float:
    return math.exp(demand.log_size(burn_in, draws)[0]) / draws


def _neighbours(point: Point, draws: float, stride: int) -> list[Point]:
    """With the likeliest gains first."""
    rung, burn_in = point
    larger_step, smaller_step, factor = rung - stride, rung + stride, 2 ** (stride / _RUNGS)
    shorter, longer = _whole(burn_in / factor, ROUND_DOWN), _whole(burn_in * factor, ROUND_UP)
    # At the same Langevin time, a larger step has a shorter burn-in.
    same_time = [Point(larger_step, _whole(burn_in / factor)), Point(smaller_step, longer)]
    if burn_in <= (1 - _WORTH_A_MOVE) * draws:
        return same_time  # since no other burn-in could save much
    other_times = [(rung, shorter), (rung, longer), (larger_step, burn_in), (smaller_step, shorter)]
    return same_time + [Point(*each) for each in other_times]


def _whole(steps: float, rounding: str = ROUND_HALF_UP) -> int:
    return int(Decimal(_rounded(steps, rounding)).to_integral_value(rounding))


def _rounded(value: float, rounding: str) -> float:
    return float(Context(_DIGITS, rounding).create_decimal(value))
