"""What simulating a cell will cost, on the grids that the limit law expects."""

import math
from collections.abc import Collection
from itertools import pairwise

from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.expectation import Expectation
from ulastudy.complexity.replicates import AUTO_BURN_INS, AUTO_SIZES, replicate_bytes
from ulastudy.sampling.blocks import SUMS_MEMORY, sums_memory
from ulastudy.sampling.cost import Forecast, Share, shares, step_seconds
from ulastudy.sampling.segments import best_cut, steps_in_sequence, warm_up_steps

# Measured times, in seconds.
_STEP_OVERHEAD = 3e-6  # of Python per step, however narrow the block
_SUMMING = 0.4e-9, 0.8e-11  # per coordinate of a kept iterate: a + b·d
_EIGENVALUES = 1e-7, 5e-9, 5e-11  # per estimate, with forming it: a + b·d² + c·d³
_PROBE_STEPS = 5e4  # that the pilot's coupled chains take in all, per step of a relaxation time
_TRIAL_WORK = 0.06  # of the cell's own: a quarter of the replicates, for a quarter of the length
# Measured sizes, in bytes.
_KEPT_BYTES = 48  # per kept entry of a covariance: float32, at 12 grid points
_STORED_COPIES = 2  # of the errors: in work/ and in cells/
_PILOT_BYTES = 1e8, 3000  # a + b·d²
_XARRAY_BYTES = 100e6  # with pandas and SciPy
_RESAMPLED_POINT_BYTES = 3e4  # a grid point's quantile in every resample, with its temporaries
_SUMMARY_BYTES = 4e4, 16  # per arm: a for its resampled costs, and b per point for its quantiles
_PLANE_BYTES = 500  # per (target, d, η) of errors.nc, for its status and method as text


def _summing_seconds(cell: Cell) -> float:
    return _SUMMING[0] + _SUMMING[1] * cell.subject.d


def _overhead(arm: Arm, expected: Expectation) -> float:
    """Python's own time, for the steps of long chains that run in sequence."""
    cell, grid = arm.cell, expected.grid(arm)
    target, block = cell.subject.target, grid.block_size(cell.subject.d, cell.replicates)
    warm_up = warm_up_steps(target, float(expected.variances.max()), expected.step_size)
    stretches = [grid.burn_ins[-1], *(b - a for a, b in pairwise([0, *grid.sizes]))]
    steps = 0.0
    for stretch in stretches:
        segments = best_cut(target, block * arm.n_chains, stretch, warm_up)
        steps += steps_in_sequence(stretch, segments, warm_up)
    return float(steps * math.ceil(cell.replicates / block) * _STEP_OVERHEAD)


def seconds_at_budget(cell: Cell) -> float:
    return cell.budget * (step_seconds(cell.subject) + _summing_seconds(cell))


def arm_forecast(arm: Arm, expected: Expectation) -> Forecast:
    cell, d, grid = arm.cell, arm.cell.subject.d, expected.grid(arm)
    gradients = float(grid.gradients * cell.replicates)
    stepping = gradients * d * step_seconds(cell.subject)
    if arm.estimator == "ep":
        # Only the iterates at the listed burn-ins are summed, and none that are drawn.
        kept = len(grid.burn_ins) * grid.sizes[-1] * cell.replicates if gradients else 0
        seconds = stepping + kept * d * _summing_seconds(cell)
    else:
        seconds = stepping + gradients * d * _summing_seconds(cell) + _overhead(arm, expected)
    estimates = len(grid.burn_ins) * len(grid.sizes) * cell.replicates
    seconds += estimates * (_EIGENVALUES[0] + _EIGENVALUES[1] * d**2 + _EIGENVALUES[2] * d**3)
    sums, errors = sums_memory(d, len(grid.burn_ins)), 4 * estimates
    memory = min(SUMS_MEMORY, cell.replicates * sums) + sums + 2 * errors
    disk = _STORED_COPIES * errors + _KEPT_BYTES * cell.kept_replicates * d**2
    whole = Forecast(seconds, memory, disk, gradients * d, gradients, stepping=stepping)
    if arm.sizes:
        return whole
    # An `auto` axis of a cell that is over budget costs next to nothing.
    within = whole.part(0 if expected.budget_used > 1 else 1)
    return within._replace(budget_seconds=seconds_at_budget(cell))


def arm_shares(arm: Arm, expected: Expectation) -> list[Share]:
    size = expected.grid(arm).block_size(arm.cell.subject.d, arm.cell.replicates)
    return shares(arm_forecast(arm, expected).seconds, math.ceil(arm.cell.replicates / size))


def pilot_forecast(expected: Expectation) -> Forecast:
    cell, d = expected.cell, expected.cell.subject.d
    arms = [arm_forecast(Arm(cell, each, None, None), expected) for each in cell.auto_sizes]
    probing = 0.0
    if not cell.wishart:
        relaxation = max(1, float(expected.variances.max()) / expected.step_size)
        probing = min(_PROBE_STEPS * relaxation * d, cell.budget) * step_seconds(cell.subject)
    seconds = probing + _TRIAL_WORK * sum(arm.seconds for arm in arms)
    stepping = probing + _TRIAL_WORK * sum(arm.stepping for arm in arms)
    memory = _PILOT_BYTES[0] + _PILOT_BYTES[1] * d**2
    return Forecast(seconds, memory, budget_seconds=seconds_at_budget(cell), stepping=stepping)


def analysis_memory(arms: Collection[Arm]) -> float:
    """For merging and resampling the largest cell, and for what is kept of every cell."""
    largest_cell = kept = 0.0
    for arm in arms:
        burn_ins = len(arm.burn_ins) if arm.burn_ins else AUTO_BURN_INS
        points = burn_ins * (len(arm.sizes) if arm.sizes else AUTO_SIZES)
        own = replicate_bytes(points) * arm.cell.replicates + _RESAMPLED_POINT_BYTES * points
        largest_cell = max(largest_cell, own)
        kept += _SUMMARY_BYTES[0] + _SUMMARY_BYTES[1] * points
    cells = {arm.cell.label: arm.cell for arm in arms}.values()
    targets, dimensions = {c.subject.name for c in cells}, {c.subject.d for c in cells}
    planes = len(targets) * len(dimensions) * len(cells)  # if each cell has its own step size
    return _XARRAY_BYTES + largest_cell + kept + _PLANE_BYTES * planes
