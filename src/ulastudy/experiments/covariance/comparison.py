"""The jobs that one cell needs, on either route."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ulastudy.common.status import Status
from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.limit.exact import has_exact_ingredients
from ulastudy.complexity.limit.law import law_holds
from ulastudy.complexity.pilot import CLEARLY_OVER_BUDGET
from ulastudy.experiments.covariance.jobs import Pilot, Shard, shards_of
from ulastudy.experiments.covariance.law_jobs import Solution
from ulastudy.runner.job import Job

WantedRoute = Literal["auto", "simulation", "limit"]

# Before the reference is computed, ‖Cov‖ is only guessed, and so is the cost. A job that may prove
# needless is started rather than one missed.
_NORM_DOUBT, _COST_DOUBT = 1.5, 3
_SMALLEST_MEASURED_EPSILON = 1e-4  # of ‖Cov‖: no measurement within the budget resolves less


@dataclass(frozen=True)
class Comparison:
    """The estimators that share a cell, and the values of ε at which it is read."""

    pilot: Pilot
    arms: tuple[Arm, ...]  # the single chain, parallel chains, then any pooled ones
    epsilons: tuple[float, ...]  # as typed
    relative: bool
    route: WantedRoute
    budget: float  # as typed; the pilot may have run under another that gives the same plan

    @property
    def cell(self) -> Cell:
        return self.pilot.cell

    @cached_property
    def shards(self) -> dict[Arm, list[Shard]]:
        """None at all if the cell is not to be simulated, or is certain to be over budget."""
        hopeless = self.pilot.expected.budget_used > _COST_DOUBT * CLEARLY_OVER_BUDGET
        typed = any(arm.burn_ins or arm.sizes for arm in self.arms)
        if self.route == "limit" or (hopeless and not typed):
            return {}
        return {arm: shards_of(self.pilot, arm) for arm in self.arms}

    @property
    def likely_simulated(self) -> bool:
        return bool(self.shards) and self.pilot.expected.budget_used <= 1

    def solution(self, epsilon: float) -> Solution:
        cell = replace(self.cell, epsilon=epsilon, relative=self.relative, budget=self.budget)
        pooled = tuple(arm.n_chains for arm in self.arms if arm.estimator == "pooled")
        # Only an `auto` step size has to wait for the pilot's choice.
        return Solution(cell, pooled, self.pilot if self.shards and cell.eta_ratio else None)

    def obstacle_to_law(self, epsilon: float) -> Status:
        """What rules out an answer by the limit law, as far as the study file shows."""
        family, target = self.cell.subject.family, self.cell.subject.target
        guess = float(target.spread.max())
        share, doubt = (epsilon, 1.0) if self.relative else (epsilon / guess, _NORM_DOUBT)
        if not law_holds(share, min(doubt, max(1, target.variance_bound / guess))):
            return Status.LAW_EPSILON
        if self.route == "simulation" and not self.shards:
            return Status.NOT_RUN
        too_fine = share < _SMALLEST_MEASURED_EPSILON / doubt
        if too_fine and not has_exact_ingredients(family, target):
            return Status.LAW_NOISY
        return Status.OK

    @cached_property
    def solutions(self) -> dict[float, Solution]:
        possible = (each for each in self.epsilons if self.obstacle_to_law(each) is Status.OK)
        return {epsilon: self.solution(epsilon) for epsilon in possible}

    @property
    def shard_jobs(self) -> list[Job]:
        return [shard for each in self.shards.values() for shard in each]

    @property
    def jobs(self) -> list[Job]:
        return [self.pilot.reference, *self.shard_jobs, *self.solutions.values()]
