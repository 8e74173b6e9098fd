"""The jobs that measure covariance errors: a pilot for each cell, then shards of replicates."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

from ulastudy.complexity.cell import SIZE_NAME, Arm, Cell
from ulastudy.complexity.expectation import Expectation, expect
from ulastudy.complexity.forecast import arm_forecast, arm_shares, pilot_forecast
from ulastudy.complexity.pilot import make_plan
from ulastudy.complexity.plan import Plan
from ulastudy.complexity.simulation import simulate
from ulastudy.runner.job import Job
from ulastudy.runner.reference_job import ReferenceJob
from ulastudy.runner.store import Store
from ulastudy.sampling.cost import Forecast, Share


@dataclass(frozen=True)
class Pilot(Job):
    """Makes a cell's plan."""

    cell: Cell

    kind = rule = "pilot"
    priority: ClassVar[int] = 1  # the analysis that waits for it is the longest serial stretch

    @property
    def label(self) -> str:
        return self.cell.label

    @cached_property
    def expected(self) -> Expectation:
        return expect(self.cell)

    @cached_property
    def reference(self) -> ReferenceJob:
        return ReferenceJob(self.cell.subject)

    @property
    def needs(self) -> list[Job]:
        return [self.reference]

    def identity(self) -> Any:
        names = [field.name for field in fields(Cell) if field.name not in {"subject", "budget"}]
        return self.cell.subject.identity(with_chains=True), [getattr(self.cell, n) for n in names]

    @cached_property
    def key(self) -> str:
        return f"{self._hashed_label()}-{self.cell.budget:.0f}"

    def or_finished_equivalent(self, store: Store) -> "Pilot":
        """The same cell under another budget, if its plan fits both: the numbers are the same."""
        for budget in store.endings[self._hashed_label()]:
            other = Pilot(replace(self.cell, budget=float(budget)))
            if store.is_whole(other) and other.plan(store).work <= self.cell.budget:
                return other
        return self

    def run(self, store: Store) -> dict[str, Any]:
        return {"plan": make_plan(self.cell, self.reference.result(store)).to_json()}

    def plan(self, store: Store) -> Plan:
        return Plan.from_json(str(store.arrays(self)["plan"]))

    def forecast(self) -> Forecast:
        return pilot_forecast(self.expected)


@dataclass(frozen=True)
class Shard(Job):
    """An arm's whole grid, on a share of the replicates."""

    pilot: Pilot
    arm: Arm
    share: Share

    priority: ClassVar[int] = 1

    @property
    def kind(self) -> str:
        return self.arm.estimator

    @property
    def label(self) -> str:
        return f"{self.arm.cell.label}_{self.arm.name}_{self.share}"

    @property
    def extent(self) -> str:
        arm = self.arm
        axes = {"m": arm.burn_ins, SIZE_NAME.get(arm.estimator, "n"): arm.sizes}
        listed = [f"{len(axis)} × {name} up to {axis[-1]:g}" for name, axis in axes.items() if axis]
        listed.append(f"{arm.cell.replicates} replicates for delta = {arm.cell.delta:g}")
        return f"{self.label} ({', '.join(listed)})"

    @property
    def needs(self) -> list[Job]:
        return [self.pilot.reference, self.pilot]

    def identity(self) -> Any:
        return self.arm.burn_ins, self.arm.sizes

    def run(self, store: Store) -> dict[str, Any]:
        plan, reference = self.pilot.plan(store), self.pilot.reference.result(store)
        return simulate(self.arm, plan, reference, self.share, self.label)

    def forecast(self) -> Forecast:
        return arm_forecast(self.arm, self.pilot.expected).part(1 / self.share.count)


def shards_of(pilot: Pilot, arm: Arm) -> list[Shard]:
    """Their number follows from the study file alone, so a dry run tells the truth."""
    return [Shard(pilot, arm, share) for share in arm_shares(arm, pilot.expected)]
