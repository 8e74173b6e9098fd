"""Columns of text as numbers, with one decimal mark for the whole file."""

import re
from collections.abc import Iterable

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.readers.cells import GROUPED_NUMBER, is_missing, is_number, is_plain_number
from ulastudy.targets.readers.tables import Column

_OTHER_MARK = {".": ",", ",": "."}
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class NumberReader:
    """Reads the numbers of one file. The mends finish its messages, as each caller has its own."""

    def __init__(self, decimal: str | None, text_mend: str, mark_mend: str) -> None:
        self._stated = decimal is not None
        self._decimal = decimal or "."
        self._text_mend, self._mark_mend = text_mend, mark_mend

    def find_decimal_mark(self, columns: Iterable[Column], points_expected: bool) -> None:
        """Unless the mark was stated, take it from the first number that leaves no doubt.

        If every marked number is like 1.200, refuse, except where points are expected and
        nothing speaks for thousands.
        """
        if self._stated:
            return
        doubt = None
        for column in columns:
            if not _holds_any(column, ".,"):
                continue
            cells = column.cells.tolist()
            for row, cell in enumerate(cells):
                if not (("." in cell or "," in cell) and is_number(cell)):
                    continue
                if not _DECIMAL_OR_THOUSANDS.fullmatch(cell):
                    self._decimal = "." if _is_number_with(cell, ".") else ","
                    return
                if doubt is None and ("," in cell or not points_expected):
                    doubt = column, row
            if doubt is None and (padded := _zeros_beside_whole_numbers(cells)):
                doubt = column, padded[0]
        if doubt is not None:
            column, row = doubt
            complaint = f"{column.cells[row]!r} may be a decimal or thousands; {self._mark_mend}"
            raise column.problem(row, complaint)

    def read(self, column: Column) -> Array:
        """The whole column at once if it is plain, and otherwise cell by cell."""
        values = self._read_plain(column)
        if values is None:
            values = np.array([self._read_cell(column, row) for row in range(len(column.cells))])
        return values

    def _read_plain(self, column: Column) -> Array | None:
        cells = column.cells
        # NumPy would read the code 2026_01 as a number.
        if _holds_any(column, "_" + _OTHER_MARK[self._decimal]):
            return None
        if self._decimal == ",":
            cells = np.strings.replace(cells, ",", ".")
        try:
            values = cells.astype(float)
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None

    def _read_cell(self, column: Column, row: int) -> float:
        cell = column.cells[row]
        if is_missing(cell):
            raise column.problem(row, "a value is missing; fill it in")
        if not is_number(cell):
            raise column.problem(row, f"{cell!r} is not a number; {self._text_mend}")
        among = f"{cell!r} among decimals with {self._decimal!r}"
        if not _is_number_with(cell, self._decimal):
            raise column.problem(row, f"{among}; use one decimal mark throughout")
        other = _OTHER_MARK[self._decimal]
        if other in cell and _DECIMAL_OR_THOUSANDS.fullmatch(cell) and not self._stated:
            raise column.problem(row, f"{among} may be a decimal or thousands; {self._mark_mend}")
        value = float(re.sub(rf"[{other}'’\s]", "", cell).replace(",", "."))
        if not np.isfinite(value):
            raise column.problem(row, f"{cell} is too large; rescale it")
        return value


def _holds_any(column: Column, characters: str) -> bool:
    text = "".join(column.cells.tolist())  # quicker than NumPy's search of each cell
    return any(character in text for character in characters)


def _is_number_with(cell: str, decimal: str) -> bool:
    plain = is_plain_number(cell) and _OTHER_MARK[decimal] not in cell
    return plain or bool(GROUPED_NUMBER[decimal].fullmatch(cell))


def _zeros_beside_whole_numbers(cells: list[str]) -> list[int]:
    """Where 1.200 stands beside 950: decimals would be written 1.2 and 950, or 950.000."""
    if not any(re.fullmatch(r"[-+]?[1-9]\d{1,2}", cell) for cell in cells):
        return []
    return [
        row
        for row, cell in enumerate(cells)
        if cell.endswith("0") and _DECIMAL_OR_THOUSANDS.fullmatch(cell)
    ]
