"""How the gap and the costs scale with 1/ε and d."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import xarray as xr

from ulastudy.analysis.tidy import Measured, Row, dataset_from
from ulastudy.arrays import Array


class Point(NamedTuple):
    """A cell with a result. Costs are by draw."""

    target: str
    step_rule: str
    d: int
    epsilon: float
    step_size: float
    single: Array
    parallel: Array


def regress(responses: Array, regressors: dict[str, Array]) -> Row:
    """Least squares in every draw (column). A regressor that does not vary gets no coefficient."""
    varying = {name: values for name, values in regressors.items() if np.ptp(values) > 1e-9}
    matrix = np.column_stack([np.ones(len(responses)), *varying.values()])
    row: Row = dict.fromkeys(["intercept", *regressors], Measured())
    if varying and np.linalg.matrix_rank(matrix) == matrix.shape[1]:
        bounded = np.where(np.isfinite(responses), responses, np.nan)
        coefficients = np.linalg.pinv(matrix) @ bounded
        row |= dict(
            zip(["intercept", *varying], map(Measured.resampled, coefficients), strict=True)
        )
        row["residual"] = float(
            np.sqrt(np.mean((responses[:, 0] - matrix @ coefficients[:, 0]) ** 2))
        )
    return {"cells": len(responses), "residual": np.nan} | row


def fit_dataset(points: list[Point]) -> xr.Dataset:
    """response = intercept + slope_epsilon · log(1/ε) + slope_d · log d.

    Each step-size rule is fitted apart, because the gap's level depends on η/ε. For the log costs
    and the log Langevin times η·cost, the slopes are exponents.
    """
    groups, rows = defaultdict[tuple[str, str], list[Point]](list), []
    for point in points:
        groups[point.target, point.step_rule].append(point)
    for (target, rule), group in groups.items():
        d, epsilon, eta, single, parallel = (
            np.array(x) for x in list(zip(*group, strict=True))[2:]
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            responses = {
                "gap": parallel / single,
                "log_cost_ula": np.log(single),
                "log_cost_ep": np.log(parallel),
                "log_time_ula": np.log(eta[:, None] * single),
                "log_time_ep": np.log(eta[:, None] * parallel),
            }
        regressors = {"slope_epsilon": -np.log(epsilon), "slope_d": np.log(d)}
        for name, values in responses.items():
            rows.append(
                {"target": target, "step_rule": rule, "response": name}
                | regress(values, regressors)
            )
    return dataset_from(rows, ["target", "step_rule", "response"])
