"""Theorem 1 and Propositions 13 to 15 of Paper A against measured quantiles."""

import numpy as np

from ulastudy.common.arrays import outer
from ulastudy.datasets.claims import Claims, Statement
from ulastudy.datasets.tidy import Measured, Row
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.concentration.settings import Concentration
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.kept_moments import (
    POINT_VARIABLES,
    KeptPoint,
    centred,
    dataset_of_points,
    kept_points,
    norm_quantile,
)
from ulastudy.runner.store import Store
from ulastudy.sampling.coupling import StartUp
from ulastudy.theory import paper_a

_ULA, _EP = "estimator == 'ula'", "estimator == 'ep'"
_STATEMENTS = [
    Statement("Theorem 1, as proved", "‖Σ̂ − EΣ̂‖", "fluctuation", _ULA),
    Statement(
        "Theorem 1, as printed", "‖Σ̂ − EΣ̂‖", "fluctuation", _ULA, "fluctuation_printed_bound"
    ),
    Statement("Proposition 13", "deviation of the mean's outer product", "mean_term"),
    Statement("Proposition 14", "deviation of the centred second moment", "second_moment"),
    Statement("Proposition 15", "‖Σ̃ − EΣ̃‖", "fluctuation", _EP),
]
_VARIABLES: Meanings = {
    **POINT_VARIABLES,
    "load": "d over the number of independent draws: d/(αηn), or d/N",
    "mean_term": ("1 − δ quantile of the deviation of the centred mean's outer product", "x²"),
    "second_moment": ("1 − δ quantile of the deviation of the centred second moment", "x²"),
}


def datasets(section: Concentration, cells: list[Comparison], store: Store) -> Named:
    rows = (
        _row(point, point.resolvable(section.delta), comparison.pilot.plan(store).start_up)
        for comparison in cells
        for point in kept_points(comparison, store, longest_burn_in=True)
    )
    yield "concentration", dataset_of_points(rows)


def _row(point: KeptPoint, delta: float, start_up: StartUp | None) -> Row:
    setting = point.setting
    independent_draws = point.size * (setting.alpha * setting.step_size if point.single else 1)
    row = point.row() | {
        "delta": delta,
        "alpha": setting.alpha,
        "load": setting.d / independent_draws,  # d/(αηn), or d/N
        "fluctuation": point.fluctuation(delta),
        "fluctuation_bound": point.fluctuation_bound(delta),
    }
    if not point.single:
        return row
    window, mean_term = (setting, point.burn_in, point.size), outer(centred(point.means))
    # Σ̂ plus the mean term is the centred second moment, provided that E X_i has stopped moving.
    still = start_up and np.interp(point.burn_in + 1, start_up.steps, start_up.mean_bias) < (
        0.01 * point.dynamics.variance
    )
    return row | {
        "fluctuation_printed_bound": paper_a.theorem1_as_printed(*window, delta / 4),
        "mean_term": norm_quantile(centred(mean_term), delta),
        "mean_term_bound": paper_a.proposition13(*window, delta / 2),
        "second_moment": norm_quantile(centred(point.covariances + mean_term), delta)
        if still
        else Measured(),
        "second_moment_bound": paper_a.proposition14(*window, delta / 2),
    }


ANALYSIS = Analysis(datasets, _VARIABLES, [Claims("A", "concentration", _STATEMENTS)])
