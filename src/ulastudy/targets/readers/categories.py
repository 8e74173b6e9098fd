"""Columns that name a class: the label, and categorical features."""

from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import is_missing, is_plain_number
from ulastudy.targets.readers.tables import Column

MOST_CLASSES = 200  # each adds a dimension; a column with more is a name or a measurement


class _Classes(NamedTuple):
    first_rows: list[int]  # where each class first appears; the classes are in increasing order
    members: Array  # each row's class, as 0, 1, …


def signs(label: Column) -> Array:
    """+1 for the larger number or the later word, and −1 for the other."""
    first_rows, members = _classes(label, "the label is missing; fill it in or drop the row")
    names = [label.cells[row] for row in first_rows]
    if len(names) == 1:
        raise InputError(
            f"{label.file}, column {label.name}: every row has the class {names[0]!r}; "
            "logistic regression needs two"
        )
    if len(names) > 2:
        rarest = np.bincount(members).argmin()
        complaint = f"{names[rarest]!r} is one of {len(names)} classes; keep exactly two"
        raise label.problem(first_rows[rarest], complaint)
    if is_plain_number(names[0]) != is_plain_number(names[1]):
        word = 1 if is_plain_number(names[0]) else 0
        raise label.problem(
            first_rows[word],
            f"{names[word]!r} beside the class {names[1 - word]} may be a missing label; "
            "write two numbers or two words",
        )
    return np.where(members == 1, 1.0, -1.0)


def indicators(column: Column) -> dict[str, Array]:
    """A 0/1 column for each class but the first, which the bias stands for."""
    first_rows, members = _classes(column, "a value is missing; fill it in")
    if not 2 <= len(first_rows) <= MOST_CLASSES:
        raise InputError(
            f"{column.file}, column {column.name}: `categorical` takes 2 to {MOST_CLASSES} "
            f"classes, and this column has {len(first_rows)}; list it under `ignore` instead"
        )
    return {
        column.cells[row]: (members == k).astype(float) for k, row in enumerate(first_rows) if k > 0
    }


def _classes(column: Column, if_missing: str) -> _Classes:
    cells = [cell.casefold() for cell in column.cells.tolist()]
    spellings = set(cells)
    # "none" can name a class, and so can a minus sign beside a plus sign.
    allowed = {"none", "-"} if "+" in spellings else {"none"}
    if missing := set(filter(is_missing, spellings - allowed)):
        raise column.problem(next(r for r, cell in enumerate(cells) if cell in missing), if_missing)
    if all(map(is_plain_number, spellings)):
        values = np.array([float(cell.replace(",", ".")) for cell in cells])
    else:
        values = np.array(cells, dtype=object)
    _, first_rows, members = np.unique(values, return_index=True, return_inverse=True)
    return _Classes(first_rows.tolist(), members)
