"""One estimator's errors over its whole grid, for a share of the replicates."""

from typing import Any

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import progress_bar
from ulastudy.complexity.cell import Arm, gradients
from ulastudy.complexity.ladders import pooled_size_axis
from ulastudy.complexity.plan import Plan
from ulastudy.sampling.batches import estimates
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.targets.base import Reference

_KEPT_SIZES = 6


def axes(arm: Arm, plan: Plan) -> tuple[list[int], list[int]]:
    """m, and n or N. Both are empty if the pilot could not size one of them."""
    planned = plan.sizes.get(arm.estimator, [])
    if arm.estimator == "pooled" and plan.sizes:
        planned = pooled_size_axis(plan.sizes["ula"][-1], arm.n_chains)
    burn_ins, sizes = (
        list(arm.burn_ins or plan.burn_ins.get(arm.estimator, [])),
        list(arm.sizes or planned),
    )
    return (burn_ins, sizes) if burn_ins and sizes else ([], [])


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


def simulate(
    arm: Arm, plan: Plan, reference: Reference, replicates: range, label: str
) -> dict[str, Any]:
    """Errors of shape (m, size, replicate), infinite throughout if a chain diverged.

    The first replicates also keep their moments at a few points, for the decomposition and the
    concentration bounds; covariances are packed as upper triangles.
    """
    cell = arm.cell
    burn_ins, sizes = axes(arm, plan)
    errors = np.zeros((len(burn_ins), len(sizes), len(replicates)), np.float32)
    result = {"burn_ins": np.array(burn_ins, int), "sizes": np.array(sizes, int), "errors": errors}
    if not sizes:
        return result

    dynamics, truth = cell.dynamics(reference, plan.step_size), reference.covariance
    rows, columns = _kept_points(arm, dynamics, result["burn_ins"], result["sizes"])
    n_kept = 0 if arm.estimator == "pooled" else sum(r < cell.kept_replicates for r in replicates)
    upper = np.triu_indices(cell.subject.d)
    means = np.zeros((len(rows), len(columns), n_kept, cell.subject.d), np.float32)
    covariances = np.zeros((*means.shape[:3], len(upper[0])), np.float32)

    stream = cell.stream(arm.estimator, arm.n_chains)
    total = gradients(arm.estimator, burn_ins[-1], sizes[-1], arm.n_chains) * len(replicates)
    try:
        with progress_bar(label, total) as progress:
            grid = arm.scheme, burn_ins, sizes, replicates, arm.n_chains
            for batch, (i, j, mean, covariance) in estimates(dynamics, stream, *grid, progress):
                errors[i, j, batch] = np.minimum(operator_norm(covariance - truth), 1e38)
                if i in rows and j in columns and batch.start < n_kept:
                    place, count = (rows.index(i), columns.index(j), batch), n_kept - batch.start
                    means[place] = np.clip(mean[:count], -1e38, 1e38)
                    covariances[place] = np.clip(covariance[:count, *upper], -1e38, 1e38)
    except DivergenceError:
        errors[...] = np.inf
    return result | {
        "kept_burn_ins": result["burn_ins"][rows],
        "kept_sizes": result["sizes"][columns],
        "kept_means": means,
        "kept_covariances": covariances,
    }
