"""Slopes, with the intervals that resampling gives them."""

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.datasets.tidy import Measured, Row


def regress(responses: Array, regressors: dict[str, Array]) -> Row:
    """Least squares in every draw (column). A regressor that does not vary gets no coefficient."""
    varying = {
        name: values for name, values in regressors.items() if len(values) and np.ptp(values) > 1e-9
    }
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
