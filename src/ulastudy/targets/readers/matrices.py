"""Covariance and precision matrices that users supply."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Discriminator, Tag

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.common.settings import File, Number, OneOrMore
from ulastudy.targets.readers.cells import is_number
from ulastudy.targets.readers.matrix_files import read_npy, read_text

_ASYMMETRY = 1e-6  # in a correlation; single precision, or 7 printed digits, leaves less


def _square(rows: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if not rows or any(len(row) != len(rows) for row in rows):
        raise ValueError("give a square matrix, as a list of rows")
    return rows


Rows = Annotated[
    tuple[Annotated[tuple[Number, ...], OneOrMore], ...], OneOrMore, AfterValidator(_square)
]


def _names_a_file(given: object) -> bool:
    """A lone number in a study file is text too, and stands for a 1 × 1 matrix."""
    return isinstance(given, Path) or (isinstance(given, str) and not is_number(given))


Matrix = Annotated[
    Annotated[File, Tag("in a file")] | Annotated[Rows, Tag("as rows")],
    Discriminator(lambda given: "in a file" if _names_a_file(given) else "as rows"),
]


def checked_matrix(matrix: Path | tuple[tuple[float, ...], ...]) -> Array:
    if isinstance(matrix, Path):
        read = read_npy if matrix.suffix.lower() == ".npy" else read_text
        return positive_definite(read(matrix), matrix.name)
    return positive_definite(np.array(matrix), "the matrix")


def positive_definite(matrix: Array, name: str) -> Array:
    """The matrix made exactly symmetric, if it is symmetric positive definite up to rounding.

    Both are judged on the scale of correlations, so the variables' units do not matter.
    """
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"{name} has shape {matrix.shape}; give a square matrix")
    refusal = f"{name} is not symmetric positive definite"
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"{refusal}: {_entry(matrix, row, column)}; give a finite number")
    if (np.diag(matrix) <= 0).any():
        at = np.argmax(np.diag(matrix) <= 0)
        raise InputError(f"{refusal}: {_entry(matrix, at, at)}; the diagonal must be positive")
    scale = np.sqrt(np.diag(matrix))
    correlation = matrix / scale / scale[:, None]
    asymmetric = np.abs(correlation - correlation.T) > _ASYMMETRY
    if asymmetric.any():
        row, column = np.argwhere(asymmetric)[0]
        raise InputError(
            f"{refusal}: {_entry(matrix, row, column)}, but {_entry(matrix, column, row)}; "
            "make them equal"
        )
    values = np.linalg.eigvalsh((correlation + correlation.T) / 2)
    if values[0] <= len(matrix) * np.finfo(float).eps * values[-1]:
        raise InputError(
            f"{refusal}: its eigenvalues run from {values[0]:.3g} to {values[-1]:.3g} once its "
            "diagonal is scaled to 1; drop redundant variables, or enlarge the diagonal a little"
        )
    return np.asarray((matrix + matrix.T) / 2)


def _entry(matrix: Array, row: np.intp, column: np.intp) -> str:
    return f"row {row + 1}, column {column + 1} is {matrix[row, column]:.8g}"
