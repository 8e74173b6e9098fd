"""What a job will cost, guessed from the study file alone by treating the target as Gaussian.

Guesses set the number of shards, the declared resources and `ulastudy check`, never a grid.
Times are for one core of the machine in docs/performance.md.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from ulastudy.sampling.batches import SUMS_MEMORY, sums_memory
from ulastudy.study.cells import AUTO_BURN_INS, AUTO_SIZES, Arm, Cell, Shard, replicate_bytes
from ulastudy.study.jobs import Job, Subject
from ulastudy.study.tail_cells import RidgeRun, TailCell, TailShard
from ulastudy.targets import Gaussian, Huber, Logcosh, Skewed
from ulastudy.targets.base import Offset
from ulastudy.targets.gaussian import GaussianTarget
from ulastudy.targets.reference import laplace_covariance

START_UP = 0.4  # seconds for a job to load Python and this package
_INTERPRETER = 250e6  # bytes
_STEP_OVERHEAD = 2e-6  # seconds of Python per step, however narrow the batch


class Forecast(NamedTuple):
    seconds: float
    memory: float = _INTERPRETER
    disk: float = 0
    work: float = 0  # coordinate-steps
    gradients: float = 0


@cache
def _product_variance(family: Logcosh | Skewed) -> float:
    return family.build(1).known_reference().norm


def spread(subject: Subject) -> tuple[float, float]:
    """The top variance of π, and the number of directions of about that variance."""
    family = subject.family
    if isinstance(family, Logcosh | Skewed):
        return _product_variance(family), subject.d
    if isinstance(family, Huber):
        return (subject.d + 1) / family.slope**2 + 1 / family.slope, subject.d
    if isinstance(subject.target, GaussianTarget):
        variances = 1 / subject.target.precisions
    elif family.fixed_dimension:
        variances = np.linalg.eigvalsh(laplace_covariance(subject.target))
    else:
        return 1 / subject.target.alpha, subject.d
    return float(variances.max()), float(variances.sum() / variances.max())


def _step_seconds(subject: Subject) -> float:
    """Per coordinate, in a wide batch."""
    return 1e-9 * (0.7 * subject.target.gradient_cost + 0.5 * bool(subject.family.sigma))


class _Scales(NamedTuple):
    relaxation: float  # steps
    plateau: float  # steps
    draws: float  # independent ones that reach ε


def _scales(cell: Cell) -> _Scales:
    return _scales_by_key(cell, cell.key)


@cache
def _scales_by_key(cell: Cell, key: str) -> _Scales:
    """The key tells equal settings apart once a target's file has been edited."""
    subject, (variance, directions) = cell.subject, spread(cell.subject)
    target, start = subject.target, subject.family.start
    epsilon = (cell.epsilon or 0.1 * variance) * (variance if cell.relative else 1)
    curvature = (
        target.beta if target.beta * variance < 1e3 else max(1e3 / variance, target.beta / 10)
    )
    step_size = cell.step_size or min((cell.eta_ratio or 0) * epsilon, 0.9 / curvature)
    excess = variance + (subject.d / target.alpha if start == "spiked" else 0)
    if isinstance(start, Offset):
        excess += float(np.sum(np.square(start.offset)))
    decay = max(1, math.log(100 * excess / epsilon)) / (
        2 if isinstance(subject.family, Gaussian) else 1.7
    )
    width = 2 * math.sqrt(directions) + math.sqrt(-math.log(cell.delta)) - 1.4
    room = max(epsilon - step_size / 2, epsilon / 4)
    relaxation = max(1, variance / step_size)
    return _Scales(relaxation, decay * relaxation, (width * variance / room) ** 2 + 4)


def whole_arm(arm: Arm) -> Forecast:
    cell, d, scales = arm.cell, arm.cell.subject.d, _scales(arm.cell)
    burn_in = arm.burn_ins[-1] if arm.burn_ins else 1.35 * scales.plateau
    points = len(arm.burn_ins or range(4 if arm.estimator == "ula" else 30))
    memory = min(SUMS_MEMORY, cell.replicates * sums_memory(d, points)) + sums_memory(d, points)
    points *= len(arm.sizes or range(16))
    if arm.estimator == "ep":
        chains = arm.sizes[-1] if arm.sizes else 2.5 * scales.draws
        steps, each = 0.0, 0 if cell.wishart else chains * (burn_in + 1)
        pace = _step_seconds(cell.subject)
    else:
        length = 1.8 * scales.draws * scales.relaxation / arm.n_chains
        steps = burn_in + (arm.sizes[-1] if arm.sizes else length)
        each, pace = steps * arm.n_chains, _step_seconds(cell.subject) + 1e-9 * (0.5 + d / 70)
    gradients, stored = each * cell.replicates, 4 * points * cell.replicates
    spectra = 1e-6 * points * cell.replicates * (0.3 + 0.028 * d**2 + 3e-5 * d**3)
    seconds = gradients * d * pace + steps * _STEP_OVERHEAD + spectra
    kept = 48 * min(256 * d**2, 2**18) * (d <= 64)
    return Forecast(seconds, memory + 2 * stored, 1.8 * stored + kept, gradients * d, gradients)


def budget_used(cell: Cell) -> float:
    """The fraction of the cell's budget that its `auto` axes will want."""
    arms = (Arm(cell, estimator, None, None) for estimator in cell.auto_sizes)
    return sum(whole_arm(arm).work for arm in arms) / cell.budget


def seconds_at_budget(cell: Cell) -> float:
    return cell.budget * (_step_seconds(cell.subject) + 1e-9 * (0.5 + cell.subject.d / 70))


def analysis_memory(jobs: Iterable[Job]) -> float:
    """For merging and resampling the largest cell, and for the cube of all cells' quantiles."""
    arms = {job.arm for job in jobs if isinstance(job, Shard)}
    points = [
        len(arm.burn_ins or range(AUTO_BURN_INS)) * len(arm.sizes or range(AUTO_SIZES))
        for arm in arms
    ]
    cell = [
        replicate_bytes(p) * arm.cell.replicates + 3e4 * p
        for p, arm in zip(points, arms, strict=True)
    ]
    targets, dimensions = ({getattr(a.cell.subject, key) for a in arms} for key in ("name", "d"))
    etas = {(arm.cell.step_size, arm.cell.epsilon if arm.cell.eta_ratio else 0) for arm in arms}
    cube = 64 * len(targets) * len(dimensions) * len(etas) * max([1e4, *points])
    return 2 * _INTERPRETER + max(cell, default=0) + cube


def whole_tail_cell(cell: TailCell) -> Forecast:
    d, variance = cell.subject.d, spread(cell.subject)[0]
    settling = (12 if cell.subject.target.alpha else 10 + 20 / d) * variance / cell.step_size + 20
    gradients = (cell.chains + 6000) * max(
        cell.steps[-1], min(settling, cell.budget / cell.chains / d)
    )
    stored = 1e5 * (2 * len(cell.steps) + 2)
    memory = _INTERPRETER + 10 * stored + 5e4 * d
    return Forecast(
        gradients * d * _step_seconds(cell.subject), memory, stored, gradients * d, gradients
    )


def forecast(job: Job) -> Forecast:
    """The cost of one job. Shards of a cell that looks over budget cost next to nothing."""
    if isinstance(job, Shard):
        arm, whole = job.arm, whole_arm(job.arm)
        part = 0 if arm.sizes is None and budget_used(arm.cell) > 1 else 1 / arm.n_shards
        return _part_of(whole._replace(memory=whole.memory + _INTERPRETER), part)
    if isinstance(job, TailShard):
        return _part_of(whole_tail_cell(job.cell), 1 / job.cell.n_shards)
    if isinstance(job, RidgeRun):
        steps = job.chains * 12 / job.step_size
        return Forecast(START_UP + 2.5e-8 * steps, disk=2e5, work=2 * steps, gradients=steps)
    if isinstance(job, Cell):
        arms = [whole_arm(Arm(job, estimator, None, None)) for estimator in job.auto_sizes]
        probe = 5e4 * _scales(job).relaxation * job.subject.d * _step_seconds(job.subject)
        sizing = 0.06 * sum(arm.seconds for arm in arms) / max(1, budget_used(job)) ** 2
        seconds = START_UP + sizing + (0 if job.wishart else min(probe, 1e-9 * job.budget))
        return Forecast(seconds, _INTERPRETER + 3000 * job.subject.d**2 + 1e8, disk=1e4)
    assert isinstance(job, Subject)
    sampled = job.family.fixed_dimension and not isinstance(job.family, Gaussian)
    seconds = 2e-9 * job.d**2 * job.target.gradient_cost / job.family.tolerance**2 / 10 * sampled
    return Forecast(START_UP + min(seconds, 600), _INTERPRETER + 2000 * job.d**2, 16 * job.d**2)


def longest_seconds(job: Job) -> float:
    """A time limit for schedulers. The guess may be wrong, but no plan exceeds its budget."""
    planned = 0.0
    if isinstance(job, Shard) and job.arm.sizes is None:
        planned = seconds_at_budget(job.arm.cell) / job.arm.n_shards
    elif isinstance(job, Cell):
        planned = seconds_at_budget(job)
    return 300 + max(10 * forecast(job).seconds, 3 * planned)


def _part_of(whole: Forecast, part: float) -> Forecast:
    seconds, memory, *amounts = whole
    return Forecast(START_UP + part * seconds, memory, *(part * amount for amount in amounts))
