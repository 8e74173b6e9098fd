"""The jobs that one cell needs, on either route."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ulastudy.common.status import Status
from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.limit.law import law_holds
from ulastudy.complexity.pilot import CLEARLY_OVER_BUDGET
from ulastudy.experiments.covariance.jobs import Pilot, Shard, shards_of
from ulastudy.experiments.covariance.law_jobs import Solution, obstacle_to_law
from ulastudy.runner.job import Job

WantedRoute = Literal["auto", "simulation", "limit"]

_COST_DOUBT = 3  # well beyond the error of a forecast that knows the eigenvalues of Cov π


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
        over = self.pilot.expected.budget_used > _COST_DOUBT * CLEARLY_OVER_BUDGET
        hopeless = over and self.cell.subject.target.spread_is_exact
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

    @cached_property
    def solutions(self) -> dict[float, Solution]:
        """At each ε that the law may answer. A mere guess of ‖Cov‖ rules out none."""
        subject, solutions = self.cell.subject, {}
        target = subject.target
        norm = 1.0 if self.relative else float(target.spread.max())
        norm_is_known = self.relative or target.spread_is_exact
        for epsilon in self.epsilons:
            if obstacle_to_law(subject, epsilon, norm) is Status.OK:
                solutions[epsilon] = self.solution(epsilon)
            elif not norm_is_known and law_holds(epsilon, target.variance_bound):
                solutions[epsilon] = replace(self.solution(epsilon), unlikely=True)
        return solutions

    @property
    def shard_jobs(self) -> list[Job]:
        return [shard for each in self.shards.values() for shard in each]

    @property
    def jobs(self) -> list[Job]:
        return [self.pilot.reference, *self.shard_jobs, *self.solutions.values()]
