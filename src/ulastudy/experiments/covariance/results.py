"""All that the jobs of one comparison found, and which route answers at each ε."""

import math
from functools import cached_property

import numpy as np

from ulastudy.common.status import Status
from ulastudy.complexity.answer import Answer
from ulastudy.complexity.cell import Arm, paper_setting
from ulastudy.complexity.plan import Plan
from ulastudy.complexity.reading import Errors
from ulastudy.complexity.step_sizes import StepSize, is_loose, step_sizes
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.law_jobs import obstacle_to_law
from ulastudy.runner.store import Store
from ulastudy.theory.bound import unmet

# Why a cell was not simulated, in the cases where the limit law is not hindered too.
_LEFT_TO_THE_LAW = Status.OVER_BUDGET, Status.REFERENCE


class CellResults:
    def __init__(self, comparison: Comparison, store: Store) -> None:
        self._comparison, self._store = comparison, store
        self.cell, self.subject = comparison.cell, comparison.cell.subject
        self.reference = comparison.pilot.reference.result(store)
        self.errors = {arm.name: self._merged(arm) for arm in comparison.arms}
        self.ep_method = "wishart" if self.cell.wishart else "simulation"

    @cached_property
    def plan(self) -> Plan:
        if self._comparison.shards:
            return self._comparison.pilot.plan(self._store)
        first = next(step_sizes(self.cell, self.reference.norm, self.reference.curvature))
        return Plan(*first, Status.OVER_BUDGET)

    def _merged(self, arm: Arm) -> Errors:
        shards = self._comparison.shards.get(arm)
        if not shards:
            return Errors(arm, np.zeros(0), np.zeros(0), np.zeros((0, 0, self.cell.replicates)))
        parts = [self._store.arrays(shard, "burn_ins", "sizes", "errors") for shard in shards]
        values = np.concatenate([part["errors"] for part in parts], axis=-1)
        if np.isinf(values).any():  # whichever shard met the divergence
            values[...] = np.inf
        return Errors(arm, parts[0]["burn_ins"], parts[0]["sizes"], values)

    def absolute(self, typed: float) -> float:
        return typed * (self.reference.norm if self._comparison.relative else 1)

    def paper_objection(self, step_size: float) -> str:
        setting = paper_setting(self.cell.dynamics(self.reference, step_size))
        loose = is_loose(setting.beta, self.reference.curvature)
        return setting.objection or unmet(
            (self.subject.family.start == "mode", "needs a start at the mode"),
            (not loose, "β is far above the curvature that π meets"),
        )

    def simulated(self, typed: float) -> Answer:
        epsilon, plan = self.absolute(typed), self.plan
        optima = {
            name: each.optimum(epsilon, plan, self.reference) for name, each in self.errors.items()
        }
        plateau = plan.start_up.plateau(epsilon - plan.bias) if plan.start_up else math.nan
        return Answer(
            "simulation", StepSize(plan.step_size, plan.step_rule), plan.bias, plateau, optima
        )

    def by_law(self, typed: float, simulated: Answer) -> Answer:
        """The limit law's answer where it holds, and otherwise the reason why there is none."""
        norm = 1.0 if self._comparison.relative else self.reference.norm
        status = Status.TRIVIAL if typed >= norm else obstacle_to_law(self.subject, typed, norm)
        if status is Status.OK:
            return self._comparison.solutions[typed].answer(self._store)
        return simulated._replace(route="limit").refused(status)

    def answers(self, typed: float) -> tuple[Answer, Answer]:
        """The answer that counts, and the limit law's."""
        simulated, wanted = self.simulated(typed), self._comparison.route
        by_law = self.by_law(typed, simulated)
        left = simulated.status in _LEFT_TO_THE_LAW and by_law.status is not Status.LAW_EPSILON
        return by_law if wanted == "limit" or (wanted == "auto" and left) else simulated, by_law
