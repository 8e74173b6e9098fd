"""Theorem 1 and Propositions 13 to 15 of Paper A against measured quantiles."""

from collections.abc import Iterator

import numpy as np

from ulastudy.common.arrays import outer
from ulastudy.common.wording import number
from ulastudy.datasets.claims import Claims, Statement, claims_table
from ulastudy.datasets.tidy import Datasets, Measured, Row
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.concentration.settings import Concentration
from ulastudy.experiments.covariance import kept_moments
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.kept_moments import ONE_CHAIN, PARALLEL, centred, norm_quantile
from ulastudy.experiments.findings import Finding
from ulastudy.runner.store import Store
from ulastudy.sampling.coupling import StartUp
from ulastudy.theory import paper_a

_STILL = 0.01  # of ‖Cov π‖: a squared shift of the mean that the fluctuations drown
_STATEMENTS = [
    Statement("Theorem 1, as proved", "‖Σ̂ − EΣ̂‖", "fluctuation", ONE_CHAIN),
    Statement(
        "Theorem 1, as printed", "‖Σ̂ − EΣ̂‖", "fluctuation", ONE_CHAIN, "fluctuation_printed_bound"
    ),
    Statement("Proposition 13", "deviation of the mean's outer product", "mean_term"),
    Statement("Proposition 14", "deviation of the centred second moment", "second_moment"),
    Statement("Proposition 15", "‖Σ̃ − EΣ̃‖", "fluctuation", PARALLEL),
]
_CLAIMS = [Claims("A", "concentration", _STATEMENTS)]
_VARIABLES: Meanings = {
    **kept_moments.POINT_VARIABLES,
    "load": "d over the number of independent draws: d/(αηn), or d/N",
    "mean_term": ("1 − δ quantile of the deviation of the centred mean's outer product", "x²"),
    "second_moment": ("1 − δ quantile of the deviation of the centred second moment", "x²"),
}


def datasets(section: Concentration, cells: list[Comparison], store: Store) -> Named:
    rows = (
        _row(point, point.resolvable(section.delta), comparison.pilot.plan(store).start_up)
        for comparison in cells
        for point in kept_moments.kept_points(comparison, store, longest_burn_in=True)
    )
    yield "concentration", kept_moments.dataset_of_points(rows)


def _row(point: kept_moments.KeptPoint, delta: float, start_up: StartUp | None) -> Row:
    setting = point.setting
    independent_draws = point.size * (setting.alpha * setting.step_size if point.single else 1)
    row = point.row() | {
        "delta": delta,
        "alpha": setting.alpha,
        "load": setting.d / independent_draws,
        "fluctuation": point.fluctuation(delta),
        "fluctuation_bound": point.fluctuation_bound(delta),
    }
    if not point.single:
        return row
    window = setting, point.burn_in, point.size
    mean_term = outer(centred(point.means))
    # Σ̂ plus the mean term is the centred second moment, provided that E X_i has stopped moving.
    second_moment = Measured()
    if start_up:
        shift = np.interp(point.burn_in + 1, start_up.steps, start_up.mean_bias)
        if shift < _STILL * point.dynamics.variance:
            second_moment = norm_quantile(centred(point.covariances + mean_term), delta)
    return row | {
        "fluctuation_printed_bound": paper_a.theorem1_as_printed(*window, delta / 4),
        "mean_term": norm_quantile(centred(mean_term), delta),
        "mean_term_bound": paper_a.proposition13(*window, delta / 2),
        "second_moment": second_moment,
        "second_moment_bound": paper_a.proposition14(*window, delta / 2),
    }


def _findings(datasets: Datasets) -> Iterator[Finding]:
    claims = claims_table(_CLAIMS, datasets)
    if claims.empty:
        yield Finding(kept_moments.NO_MOMENTS, "concentration")
    bounded = claims.dropna(subset="slack")
    if len(bounded):
        slacks = "; ".join(
            f"{number(row.slack, 2)} for {row.statement}" for row in bounded.itertuples()
        )
        text = f"Where a bound comes closest, it is this many times the measured value: {slacks}."
        yield Finding(text, "concentration")


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    _CLAIMS,
    _findings,
    title="How much the estimates fluctuate",
    question="Paper A bounds how far an estimate strays from its own mean: Theorem 1 for one "
    "chain, built from Propositions 13 and 14, and Proposition 15 for parallel chains. Theorem 1 "
    "is checked twice, since its proof gives a smaller constant than its statement prints.",
)
