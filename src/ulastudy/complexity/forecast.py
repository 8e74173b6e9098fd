"""What a cell will cost, guessed from the study file alone by treating the target as Gaussian."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.replicates import AUTO_BURN_INS, AUTO_SIZES, replicate_bytes
from ulastudy.sampling.blocks import SUMS_MEMORY, Grid, sums_memory
from ulastudy.sampling.cost import Forecast, Share, shares, step_seconds
from ulastudy.targets.base import Offset

_STEP_OVERHEAD = 2e-6  # seconds of Python per step, however narrow the batch
_XARRAY_BYTES = 250e6  # with pandas and SciPy


class _Scales(NamedTuple):
    relaxation: float  # steps
    plateau: float  # steps
    draws: float  # independent ones that reach ε


def _scales(cell: Cell) -> _Scales:
    subject, (variance, directions) = cell.subject, cell.subject.target.spread
    target, start = subject.target, subject.family.start
    epsilon = (cell.epsilon or 0.1 * variance) * (variance if cell.relative else 1)
    curvature = (
        target.beta if target.beta * variance < 1e3 else max(1e3 / variance, target.beta / 10)
    )
    step_size = cell.step_size or min((cell.eta_ratio or 0) * epsilon, 0.9 / curvature)
    excess = variance + (subject.d / target.alpha if start == "spiked" else 0)
    if isinstance(start, Offset):
        excess += float(np.sum(np.square(start.offset)))
    decay = max(1, math.log(100 * excess / epsilon)) / (1.7 if target.precisions is None else 2)
    width = 2 * math.sqrt(directions) + math.sqrt(-math.log(cell.delta)) - 1.4
    room = max(epsilon - step_size / 2, epsilon / 4)
    relaxation = max(1, variance / step_size)
    return _Scales(relaxation, decay * relaxation, (width * variance / room) ** 2 + 4)


def _expected_grid(arm: Arm) -> Grid:
    """With the number and the largest of the values that the pilot will choose."""
    scales, single = _scales(arm.cell), arm.estimator != "ep"
    burn_ins = [math.ceil(1.35 * scales.plateau)] * (4 if arm.estimator == "ula" else 30)
    size = 1.8 * scales.draws * scales.relaxation / arm.n_chains if single else 2.5 * scales.draws
    sizes = [math.ceil(size)] * 16
    return Grid(arm.scheme, arm.burn_ins or burn_ins, arm.sizes or sizes, arm.n_chains)


def whole_arm(arm: Arm) -> Forecast:
    cell, d, grid = arm.cell, arm.cell.subject.d, _expected_grid(arm)
    sums, points = sums_memory(d, len(grid.burn_ins)), len(grid.burn_ins) * len(grid.sizes)
    memory = min(SUMS_MEMORY, cell.replicates * sums) + sums
    gradients, stored = float(grid.gradients * cell.replicates), 4 * points * cell.replicates
    if arm.estimator == "ep":
        seconds = gradients * d * step_seconds(cell.subject)
    else:
        steps = grid.gradients / arm.n_chains
        seconds = gradients * d * _kept_step_seconds(cell) + steps * _STEP_OVERHEAD
    seconds += 1e-6 * points * cell.replicates * (0.3 + 0.028 * d**2 + 3e-5 * d**3)
    kept = 48 * min(256 * d**2, 2**18) * (d <= 64)
    return Forecast(seconds, memory + 2 * stored, 1.8 * stored + kept, gradients * d, gradients)


def budget_used(cell: Cell) -> float:
    """The fraction of the cell's budget that its `auto` axes will want."""
    arms = (Arm(cell, estimator, None, None) for estimator in cell.auto_sizes)
    return sum(whole_arm(arm).work for arm in arms) / cell.budget


def _kept_step_seconds(cell: Cell) -> float:
    """Per coordinate, with the sums that one chain adds every iterate to."""
    return step_seconds(cell.subject) + 1e-9 * (0.5 + cell.subject.d / 70)


def seconds_at_budget(cell: Cell) -> float:
    return cell.budget * _kept_step_seconds(cell)


def pilot_forecast(cell: Cell) -> Forecast:
    arms = [whole_arm(Arm(cell, estimator, None, None)) for estimator in cell.auto_sizes]
    probe = 5e4 * _scales(cell).relaxation * cell.subject.d * step_seconds(cell.subject)
    sizing = 0.06 * sum(arm.seconds for arm in arms) / max(1, budget_used(cell)) ** 2
    seconds = sizing + (0 if cell.wishart else min(probe, 1e-9 * cell.budget))
    memory = 3000 * cell.subject.d**2 + 1e8
    return Forecast(seconds, memory, disk=1e4, budget_seconds=seconds_at_budget(cell))


def arm_forecast(arm: Arm) -> Forecast:
    """An `auto` axis of a cell that looks over budget costs next to nothing."""
    if arm.sizes:
        return whole_arm(arm)
    expected = whole_arm(arm).part(0 if budget_used(arm.cell) > 1 else 1)
    return expected._replace(budget_seconds=seconds_at_budget(arm.cell))


def arm_shares(arm: Arm) -> list[Share]:
    seconds, used = whole_arm(arm).seconds, 0 if arm.sizes else budget_used(arm.cell)
    if used > 4:  # all but certain to be censored
        return [Share(0, 1)]
    size = _expected_grid(arm).block_size(arm.cell.subject.d, arm.cell.replicates)
    return shares(seconds / max(1, used), math.ceil(arm.cell.replicates / size))


def analysis_memory(arms: Collection[Arm]) -> float:
    """For merging and resampling the largest cell, and for the cube of all cells' quantiles."""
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
    return _XARRAY_BYTES + max(cell, default=0) + cube
