"""Columns that name a class: the label, and categorical features."""

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.readers.cells import is_missing, is_number
from ulastudy.targets.readers.tables import Column

MOST_CLASSES = 200  # each adds a dimension; a column with more is a name or a measurement


def signs(label: Column) -> Array:
    """+1 for the larger number or the later word, and −1 for the other."""
    first_rows, classes = _classes(label, "the label is missing; fill it in or drop the row")
    names = [label.cells[row] for row in first_rows]
    if len(names) == 1:
        raise label.problem(0, f"every row has the class {names[0]!r}; two classes are needed")
    if len(names) > 2:
        rarest = np.bincount(classes).argmin()
        complaint = f"{names[rarest]!r} is one of {len(names)} classes; keep exactly two"
        raise label.problem(first_rows[rarest], complaint)
    if is_number(names[0]) != is_number(names[1]):
        word = 1 if is_number(names[0]) else 0
        complaint = f"{names[word]!r} beside a number may be a missing label"
        raise label.problem(first_rows[word], f"{complaint}; write two numbers or two words")
    return np.where(classes == 1, 1.0, -1.0)


def indicators(column: Column) -> dict[str, Array]:
    """A 0/1 column for each class but the first, which the bias stands for."""
    first_rows, classes = _classes(column, "a value is missing; fill it in")
    _refuse_two_spellings(column, first_rows[classes])
    if not 2 <= len(first_rows) <= MOST_CLASSES:
        limits = f"`categorical` takes 2 to {MOST_CLASSES} classes"
        raise column.problem(0, f"{limits}, and this column has {len(first_rows)}; `ignore` it")
    return {column.cells[first_rows[k]]: 1.0 * (classes == k) for k in range(1, len(first_rows))}


def _refuse_two_spellings(column: Column, first_of_class: Array) -> None:
    """West and west are one class, but the genotypes AA and Aa are two. Only the user knows."""
    for row, (cell, first) in enumerate(zip(column.cells, first_of_class, strict=True)):
        if cell != column.cells[first]:
            raise column.problem(
                row,
                f"{cell!r} differs from {column.cells[first]!r} on line {column.lines[first]} only "
                "in letter case or in how a number is written; spell them alike if they are one "
                "class, or rename one if they are two",
            )


def _classes(column: Column, if_missing: str) -> tuple[Array, Array]:
    """The first row of each class, in increasing order of class, and each row's class."""
    cells = [cell.casefold() for cell in column.cells]
    # "none" can name a class, and so can a minus sign beside a plus sign.
    allowed = {"none", "-"} if "+" in cells else {"none"}
    if missing := set(filter(is_missing, set(cells) - allowed)):
        raise column.problem(min(map(cells.index, missing)), if_missing)
    try:
        values = np.array([cell.replace(",", ".") for cell in cells], dtype=float)
    except ValueError:
        values = np.array(cells, dtype=object)
    _, first_rows, classes = np.unique(values, return_index=True, return_inverse=True)
    return first_rows, classes
