"""The three terms of Paper A's (4), measured beside their bounds."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from ulastudy.analysis.kept_moments import dataset_of_points, kept_points, norm_quantile
from ulastudy.analysis.tidy import Measured, Row
from ulastudy.arrays import noise_floor, operator_norm
from ulastudy.experiments.store import Store
from ulastudy.study.cells import Comparison
from ulastudy.study.design import Design
from ulastudy.theory import paper_a


def decomposition(design: Design, store: Store) -> xr.Dataset:
    cells = design.reusing("decomposition")
    return dataset_of_points(row for cell in cells for row in _rows(cell, store))


def _rows(comparison: Comparison, store: Store) -> Iterator[Row]:
    cell = comparison.cell
    plan, reference = store.plan(cell), store.reference(cell.subject)
    if plan.bias_matrix is None:
        return
    stationary = reference.covariance + plan.bias_matrix
    for point in kept_points(comparison, store, longest_burn_in=False):
        setting, floor = point.dynamics.setting, 0.0
        if not point.dynamics.exact_law:
            sampling = noise_floor(point.covariances, cell.stream("noise floor").generator)
            floor = sampling + plan.bias_error + reference.error
        start_up = float(operator_norm(point.expectation - stationary))
        bound = paper_a.single_start_up_bias if point.single else paper_a.parallel_start_up_bias
        delta = point.resolvable(cell.delta)
        fluctuation = point.fluctuation(delta)
        yield point.row() | {
            "delta": delta,
            "discretisation": Measured.within(plan.bias, plan.bias_error),
            "discretisation_bound": paper_a.discretisation_bias(setting),
            "start_up": Measured.within(start_up, floor),
            "start_up_bound": bound(setting, point.burn_in, point.size),
            "noise_floor": floor or np.nan,
            "fluctuation": fluctuation,
            "fluctuation_bound": point.fluctuation_bound(delta),
            "error": norm_quantile(point.covariances - reference.covariance, delta),
            "error_bound": plan.bias + start_up + fluctuation.value,
        }
