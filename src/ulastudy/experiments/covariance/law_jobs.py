"""The jobs of the limit law: one measurement per target if need be, then one solution per ε."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ulastudy.common.progress import progress_bar
from ulastudy.common.status import Status
from ulastudy.complexity.answer import Answer
from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.limit import measured
from ulastudy.complexity.limit.exact import has_exact_ingredients
from ulastudy.complexity.limit.law import law_holds
from ulastudy.complexity.limit.solving import solve
from ulastudy.complexity.step_sizes import StepSize, step_sizes
from ulastudy.experiments.covariance.jobs import Pilot
from ulastudy.runner.job import Job
from ulastudy.runner.reference_job import ReferenceJob
from ulastudy.runner.store import Store
from ulastudy.sampling.cost import Forecast, step_seconds
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Reference

_BUDGET_SHARE = 0.5  # that a measurement may use, if it is more than `measured.DEFAULT_WORK`
_SOLVING_SECONDS = 0.5, 0.02  # per arm: a + b·d, as measured on exact laws
_RESAMPLING_FACTOR = 5  # for a measured law, which is solved again for each resample
_SOLVING_BYTES = 100e6, 250  # a + b·d², as measured on exact laws
_SMALLEST_MEASURED_EPSILON = 1e-4  # of ‖Cov‖: no measurement within the budget resolves less


def obstacle_to_law(subject: Subject, epsilon: float, covariance_norm: float) -> Status:
    """What rules out an answer at this absolute ε, before any ingredient is known."""
    if not law_holds(epsilon, covariance_norm):
        return Status.LAW_EPSILON
    too_fine = epsilon < _SMALLEST_MEASURED_EPSILON * covariance_norm
    if too_fine and not has_exact_ingredients(subject.family, subject.target):
        return Status.LAW_NOISY
    return Status.OK


@dataclass(frozen=True)
class Measurement(Job):
    """The limit law's ingredients of a subject that has no exact ones, for every ε and η."""

    subject: Subject
    work: float
    only_for: float | None = None  # an absolute ε: nothing is measured if the law cannot answer it

    kind = "measurement"
    rule = "measure_limit_law"
    priority: ClassVar[int] = 2  # the longest job, and every solution waits for it

    @property
    def label(self) -> str:
        return self.subject.label

    @cached_property
    def reference(self) -> ReferenceJob:
        return ReferenceJob(self.subject)

    @property
    def needs(self) -> list[Job]:
        return [self.reference]

    def identity(self) -> Any:
        return self.subject.identity(with_chains=True), self.work, self.only_for

    def _dynamics(self, reference: Reference) -> Dynamics:
        """The measurement chooses its own step sizes."""
        return Dynamics.of(self.subject.family, self.subject.target, reference, step_size=1)

    def run(self, store: Store) -> dict[str, Any]:
        reference, start = self.reference.result(store), str(self.subject.family.start)
        if self.only_for:
            status = obstacle_to_law(self.subject, self.only_for, reference.norm)
            if status is not Status.OK:
                return {"status": status.name}
        dynamics, stream = self._dynamics(reference), self.subject.stream("measurement", start)
        expected = measured.forecast(dynamics, reference, self.work)
        gradients = expected.gradients + expected.spare_gradients
        with progress_bar(f"{self.label}, limit law", gradients) as progress:
            return measured.measure(dynamics, reference, stream, self.work, progress)

    def forecast(self) -> Forecast:
        target = self.subject.target
        guess = Reference.guessed(target)
        expected = measured.forecast(self._dynamics(guess), guess, self.work)
        if expected.status is not Status.OK:
            return Forecast(seconds=0)
        seconds = expected.work / target.gradient_cost * step_seconds(self.subject)
        if self.only_for:
            return Forecast(0, expected.memory, budget_seconds=seconds)
        return Forecast(
            seconds,
            expected.memory,
            work=expected.gradients * target.d,
            gradients=expected.gradients,
            stepping=seconds,
        )


@dataclass(frozen=True)
class Solution(Job):
    """A cell's answer at one ε. With a `pilot`, at the step size of the cell's simulation."""

    cell: Cell  # with that ε
    pooled: tuple[int, ...]
    pilot: Pilot | None
    unlikely: bool = False  # whether a guess of ‖Cov‖ says that the law cannot answer

    kind = "limit"
    rule = "solve_limit_law"
    priority: ClassVar[int] = 1

    @property
    def label(self) -> str:
        return self.cell.label

    @cached_property
    def reference(self) -> ReferenceJob:
        return ReferenceJob(self.cell.subject)

    @cached_property
    def measurement(self) -> Measurement | None:
        subject = self.cell.subject
        if has_exact_ingredients(subject.family, subject.target):
            return None
        work = max(measured.DEFAULT_WORK, _BUDGET_SHARE * self.cell.budget)
        return Measurement(subject, work, self.cell.epsilon if self.unlikely else None)

    @property
    def needs(self) -> list[Job]:
        return [job for job in (self.reference, self.measurement, self.pilot) if job]

    def identity(self) -> Any:
        cell = self.cell
        own = cell.eta_ratio, cell.relative, cell.delta, self.pooled
        return cell.subject.identity(with_chains=True), own

    def run(self, store: Store) -> dict[str, Any]:
        cell, reference = self.cell, self.reference.result(store)
        candidates = list(step_sizes(cell, reference.norm, reference.curvature))
        if self.pilot and (plan := self.pilot.plan(store)).status is Status.OK:
            candidates = [StepSize(plan.step_size, plan.step_rule)]
        arms = [Arm(cell, "ula", None, None), Arm(cell, "ep", None, None)]
        arms += [Arm(cell, "pooled", None, None, n_chains) for n_chains in self.pooled]
        measurement = store.arrays(self.measurement) if self.measurement else None
        return solve(cell, arms, candidates, reference, measurement).to_arrays()

    def answer(self, store: Store) -> Answer:
        return Answer.from_arrays(store.arrays(self))

    def forecast(self) -> Forecast:
        per_arm = _SOLVING_SECONDS[0] + _SOLVING_SECONDS[1] * self.cell.subject.d
        factor = _RESAMPLING_FACTOR if self.measurement else 1
        seconds = (2 + len(self.pooled)) * per_arm * factor
        memory = _SOLVING_BYTES[0] + _SOLVING_BYTES[1] * self.cell.subject.d**2
        if self.measurement:
            memory = max(memory, self.measurement.forecast().memory)
        return Forecast(0 if self.unlikely else seconds, memory, budget_seconds=seconds)
