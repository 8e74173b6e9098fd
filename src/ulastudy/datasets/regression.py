"""Least squares, in every draw of the responses at once."""

import numpy as np

from ulastudy.common.arrays import Array


def varies(values: Array) -> bool:
    return bool(len(values) and np.ptp(values) > 1e-9)


def regress(responses: Array, regressors: dict[str, Array]) -> dict[str, Array]:
    """The `intercept`, each regressor's coefficient and the `residual`, by draw (column).

    A regressor that does not vary gets NaN. So does everything, if the cells (rows) are too few to
    tell the regressors apart.
    """
    varying = {name: values for name, values in regressors.items() if varies(values)}
    matrix = np.column_stack([np.ones(len(responses)), *varying.values()])
    names = "intercept", *regressors, "residual"
    fit: dict[str, Array] = dict.fromkeys(names, np.full(responses.shape[1], np.nan))
    if varying and np.linalg.matrix_rank(matrix) == matrix.shape[1]:
        bounded = np.where(np.isfinite(responses), responses, np.nan)
        coefficients = np.linalg.pinv(matrix) @ bounded
        fit |= zip(["intercept", *varying], coefficients, strict=True)
        fit["residual"] = np.sqrt(np.mean((bounded - matrix @ coefficients) ** 2, axis=0))
    return fit
