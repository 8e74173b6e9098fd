"""The pilot: a cheap run, on its own stream, that chooses a cell's step size and `auto` axes."""

import math
from collections.abc import Iterator

import numpy as np

from ulastudy.common.arrays import Array, leading_directions, operator_norm
from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.common.progress import progress_bar
from ulastudy.common.status import Status, obstacle
from ulastudy.complexity import ladders
from ulastudy.complexity.cell import Cell, Estimator, gradients
from ulastudy.complexity.plan import Plan
from ulastudy.sampling import coupling
from ulastudy.sampling.blocks import Grid, Scheme, estimates
from ulastudy.targets.base import Offset, Reference

_CAP = 0.9  # of 1/β
_HALVINGS = 12
_PILOT_FAILURES = 2  # replicates expected beyond the 1 − δ quantile, so that the pilot sees it
_PROBE_PASSES = 20  # the coupled probes take this many times their horizon
_IDLE_PROBE = 2e9  # coordinate-steps, for an explicit m axis too short to reach any plateau
_LARGEST_SIZE = 2**62  # still an int64; no budget limits draws from the exact Wishart law


class _OverBudgetError(Exception):
    pass


def make_plan(cell: Cell, reference: Reference) -> Plan:
    """Halve an `auto` η until its discretisation bias is at most ε/2, then size the axes."""
    epsilon = cell.epsilon and cell.epsilon * (reference.norm if cell.relative else 1)
    for plan in _candidates(cell, reference, epsilon or math.nan):
        planner = _Planner(cell, reference, plan)
        try:
            if epsilon:
                plan.status = obstacle(epsilon, reference.norm, reference.error, bias=0)
            if plan.status is Status.OK:
                planner.measure_biases()
            if epsilon and plan.status is Status.OK:
                if cell.eta_ratio and plan.bias > epsilon / 2:
                    plan.status = Status.BIAS
                    continue
                plan.status = obstacle(epsilon, reference.norm, reference.error, plan.bias)
            if epsilon and plan.status is Status.OK:
                planner.size_axes(epsilon)
            plan.work = planner.needed
        except _OverBudgetError:
            plan.status = Status.OVER_BUDGET
        except DivergenceError:
            plan.status, plan.work = Status.DIVERGED, planner.needed
            continue
        break
    return plan


def _candidates(cell: Cell, reference: Reference, epsilon: float) -> Iterator[Plan]:
    if cell.step_size:
        yield Plan(cell.step_size, "listed")
        return
    beta = cell.subject.target.beta
    cap = _CAP / (reference.curvature if beta > 10 * reference.curvature else beta)
    wanted = (cell.eta_ratio or math.nan) * epsilon
    # Rounded, so that cells whose references differ in the last digit share a coordinate.
    step_size = float(f"{min(wanted, cap):.10g}")
    rule = "capped" if cap < wanted else "proportional"
    yield Plan(step_size, rule)
    for halvings in range(1, _HALVINGS):
        yield Plan(step_size / 2**halvings, f"{rule}/{2**halvings}")


class _Planner:
    """Fills in one plan."""

    def __init__(self, cell: Cell, reference: Reference, plan: Plan) -> None:
        subject = cell.subject
        self.cell, self.reference, self.plan = cell, reference, plan
        self.dynamics = cell.dynamics(reference, plan.step_size)
        self.stream = cell.stream("pilot", plan.step_size)
        usual = min(512, max(24, cell.replicates // 4))
        self.replicates = max(usual, math.ceil(_PILOT_FAILURES / cell.delta))
        self.bias: Array = np.zeros((subject.d, subject.d))
        self.needed = 0.0

    def _require(self, work: float) -> None:
        self.needed = max(self.needed, work)
        if work > self.cell.budget:
            raise _OverBudgetError

    def measure_biases(self) -> None:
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

    def size_axes(self, epsilon: float) -> None:
        cell, start_up = self.cell, self.plan.start_up
        assert start_up is not None
        room = epsilon - self.plan.bias
        single, parallel = start_up.plateau(room, with_mean=True), start_up.plateau(room)
        cold = isinstance(cell.subject.family.start, Offset)
        burn_ins = {
            "ula": ladders.coarse_burn_in_axis(single, cold),
            "ep": ladders.fine_burn_in_axis(parallel),
            "pooled": ladders.fine_burn_in_axis(single),
        }
        # Four standard errors of the pilot's and the cell's own crossings, on a log scale.
        spread = 1.8 / leading_directions(self.reference.covariance) ** 0.45
        doubt = math.exp(4 * spread * math.hypot(self.replicates**-0.5, cell.replicates**-0.5))
        sizes, work = {}, 0.0
        for estimator in cell.auto_sizes:
            longest = (
                burn_ins[estimator][-1] if cell.longest_burn_in is None else cell.longest_burn_in
            )
            crossing = self._crossing(
                estimator, single if estimator == "ula" else parallel, epsilon
            )
            # Short burn-ins need more chains than the plateau does, and may be the cheapest.
            above = 1.25 if estimator == "ula" else 4 if cell.wishart or parallel < 32 else 1.7
            sizes[str(estimator)] = ladders.size_axis(crossing, 1.25 * doubt, above * doubt)
            work += self._work(estimator, longest, sizes[estimator][-1])
            self._require(work)
        self.plan.burn_ins, self.plan.sizes = burn_ins, sizes

    def _work(self, estimator: Estimator, burn_in: int, size: float) -> float:
        if estimator == "ep" and self.cell.wishart:
            return 0
        return float(
            gradients(estimator, burn_in, size) * self.cell.replicates * self.cell.subject.d
        )

    def _crossing(self, estimator: Estimator, burn_in: int, epsilon: float) -> float:
        """The size at which the error reaches ε, from runs an eighth as long.

        Fluctuations shrink like size^(−1/2) only once they are small beside ‖Cov‖, so for a large
        ε the runs go all the way.
        """
        scheme: Scheme = "wishart" if self.dynamics.exact_law else "ep"
        size = 8 * self.cell.subject.d + 16
        if estimator == "ula":
            scheme, size = "ula", math.ceil(size * self.dynamics.variance / self.plan.step_size)
        share = np.clip((3 * epsilon / self.reference.norm) ** 2, 1 / 8, 1)
        while size <= _LARGEST_SIZE:
            self._require(self._work(estimator, burn_in, size) / 4)
            stream, grid = self.stream.child(estimator, size), Grid(scheme, [burn_in], [size])
            label = f"{self.cell.label}, pilot of {estimator} at {size}"
            with progress_bar(label, grid.gradients * self.replicates) as progress:
                blocks = grid.blocks(self.cell.subject.d, self.replicates)
                found = estimates(self.dynamics, stream, grid, blocks, progress)
                covariances = np.concatenate([each.covariance for _, each in found])
            errors = covariances - self.reference.covariance
            if not np.isfinite(errors).all():
                raise DivergenceError(f"an estimate overflowed at step size {self.plan.step_size}")
            crossing = size / self._shrinkage(errors - self.bias, epsilon) ** 2
            self._require(self._work(estimator, burn_in, crossing) / 2)
            if size >= 0.7 * share * crossing:
                return crossing
            size = math.ceil(min(share * crossing, 64 * size))
        raise InputError(
            f"{self.cell.label}: the pilot of {estimator} makes no progress, since its error does "
            f"not fall to epsilon by a size of {_LARGEST_SIZE:.2g}; raise epsilon, or list n and N"
        )

    def _shrinkage(self, fluctuations: Array, epsilon: float) -> float:
        """The factor on the fluctuations at which the error's quantile is ε, by bisection."""
        level = 1 - self.cell.delta
        typical = float(np.quantile(operator_norm(fluctuations), level))
        low, high = (epsilon - self.plan.bias) / typical, (epsilon + self.plan.bias) / typical
        for _ in range(7):
            middle = math.sqrt(low * high)
            error = np.quantile(operator_norm(self.bias + middle * fluctuations), level)
            low, high = (middle, high) if error <= epsilon else (low, middle)
        return middle
