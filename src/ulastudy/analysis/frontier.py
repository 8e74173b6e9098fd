"""Total gradients against sequential steps, from one chain through K pooled ones to EP-ULA."""

from collections.abc import Iterator

import xarray as xr

from ulastudy.analysis.errors import cell_dataset, variable_name
from ulastudy.analysis.reading import Estimator
from ulastudy.analysis.tidy import Measured, Row, dataset_from
from ulastudy.experiments.store import Store
from ulastudy.study.cells import Comparison
from ulastudy.study.design import Design


def frontier(design: Design, store: Store) -> xr.Dataset:
    section = design.study.frontier
    assert section is not None
    rows = (row for cell in design.frontier for row in _rows(cell, store, section.relative))
    settings = {"epsilon": section.epsilon, "eta_ratio": section.eta_ratio}
    return dataset_from(rows, ["target", "scheme"]).assign_attrs(settings)


def _rows(comparison: Comparison, store: Store, relative: bool) -> Iterator[Row]:
    cell = cell_dataset(comparison, store)
    epsilon = comparison.epsilons[0] * (cell.covariance_norm if relative else 1)
    single, parallel, *pooled = comparison.arms
    for arm in single, *pooled, parallel:
        found = Estimator(cell, variable_name(arm)).optimum(epsilon)
        chains, kept = (found.size, 1) if arm is parallel else (arm.n_chains, found.size)
        yield {
            "target": cell.target,
            "scheme": variable_name(arm).removeprefix("error_"),
            "status": found.status,
            "d": cell.d,
            "eta": cell.eta,
            "replicates": cell.sizes["replicate"],
            "chains": chains,
            "m": found.burn_in,
            "n": kept,
            "sequential_steps": found.burn_in + kept,
            "cost": Measured.resampled(found.cost),
        }
