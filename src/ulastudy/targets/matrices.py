"""Covariance and precision matrices that users supply."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Discriminator, Tag

from ulastudy.arrays import Array
from ulastudy.errors import InputError
from ulastudy.settings import File, Number, OneOrMore
from ulastudy.targets.tables import is_number, read_table


def _square(rows: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if not rows or any(len(row) != len(rows) for row in rows):
        raise ValueError("give a square matrix, as a list of rows")
    return rows


Rows = Annotated[
    tuple[Annotated[tuple[Number, ...], OneOrMore], ...], OneOrMore, AfterValidator(_square)
]
Matrix = Annotated[
    Annotated[File, Tag("in a file")] | Annotated[Rows, Tag("as rows")],
    Discriminator(lambda given: "in a file" if isinstance(given, str | Path) else "as rows"),
]


def checked_matrix(matrix: Path | tuple[tuple[float, ...], ...]) -> Array:
    if isinstance(matrix, Path):
        return positive_definite(read_matrix(matrix), matrix.name)
    return positive_definite(np.array(matrix), "the matrix")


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
    named = not any(is_number(table.rows[line][0]) for line in lines)
    # pandas writes its default labels, 0, 1, …, above the columns and perhaps before the rows.
    if first == [str(k) for k in range(len(lines) - 1)]:
        del lines[0]
    elif any(first == ["", *map(str, range(k, k + len(lines) - 1))] for k in (0, 1)):
        named, lines = True, lines[1:]
    return table.numbers(lines, {at: str(at + 1) for at in range(named, len(first))}, decimal=None)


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
