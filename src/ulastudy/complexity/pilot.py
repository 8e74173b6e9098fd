"""The pilot: a cheap run, on its own stream, that chooses a cell's step size and `auto` axes."""

import math

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.common.progress import progress_bar
from ulastudy.common.status import Status, obstacle
from ulastudy.complexity import ladders
from ulastudy.complexity.cell import Cell, Estimator, gradients
from ulastudy.complexity.expectation import expect_at
from ulastudy.complexity.limit.law import law_holds
from ulastudy.complexity.plan import Plan
from ulastudy.complexity.step_sizes import is_too_large, step_sizes
from ulastudy.sampling import coupling
from ulastudy.sampling.blocks import Grid, Scheme, estimates
from ulastudy.sampling.eigenvalues import operator_norms
from ulastudy.targets.base import Reference

# A cell that the limit law expects to want this many budgets is refused without running a chain.
CLEARLY_OVER_BUDGET = 1.5
_PROBE_PASSES = 20  # the coupled probes take this many times their horizon
_IDLE_PROBE = 2e9  # coordinate-steps, for an explicit m axis too short to reach any plateau
_LARGEST_SIZE = 2**62  # still an int64; no budget limits draws from the exact Wishart law
# A trial run is at least this share of the crossing. Fluctuations shrink like size^(−1/2) only
# once they are below a third of ‖Cov‖, so at a larger ε it is longer, up to the crossing itself.
_TRIAL_SHARE, _LINEAR_ERROR = 1 / 8, 1 / 3
_LONG_ENOUGH = 0.7  # of the wanted length: a second trial would hardly be better
_LARGEST_GROWTH = 64  # from one trial to the next, in case the first was misled
_BISECTIONS = 7  # which find a factor between 1 and 3 to 1%


class _OverBudgetError(Exception):
    pass


def make_plan(cell: Cell, reference: Reference) -> Plan:
    for step_size in step_sizes(cell, reference.norm, reference.curvature):
        planner = _Planner(cell, reference, Plan(*step_size))
        plan = planner.plan
        try:
            plan.status = planner.fill_in()
            plan.work = planner.needed
        except _OverBudgetError:
            plan.status = Status.OVER_BUDGET
        except DivergenceError:
            plan.status, plan.work = Status.DIVERGED, planner.needed
        if plan.status not in {Status.BIAS, Status.DIVERGED}:
            break
    return plan


class _Planner:
    """Fills in one plan."""

    def __init__(self, cell: Cell, reference: Reference, plan: Plan) -> None:
        self.cell, self.reference, self.plan = cell, reference, plan
        self.epsilon = cell.absolute_epsilon(reference.norm)
        self.dynamics = cell.dynamics(reference, plan.step_size)
        self.stream = cell.stream("pilot", plan.step_size)
        self.expected = expect_at(cell, plan.step_size, np.linalg.eigvalsh(reference.covariance))
        self.bias: Array = np.zeros_like(reference.covariance)
        self.needed = 0.0  # the least budget that gives this plan

    def fill_in(self) -> Status:
        if not self.cell.epsilon:
            self._measure_biases()
            return Status.OK
        if (status := self._obstacle(bias=0)) is not Status.OK:
            return status
        self._require(self.expected.budget_used * self.cell.budget / CLEARLY_OVER_BUDGET)
        self._measure_biases()
        if is_too_large(self.cell, self.plan.bias, self.epsilon):
            return Status.BIAS
        if (status := self._obstacle(self.plan.bias)) is Status.OK:
            self._size_axes()
        return status

    def _obstacle(self, bias: float) -> Status:
        return obstacle(self.epsilon, self.reference.norm, self.reference.error, bias)

    def _require(self, work: float) -> None:
        self.needed = max(self.needed, work)
        if work > self.cell.budget:
            raise _OverBudgetError

    def _measure_biases(self) -> None:
        cell, plan, dynamics = self.cell, self.plan, self.dynamics
        if law := dynamics.exact_law:
            plan.start_up, plan.bias_error = coupling.exact_start_up(dynamics), 0.0
            self.bias = np.diag(law.stationary_variance) - self.reference.covariance
        else:
            per_step = _PROBE_PASSES * coupling.probe_width(cell.subject.d) * cell.subject.d
            idle = (cell.longest_burn_in or math.inf) * plan.step_size < dynamics.variance
            allowed = min(cell.budget, _IDLE_PROBE) if idle else cell.budget
            found = coupling.coupled_start_up(dynamics, self.stream, allowed / per_step)
            if found is None:
                raise _OverBudgetError
            plan.start_up, stationary = found
            horizon = plan.start_up.steps[-1]
            self._require(horizon * per_step)
            self.bias, plan.bias_error = coupling.discretisation_bias(
                dynamics, stationary, self.stream, relaxation=max(2, horizon // 2)
            )
        plan.bias = float(operator_norm(self.bias))
        if cell.kept_replicates:
            plan.bias_matrix = self.bias.tolist()

    def _size_axes(self) -> None:
        cell, start_up = self.cell, self.plan.start_up
        assert start_up is not None
        room = self.epsilon - self.plan.bias
        single, parallel = start_up.plateau(room, with_mean=True), start_up.plateau(room)
        burn_ins, variances = ladders.burn_in_axes(cell, single, parallel), self.expected.variances
        sizes, work = {}, 0.0
        for estimator in cell.auto_sizes:
            crossing = self._crossing(estimator, single if estimator == "ula" else parallel)
            axis = ladders.sizes_around(cell, estimator, crossing, parallel, variances)
            typed = cell.longest_burn_in
            work += self._work(
                estimator, burn_ins[estimator][-1] if typed is None else typed, axis[-1]
            )
            self._require(work)
            sizes[str(estimator)] = axis
        self.plan.burn_ins, self.plan.sizes = burn_ins, sizes

    def _work(self, estimator: Estimator, burn_in: int, size: float) -> float:
        if estimator == "ep" and self.cell.wishart:
            return 0
        return float(
            gradients(estimator, burn_in, size) * self.cell.replicates * self.cell.subject.d
        )

    def _crossing(self, estimator: Estimator, burn_in: int) -> float:
        """The size at which the error reaches ε: by the limit law, corrected by a trial run."""
        crossing = self.expected.size(estimator)
        if self.dynamics.exact_law and law_holds(self.epsilon, self.reference.norm):
            return crossing
        linear = _LINEAR_ERROR * self.reference.norm
        share = float(np.clip((self.epsilon / linear) ** 2, _TRIAL_SHARE, 1))
        size = max(2, math.ceil(share * crossing))
        while size <= _LARGEST_SIZE:
            self._require(self._work(estimator, burn_in, size) / ladders.PILOT_SHARE)
            crossing = size / self._shrinkage(self._trial(estimator, burn_in, size)) ** 2
            self._require(self._work(estimator, burn_in, crossing) / CLEARLY_OVER_BUDGET)
            if size >= _LONG_ENOUGH * share * crossing:
                return crossing
            size = math.ceil(min(share * crossing, _LARGEST_GROWTH * size))
        raise InputError(
            f"{self.cell.label}: the pilot of {estimator} makes no progress, since its error does "
            f"not fall to epsilon by a size of {_LARGEST_SIZE:.2g}; raise epsilon, or list n and N"
        )

    def _trial(self, estimator: Estimator, burn_in: int, size: int) -> Array:
        """Each replicate's estimate, less Cov π_η."""
        parallel: Scheme = "wishart" if self.dynamics.exact_law else "ep"
        grid = Grid("ula" if estimator == "ula" else parallel, [burn_in], [size])
        replicates, stream = ladders.pilot_replicates(self.cell), self.stream.child(estimator, size)
        label = f"{self.cell.label}, pilot of {estimator} at {size}"
        with progress_bar(label, grid.gradients * replicates) as progress:
            blocks = grid.blocks(self.cell.subject.d, replicates)
            found = estimates(self.dynamics, stream, grid, blocks, progress)
            covariances = np.concatenate([each.covariance for _, each in found])
        if not np.isfinite(covariances).all():
            raise DivergenceError(f"an estimate overflowed at step size {self.plan.step_size}")
        return np.asarray(covariances - self.reference.covariance - self.bias)

    def _shrinkage(self, fluctuations: Array) -> float:
        """The factor on the fluctuations at which the error's quantile is ε, by bisection."""
        level, epsilon = 1 - self.cell.delta, self.epsilon
        typical = float(np.quantile(operator_norms(fluctuations), level))
        low, high = (epsilon - self.plan.bias) / typical, (epsilon + self.plan.bias) / typical
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low * high)
            error = np.quantile(operator_norms(self.bias + middle * fluctuations), level)
            low, high = (middle, high) if error <= epsilon else (low, middle)
        return middle
