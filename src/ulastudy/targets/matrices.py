"""Covariance and precision matrices that users supply."""

from pathlib import Path

import numpy as np

from ulastudy.arrays import Array
from ulastudy.errors import InputError
from ulastudy.targets.tables import is_number, read_table


def read_matrix(path: Path) -> Array:
    """A .npy array, or a CSV file with or without a title and row and column names."""
    if path.suffix.lower() == ".npy":
        try:
            return np.asarray(np.load(path).astype(float, casting="same_kind"))
        except (ValueError, TypeError, EOFError) as error:
            raise InputError(f"{path.name} is no real array from numpy.save: {error}") from None
    table = read_table(path)
    lines = list(table.rows)
    while lines and not any(map(is_number, table.rows[lines[0]])):
        del lines[0]
    if not lines:
        raise InputError(f"{path.name} holds no numbers; write one row of the matrix per line")
    first = table.rows[lines[0]]
    numbered = first[0] == "" and first[1:] == [table.rows[line][0] for line in lines[1:]]
    named = numbered or not any(is_number(table.rows[line][0]) for line in lines)
    columns = {at: str(at + 1) for at in range(named, len(first))}
    return table.numbers(lines[numbered:], columns, decimal=None)


def positive_definite(matrix: Array, name: str) -> Array:
    """The matrix made exactly symmetric, if it is symmetric positive definite up to rounding."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"{name} has shape {matrix.shape}; give a square matrix")
    refusal = f"{name} is not symmetric positive definite"
    for row, column in np.argwhere(~np.isfinite(matrix)):
        raise InputError(f"{refusal}: row {row + 1}, column {column + 1} is {matrix[row, column]}")
    scale = np.sqrt(np.abs(np.outer(np.diag(matrix), np.diag(matrix))))
    for row, column in np.argwhere(np.abs(matrix - matrix.T) > 1e-6 * scale):
        raise InputError(
            f"{refusal}: row {row + 1}, column {column + 1} is {matrix[row, column]:g}, but "
            f"row {column + 1}, column {row + 1} is {matrix[column, row]:g}; make them equal"
        )
    matrix = (matrix + matrix.T) / 2
    values = np.linalg.eigvalsh(matrix)
    if values[0] <= len(matrix) * np.finfo(float).eps * values[-1]:
        raise InputError(
            f"{refusal}: its eigenvalues run from {values[0]:.3g} to {values[-1]:.3g}; "
            "drop redundant variables, or add a small multiple of the identity"
        )
    return np.asarray(matrix)
