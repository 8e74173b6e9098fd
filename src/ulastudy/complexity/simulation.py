"""One estimator's errors over its whole grid, for a share of the replicates."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import progress_bar
from ulastudy.complexity.cell import Arm
from ulastudy.complexity.ladders import pooled_size_axis
from ulastudy.complexity.plan import Plan
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.cost import Share
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.eigenvalues import full_batch, operator_norms
from ulastudy.sampling.moments import Estimate
from ulastudy.targets.base import Reference

_KEPT_SIZES = 6  # enough to show a slope on a log scale
_LARGEST = 1e38  # that float32 holds; infinity is kept for a divergence


def _grid(arm: Arm, plan: Plan) -> Grid | None:
    """None if the pilot could not size one of its axes."""
    planned = plan.sizes.get(arm.estimator, [])
    if arm.estimator == "pooled" and plan.sizes:
        planned = pooled_size_axis(plan.sizes["ula"][-1], arm.n_chains)
    burn_ins, sizes = arm.burn_ins or plan.burn_ins.get(arm.estimator), arm.sizes or planned
    return Grid(arm.scheme, burn_ins, sizes, arm.n_chains) if burn_ins and sizes else None


def _kept_points(
    arm: Arm, dynamics: Dynamics, burn_ins: Array, sizes: Array
) -> tuple[list[int], list[int]]:
    """Indices of a few grid points: a burn-in that leaves a bias, the longest, and spread sizes."""
    early = 0 if arm.estimator == "ula" else dynamics.variance / dynamics.step_size
    wanted = np.linspace(np.log(sizes[0]), np.log(sizes[-1]), _KEPT_SIZES)
    nearest = np.abs(np.log(sizes) - wanted[:, None]).argmin(axis=1)
    return sorted({int(np.abs(burn_ins - early).argmin()), len(burn_ins) - 1}), sorted(
        {*nearest.tolist()}
    )


def _with_errors(
    found: Iterator[Estimate], covariance: Array, replicates: int
) -> Iterator[tuple[Estimate, Array]]:
    """One block's estimates, whose errors are quicker to find several estimates at a time."""
    while some := list(islice(found, math.ceil(full_batch(len(covariance)) / replicates))):
        differences = np.stack([estimate.covariance for estimate in some])
        differences -= covariance
        yield from zip(some, np.minimum(operator_norms(differences), _LARGEST), strict=True)


def simulate(
    arm: Arm, plan: Plan, reference: Reference, share: Share, label: str
) -> dict[str, Any]:
    """Errors of shape (m, size, replicate), infinite throughout if a chain diverged.

    The first replicates also keep their moments at a few points, for the decomposition and the
    concentration bounds; covariances are packed as upper triangles.
    """
    cell, d, grid = arm.cell, arm.cell.subject.d, _grid(arm, plan)
    if grid is None:
        errors = np.zeros((0, 0, cell.replicates if share.index == 0 else 0), np.float32)
        return {"burn_ins": np.zeros(0, int), "sizes": np.zeros(0, int), "errors": errors}
    burn_ins, sizes = np.array(grid.burn_ins, int), np.array(grid.sizes, int)
    blocks = share.of(grid.blocks(d, cell.replicates))
    replicates = [replicate for block in blocks for replicate in block]
    errors = np.zeros((len(burn_ins), len(sizes), len(replicates)), np.float32)

    dynamics, upper = cell.dynamics(reference, plan.step_size), np.triu_indices(d)
    rows, columns = _kept_points(arm, dynamics, burn_ins, sizes)
    n_kept = 0 if arm.estimator == "pooled" else sum(r < cell.kept_replicates for r in replicates)
    means = np.zeros((len(rows), len(columns), n_kept, d), np.float32)
    covariances = np.zeros((*means.shape[:3], len(upper[0])), np.float32)

    stream = cell.stream(arm.estimator, arm.n_chains)
    try:
        with progress_bar(label, grid.gradients * len(replicates)) as progress:
            for block in blocks:
                own = slice(block.start - replicates[0], block.stop - replicates[0])
                found = (each for _, each in estimates(dynamics, stream, grid, [block], progress))
                for estimate, error in _with_errors(found, reference.covariance, len(block)):
                    i, j, mean, covariance = estimate
                    errors[i, j, own] = error
                    if i in rows and j in columns and own.start < n_kept:
                        place, count = (rows.index(i), columns.index(j), own), n_kept - own.start
                        means[place] = np.clip(mean[:count], -_LARGEST, _LARGEST)
                        packed = covariance[:count, *upper]
                        covariances[place] = np.clip(packed, -_LARGEST, _LARGEST)
    except DivergenceError:
        errors[...] = np.inf
    return {
        "burn_ins": burn_ins,
        "sizes": sizes,
        "errors": errors,
        "kept_burn_ins": burn_ins[rows],
        "kept_sizes": sizes[columns],
        "kept_means": means,
        "kept_covariances": covariances,
    }
