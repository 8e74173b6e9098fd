"""What simulating a cell will cost, on the grids that the limit law expects."""

import math
from collections.abc import Collection

from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.expectation import Expectation
from ulastudy.complexity.replicates import AUTO_BURN_INS, AUTO_SIZES, replicate_bytes
from ulastudy.sampling.blocks import SUMS_MEMORY, sums_memory
from ulastudy.sampling.cost import Forecast, Share, shares, step_seconds

# Measured times, in seconds.
_STEP_OVERHEAD = 2e-6  # of Python per step, however narrow the block
_SUMMING = 0.5e-9, 1.4e-11  # per coordinate of a kept iterate: a + b·d
_EIGENVALUES = 3e-7, 2.8e-8, 3e-11  # per estimate: a + b·d² + c·d³
_PROBE_STEPS = 5e4  # that the pilot's coupled chains take in all, per step of a relaxation time
_TRIAL_WORK = 0.06  # of the cell's own: a quarter of the replicates, for a quarter of the length
# Measured sizes, in bytes.
_KEPT_BYTES = 48  # per kept entry of a covariance: float32, at 12 grid points
_STORED_COPIES = 1.8  # of the errors: in work/, and compressed in cells/
_PILOT_BYTES = 1e8, 3000  # a + b·d²
_XARRAY_BYTES = 100e6  # with pandas and SciPy
_RESAMPLED_POINT_BYTES = 3e4  # a grid point's quantile in every resample, with its temporaries
_SUMMARY_BYTES = 4e4, 16  # per arm: a for its resampled costs, and b per point for its quantiles
_PLANE_BYTES = 500  # per (target, d, η) of errors.nc, for its status and method as text


def _kept_step_seconds(cell: Cell) -> float:
    """Per coordinate, with the sums that one chain adds every iterate to."""
    return step_seconds(cell.subject) + _SUMMING[0] + _SUMMING[1] * cell.subject.d


def seconds_at_budget(cell: Cell) -> float:
    return cell.budget * _kept_step_seconds(cell)


def arm_forecast(arm: Arm, expected: Expectation) -> Forecast:
    cell, d, grid = arm.cell, arm.cell.subject.d, expected.grid(arm)
    gradients = float(grid.gradients * cell.replicates)
    if arm.estimator == "ep":
        seconds = gradients * d * step_seconds(cell.subject)
    else:
        steps = grid.gradients / arm.n_chains
        seconds = gradients * d * _kept_step_seconds(cell) + steps * _STEP_OVERHEAD
    estimates = len(grid.burn_ins) * len(grid.sizes) * cell.replicates
    seconds += estimates * (_EIGENVALUES[0] + _EIGENVALUES[1] * d**2 + _EIGENVALUES[2] * d**3)
    sums, errors = sums_memory(d, len(grid.burn_ins)), 4 * estimates
    memory = min(SUMS_MEMORY, cell.replicates * sums) + sums + 2 * errors
    disk = _STORED_COPIES * errors + _KEPT_BYTES * cell.kept_replicates * d**2
    whole = Forecast(seconds, memory, disk, gradients * d, gradients)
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
    arms = (Arm(cell, estimator, None, None) for estimator in cell.auto_sizes)
    seconds = _TRIAL_WORK * sum(arm_forecast(arm, expected).seconds for arm in arms)
    if not cell.wishart:
        relaxation = max(1, float(expected.variances.max()) / expected.step_size)
        seconds += min(_PROBE_STEPS * relaxation * d, cell.budget) * step_seconds(cell.subject)
    memory = _PILOT_BYTES[0] + _PILOT_BYTES[1] * d**2
    return Forecast(seconds, memory, budget_seconds=seconds_at_budget(cell))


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
