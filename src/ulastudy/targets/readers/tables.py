"""A text file as a table of cells that remember their line."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.encoding import encoding_of
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import is_number

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "|", ",": "commas", " ": "spaces"}
_HEAD_LINES = 200  # room for any title and header
_SAMPLE_CHARACTERS = 2**15  # dozens of rows, yet judged in a moment
_BLOCK_ROWS = 2000  # only this many rows at a time are Python strings, which are large
_LONGEST_CELL = 2**31 - 1  # the most that `csv` takes on every system; its default is 131,072
_LONE_NUMBER = re.compile(r"(^|[\t;|, ])-?\d+([\t;|,.]|$)")
_COMMENT = re.compile(r"#( |$)")  # as numpy.savetxt writes its header and footer


class Row(NamedTuple):
    line: int
    cells: list[str]
    is_comment: bool
    is_quoted: bool  # its first cell is

    @property
    def width(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell.strip()), default=0)


class Column(NamedTuple):
    table: "Table"
    name: str  # as messages show it
    lines: Array
    cells: list[str]

    def problem(self, row: int, complaint: str) -> InputError:
        place = f"{self.table.name}, line {self.lines[row]}, column {self.name}"
        return InputError(f"{place}: {complaint}")


class Table(NamedTuple):
    name: str
    separator: str
    head: list[Row]  # the first rows, in which to look for titles and the header
    width: int  # of a typical row
    lines: Array  # of the rows in `blocks`, which leave out comments and empty rows
    blocks: list[Array]  # of strings

    @property
    def column_count(self) -> int:
        return max(len(block[0]) for block in self.blocks)

    @property
    def separator_advice(self) -> str:
        """Ends the messages that a wrong separator leads to."""
        separator = _SEPARATORS[self.separator]
        return f"Cells were split at {separator}; if that is wrong, remove titles and quote text"

    def column(self, at: int, first_line: int, name: str = "") -> Column:
        """The cells at position `at`, from `first_line` down; short rows give empty cells."""
        cells: list[str] = []
        for block in self.blocks:
            cells += block[:, at].tolist() if at < block.shape[1] else [""] * len(block)
        start = np.searchsorted(self.lines, first_line)
        return Column(self, repr(name) if name else str(at + 1), self.lines[start:], cells[start:])


def read_table(path: Path) -> Table:
    csv.field_size_limit(_LONGEST_CELL)
    with path.open(encoding=encoding_of(path)) as file:
        start = list(islice(file, _HEAD_LINES))
        separator = _separator(start)
        rows = _rows(chain(start, file), separator, path.name)
        head = list(islice(rows, _HEAD_LINES))
        widths = [row.width for row in head if not row.is_comment]
        if not widths:
            raise InputError(f"{path.name} is empty")
        width = median_high(widths[len(widths) // 2 :])  # titles are in the first half
        data = (row for row in chain(head, rows) if _is_data(row, width, separator))
        lines, blocks = [], []
        while block := list(islice(data, _BLOCK_ROWS)):
            longest = max(len(row.cells) for row in block)
            padded = [_padded(row.cells, longest) for row in block]
            blocks.append(np.array(padded, dtype=np.dtypes.StringDType()))
            lines += [row.line for row in block]
    return Table(path.name, separator, head, width, np.array(lines), blocks)


def _padded(cells: list[str], width: int) -> list[str]:
    return cells if len(cells) == width else cells + [""] * (width - len(cells))


def _is_data(row: Row, width: int, separator: str) -> bool:
    """A cell may begin with "# ", so a comment that is shaped like the other rows is one too."""
    if not row.is_comment:
        return True
    if separator == " ":  # such a cell would be quoted
        return False
    return row.width == width or (len(row.cells) >= width and any(map(is_number, row.cells)))


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector  # most jobs read no table

    # Spaces that only align the columns would count as empty cells.
    rows = [re.sub(" +", " ", line.strip(" \n")) for line in lines if not _COMMENT.match(line)]
    rows = [row for row in rows if row]
    # Titles mislead the detector, but the header, just above the first number, helps it.
    header = next((k for k, row in enumerate(rows[1:]) if _LONE_NUMBER.search(row)), 0)
    sample = "\n".join(rows[header:])[:_SAMPLE_CHARACTERS]
    dialect = Detector().detect(sample, delimiters=list(_SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _rows(lines: Iterable[str], separator: str, file: str) -> Iterator[Row]:
    """The rows that hold something."""
    lines, copies = tee(line.replace("−", "-") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            text = list(islice(copies, reader.line_num + 1 - line))
            if len(text) > 1:  # either a cell spans lines, or an open quotation swallows rows
                list(csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True))
            cells = list(map(str.strip, cells))
            if any(cells):
                yield Row(line, cells, bool(_COMMENT.match(text[0])), text[0].startswith('"'))
            line += len(text)
    except csv.Error:
        raise InputError(f"{file}, line {line}: a quotation mark is not closed; close it") from None


def names_in(row: Row) -> list[str]:
    """A row's cells as names. numpy.savetxt writes them as a comment, separated at will."""
    if not row.is_comment:
        return row.cells
    if row.width > 1 and row.cells[0] != "#":
        return [row.cells[0].removeprefix("# "), *row.cells[1:]]
    text = " ".join(row.cells).removeprefix("#").strip()
    return re.split(r"\s*[,;\t]\s*", text) if re.search("[,;\t]", text) else text.split()
