"""CSV files as spreadsheets export them: read into text cells, then into numbers."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ulastudy.arrays import Array
from ulastudy.errors import InputError

MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "#n/a", "-"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


@dataclass(frozen=True)
class Table:
    """The rows that hold something, by their line number in the file."""

    name: str
    separator: str
    rows: dict[int, list[str]]

    def problem(self, line: int, column: str, complaint: str) -> InputError:
        return InputError(f"{self.name}, line {line}, column {column}: {complaint}")

    def numbers(self, lines: list[int], columns: dict[int, str], decimal: str | None) -> Array:
        """The given cells as numbers; `columns` maps a position to its name in messages."""
        cells = [
            (line, name, self.rows[line][at]) for line in lines for at, name in columns.items()
        ]
        for line, column, cell in cells:
            if cell.lower() in MISSING:
                raise self.problem(line, column, "a value is missing; fill it in")
            if not is_number(cell):
                mend = "write a number (or code a data column 0/1, or list it under `ignore`)"
                raise self.problem(line, column, f"{cell!r} is not a number; {mend}")
        decimal = decimal or self._decimal_mark(cells)
        for line, column, cell in cells:
            if ("," if decimal == "." else ".") in cell:
                mend = "use one decimal mark and no thousands separator"
                raise self.problem(
                    line, column, f"{cell!r} among decimals with {decimal!r}; {mend}"
                )
        values = np.array([float(cell.replace(",", ".")) for _, _, cell in cells])
        for index in np.flatnonzero(~np.isfinite(values)):
            raise self.problem(*cells[index][:2], f"{cells[index][2]} is too large; rescale it")
        return values.reshape(len(lines), len(columns))

    def _decimal_mark(self, cells: list[tuple[int, str, str]]) -> str:
        """The mark of the first number in which it cannot be a thousands separator."""
        marked = [(line, column, cell) for line, column, cell in cells if {*cell} & {",", "."}]
        for _, _, cell in marked:
            if not _THOUSANDS.fullmatch(cell) or ("." in cell and self.separator != ";"):
                return "," if "," in cell else "."
        for line, column, cell in marked:
            mend = "save with commas and decimal points (or, for `logistic`, set `decimal`)"
            raise self.problem(line, column, f"{cell!r} may be a decimal or thousands; {mend}")
        return "."


def read_table(path: Path) -> Table:
    """Split on the separator that most lines hold; a comma comes late, as it may be a decimal."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        filled = [line for line in lines if line.strip()]
        common = (s for s in "\t;|, " if 2 * sum(s in line for line in filled) > len(filled))
        separator = next(common, ",")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        numbered = [(reader.line_num, row) for row in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path.name} is not UTF-8 CSV ({error}); save it as CSV UTF-8") from None
    cleaned = ((line, [cell.strip().replace("−", "-") for cell in row]) for line, row in numbered)
    rows = {line: row for line, row in cleaned if any(row)}
    if not rows:
        raise InputError(f"{path.name} is empty")
    width = max(map(len, rows.values()))
    padded = {line: row + [""] * (width - len(row)) for line, row in rows.items()}
    used = [at for at in range(width) if any(row[at] for row in padded.values())]
    return Table(path.name, separator, {n: [row[at] for at in used] for n, row in padded.items()})
