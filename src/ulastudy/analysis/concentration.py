"""Theorem 1 and Propositions 13 to 15 of Paper A against measured quantiles."""

import numpy as np
import xarray as xr

from ulastudy.analysis.kept_moments import (
    KeptPoint,
    centred,
    dataset_of_points,
    kept_points,
    norm_quantile,
)
from ulastudy.analysis.tidy import Measured, Row
from ulastudy.arrays import outer
from ulastudy.experiments.store import Store
from ulastudy.sampling.coupling import Settling
from ulastudy.study.design import Design
from ulastudy.theory import paper_a


def concentration(design: Design, store: Store) -> xr.Dataset:
    assert design.study.concentration is not None
    delta = design.study.concentration.delta
    rows = (
        _row(point, point.resolvable(delta), store.plan(comparison.cell).settling)
        for comparison in design.reusing("concentration")
        for point in kept_points(comparison, store, longest_burn_in=True)
    )
    return dataset_of_points(rows)


def _row(point: KeptPoint, delta: float, settling: Settling | None) -> Row:
    setting = point.dynamics.setting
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
    still = settling and np.interp(point.burn_in + 1, settling.steps, settling.mean_bias) < (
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
