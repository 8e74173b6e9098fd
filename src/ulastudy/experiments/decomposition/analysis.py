"""The three terms of Paper A's (4), measured beside their bounds."""

from collections.abc import Iterator

import numpy as np

from ulastudy.common.arrays import noise_floor, operator_norm
from ulastudy.datasets.claims import Claims, Statement
from ulastudy.datasets.tidy import Measured, Row
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.kept_moments import (
    POINT_VARIABLES,
    dataset_of_points,
    kept_points,
    norm_quantile,
)
from ulastudy.experiments.decomposition.settings import Decomposition
from ulastudy.runner.store import Store
from ulastudy.theory import paper_a

_ULA, _EP = "estimator == 'ula'", "estimator == 'ep'"
_STATEMENTS = [
    Statement("Equation (4)", "error, against the sum of its three terms", "error"),
    Statement("Equation (4), first term", "discretisation bias", "discretisation"),
    Statement("Equation (4), second term, one chain", "non-stationarity bias", "start_up", _ULA),
    Statement("Equation (4), second term, parallel", "non-stationarity bias", "start_up", _EP),
]
_VARIABLES: Meanings = {
    **POINT_VARIABLES,
    "discretisation": ("‖Cov π_η − Cov π‖", "x²"),
    "start_up": ("‖E estimate − Cov π_η‖", "x²"),
    "noise_floor": ("95% bound on the Monte Carlo error of start_up", "x²"),
    "error": ("1 − δ quantile of ‖estimate − Cov π‖", "x²"),
    "error_bound": ("sum of the three measured terms", "x²"),
}


def datasets(section: Decomposition, cells: list[Comparison], store: Store) -> Named:
    yield "decomposition", dataset_of_points(row for cell in cells for row in _rows(cell, store))


def _rows(comparison: Comparison, store: Store) -> Iterator[Row]:
    cell = comparison.cell
    plan, reference = comparison.pilot.plan(store), comparison.pilot.reference.result(store)
    if plan.bias_matrix is None:
        return
    stationary = reference.covariance + plan.bias_matrix
    for point in kept_points(comparison, store, longest_burn_in=False):
        setting, floor = point.setting, 0.0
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


ANALYSIS = Analysis(datasets, _VARIABLES, [Claims("A", "decomposition", _STATEMENTS)])
