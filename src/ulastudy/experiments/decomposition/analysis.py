"""The three terms of Paper A's (4), measured beside their bounds."""

from collections.abc import Iterator

import numpy as np

from ulastudy.common.arrays import noise_floor, operator_norm
from ulastudy.common.wording import counted, listed, span
from ulastudy.datasets.claims import Claims, Statement
from ulastudy.datasets.tidy import Datasets, Measured, Row, table_of
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance import kept_moments
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.kept_moments import ONE_CHAIN, PARALLEL, norm_quantile
from ulastudy.experiments.decomposition.settings import Decomposition
from ulastudy.experiments.findings import Finding
from ulastudy.runner.store import Store
from ulastudy.theory import paper_a

_START_UP = "non-stationarity bias"
_STATEMENTS = [
    Statement("Equation (4)", "error, against the sum of its three terms", "error"),
    Statement("Equation (4), first term", "discretisation bias", "discretisation"),
    Statement("Equation (4), second term, one chain", _START_UP, "start_up", ONE_CHAIN),
    Statement("Equation (4), second term, parallel", _START_UP, "start_up", PARALLEL),
]
_TERMS = {
    "discretisation": "the discretisation bias",
    "start_up": "the start-up bias",
    "fluctuation": "the fluctuation",
}
_VARIABLES: Meanings = {
    **kept_moments.POINT_VARIABLES,
    "discretisation": ("‖Cov π_η − Cov π‖", "x²"),
    "start_up": ("‖E estimate − Cov π_η‖", "x²"),
    "noise_floor": ("95% bound on the Monte Carlo error of start_up", "x²"),
    "error": ("1 − δ quantile of ‖estimate − Cov π‖", "x²"),
    "error_bound": ("sum of the three measured terms", "x²"),
}


def datasets(section: Decomposition, cells: list[Comparison], store: Store) -> Named:
    rows = (row for comparison in cells for row in _rows(comparison, store))
    yield "decomposition", kept_moments.dataset_of_points(rows)


def _rows(comparison: Comparison, store: Store) -> Iterator[Row]:
    cell = comparison.cell
    plan, reference = comparison.pilot.plan(store), comparison.pilot.reference.result(store)
    if plan.bias_matrix is None:
        return
    stationary = reference.covariance + plan.bias_matrix
    for point in kept_moments.kept_points(comparison, store, longest_burn_in=False):
        floor = 0.0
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
            "discretisation_bound": paper_a.discretisation_bias(point.setting),
            "start_up": Measured.within(start_up, floor),
            "start_up_bound": bound(point.setting, point.burn_in, point.size),
            "noise_floor": floor or np.nan,
            "fluctuation": fluctuation,
            "fluctuation_bound": point.fluctuation_bound(delta),
            "error": norm_quantile(point.covariances - reference.covariance, delta),
            "error_bound": plan.bias + start_up + fluctuation.value,
        }


def _findings(datasets: Datasets) -> Iterator[Finding]:
    table = table_of(datasets["decomposition"], "error")
    if table.empty:
        yield Finding(kept_moments.NO_MOMENTS, "decomposition")
        return
    largest = table[list(_TERMS)].idxmax(axis="columns").value_counts()
    shares = listed(f"{_TERMS[term]} in {count}" for term, count in largest.items())
    yield Finding(
        f"We measured {counted(len(table), 'combination')} of cell, estimator and sample size. "
        f"The largest term is {shares}.",
        "decomposition",
    )
    yield Finding(
        f"The sum of the three terms is {span(table['error_bound'] / table['error'], 2)} times the "
        "error itself.",
        "decomposition",
    )


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    [Claims("A", "decomposition", _STATEMENTS)],
    _findings,
    title="Where the error comes from",
    question="Equation (4) of Paper A bounds the error by three terms. The discretisation bias "
    "comes from taking finite steps. The start-up bias, which the paper calls non-stationarity "
    "bias, is what the chains still show of their start. The fluctuation is the randomness of a "
    "finite sample.",
)
