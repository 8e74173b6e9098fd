"""Columns of text as numbers, with one decimal mark for the whole file."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.readers.cells import NUMBER, is_missing, is_number
from ulastudy.targets.readers.tables import Column

_OTHER_MARK = {".": ",", ",": "."}
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DOUBT = (
    'may be a decimal or thousands; set `decimal` to "." or ",", or for a matrix save it with '
    "commas between cells, decimal points and no thousands marks"
)


def decimal_mark(columns: Iterable[Column]) -> str:
    """The mark of the first number that leaves no doubt. If all are like 1.234, it is a point,
    unless something speaks for thousands."""
    doubt = None
    for column in columns:
        marked = [cell for cell in column.cells if "." in cell or "," in cell]
        for cell in marked:
            if is_number(cell) and not _DECIMAL_OR_THOUSANDS.fullmatch(cell):
                return "." if NUMBER["."].fullmatch(cell) else ","
        marked = list(filter(is_number, marked))
        if marked and doubt is None and _may_be_thousands(marked, column):
            doubt = column.problem(column.cells.index(marked[0]), f"{marked[0]!r} {_DOUBT}")
    if doubt is not None:
        raise doubt
    return "."


def _may_be_thousands(marked: list[str], column: Column) -> bool:
    if column.table.separator == ";" or any("," in cell for cell in marked):
        return True
    # Thousands mix with hundreds, as 1.234 with 950, or are all round, as 1.200 beside 85.
    whole = r"-?[1-9]\d{1,2}" if all(cell.endswith("0") for cell in marked) else r"-?[1-9]\d\d"
    return any(re.fullmatch(whole, cell) for cell in column.cells)


def read_numbers(column: Column, mark: str, mark_is_stated: bool = False) -> Array:
    """The whole column at once if it is plain, and otherwise cell by cell."""
    text = "".join(column.cells)
    if _OTHER_MARK[mark] not in text and "_" not in text:  # float() reads 2026_01 as a number
        with suppress(ValueError):
            cells = column.cells if mark == "." else [c.replace(",", ".") for c in column.cells]
            values = np.fromiter(map(float, cells), float)
            if np.isfinite(values).all():
                return values
    return np.array(
        [_number(column, row, mark, mark_is_stated) for row in range(len(column.cells))]
    )


def _number(column: Column, row: int, mark: str, mark_is_stated: bool) -> float:
    cell = column.cells[row]
    if is_missing(cell):
        raise column.problem(row, "a value is missing; fill it in")
    if not is_number(cell):
        mend = "write one, or list a data column under `categorical` or `ignore`"
        advice = f". {column.table.separator_advice}" if re.search(r"[\t;|, ]", cell) else ""
        raise column.problem(row, f"{cell!r} is not a number; {mend}{advice}")
    if not NUMBER[mark].fullmatch(cell):
        raise column.problem(row, f"{cell!r} among decimals with {mark!r}; use one mark throughout")
    if mark not in cell and _DECIMAL_OR_THOUSANDS.fullmatch(cell) and not mark_is_stated:
        raise column.problem(row, f"{cell!r} among decimals with {mark!r} {_DOUBT}")
    value = float(re.sub(rf"[{_OTHER_MARK[mark]}'’\s]", "", cell).replace(",", "."))
    if not np.isfinite(value):
        raise column.problem(row, f"{cell} is too large; rescale it")
    return value
