"""A text file as a table of cells that remember their line."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple, TextIO

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.encoding import encoding_of
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import is_number, name_key

_SEPARATORS = "\t;|, "  # of two that fit equally well, the earlier is rarer inside a cell
_HEAD_CHARACTERS = 2**17  # room for any title and header, yet examined in a moment
_BLOCK_ROWS = 2000  # only this many rows at a time are Python strings, which are large
_SAVE_AS_TEXT = 'save it as text, which Excel calls "CSV UTF-8"'


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell.strip()), default=0)

    @property
    def is_comment(self) -> bool:
        return self.cells[0] == "#" or self.cells[0].startswith("# ")


class Column(NamedTuple):
    file: str
    name: str  # as messages show it
    lines: Array
    cells: Array  # of strings

    def problem(self, row: int, complaint: str) -> InputError:
        return InputError(f"{self.file}, line {self.lines[row]}, column {self.name}: {complaint}")


@dataclass(frozen=True)
class Table:
    """The rows of a file that hold something."""

    name: str
    separator: str
    head: list[Row]  # the first rows, in which to look for titles and the header
    quoted: set[int]  # the lines of the head that begin with a quotation mark
    width: int  # of a typical row
    lines: Array  # of the rows in `blocks`, which leave out comments
    blocks: list[Array]  # of strings

    @property
    def column_count(self) -> int:
        return max(len(block[0]) for block in self.blocks)

    def column(self, at: int, first_line: int, name: str | None = None) -> Column:
        """The cells at position `at`, from `first_line` down; short rows give empty cells."""
        parts = [
            block[:, at] if at < block.shape[1] else np.zeros(len(block), block.dtype)
            for block in self.blocks
        ]
        start = np.searchsorted(self.lines, first_line)
        cells = np.strings.strip(np.concatenate(parts)[start:])
        return Column(self.name, repr(name) if name else str(at + 1), self.lines[start:], cells)

    def names_in(self, row: Row) -> list[str]:
        """A row's cells as names. numpy.savetxt writes them as a comment, separated at will."""
        if not row.is_comment or (row.cells[0] == "#" and self.separator != " "):
            return row.cells
        if self.separator != " " and row.width > 1:
            return [row.cells[0].removeprefix("# "), *row.cells[1:]]
        text = " ".join(row.cells).removeprefix("#").strip()
        return re.split(r"\s*[,;\t]\s*", text) if re.search("[,;\t]", text) else text.split()


def read_table(path: Path, known_name: str | None = None) -> Table:
    """Read a delimited text file. The name of one of its columns helps to tell the separator."""
    with path.open(encoding=encoding_of(path)) as file:
        try:
            return _read(file, path.name, known_name)
        except (csv.Error, UnicodeError) as error:
            raise InputError(f"{path.name} cannot be read ({error}); {_SAVE_AS_TEXT}") from None


def _read(file: TextIO, name: str, known_name: str | None) -> Table:
    start = file.readlines(_HEAD_CHARACTERS)
    separator = max(_SEPARATORS, key=lambda candidate: _fit(_head(start, candidate), known_name))
    head = _head(start, separator)
    widths = [row.width for row in _below_titles(head)]
    if not widths:
        raise InputError(f"{name} is empty")
    width = median_high(widths)
    # A cell may begin with "# ", so a row as wide as the table is data, unless spaces split it.
    rows = (
        row
        for row in _rows(chain(start, file), separator)
        if not row.is_comment or (row.width == width and separator != " ")
    )
    lines, blocks, spanning = [], [], []
    while block := list(islice(rows, _BLOCK_ROWS)):
        longest = max(len(row.cells) for row in block)
        padded = [row.cells + [""] * (longest - len(row.cells)) for row in block]
        blocks.append(np.array(padded, dtype=np.dtypes.StringDType()))
        lines += [row.line for row in block]
        spanning += [row.line for row in block if "\n" in "".join(row.cells)]
    if spanning:
        _check_quotes(file, name, separator, spanning[0])
    quoted = {line for line, text in enumerate(start, 1) if text.startswith('"')}
    return Table(name, separator, head, quoted, width, np.array(lines), blocks)


def _head(lines: list[str], separator: str) -> list[Row]:
    return [Row(row.line, [cell.strip() for cell in row.cells]) for row in _rows(lines, separator)]


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    lines = (line.replace("−", "-") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if any(map(str.strip, cells)):
            yield Row(line, cells)
        line = reader.line_num + 1


def _check_quotes(file: TextIO, name: str, separator: str, first_line: int) -> None:
    """A cell may span lines, but one whose quotation mark is never closed swallows rows."""
    file.seek(0)
    lines = islice(file, first_line - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for _ in reader:
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed; close or remove it"
        ) from None


def _fit(head: list[Row], known_name: str | None) -> tuple[bool, int]:
    """How well a separator split the head: it should lay bare the known name, and then the most
    numbers. csv.Sniffer counts characters instead, so titles and decimal commas mislead it."""
    rows = [row for row in head if not row.is_comment]
    split = [row for row in rows if row.width > 1]
    names = {name_key(cell) for row in split for cell in row.cells}
    named = known_name is not None and name_key(known_name) in names and 2 * len(split) > len(rows)
    values = [cell for row in _below_titles(head) if row.width > 1 for cell in row.cells]
    return named, sum(map(is_number, values))


def _below_titles(head: list[Row]) -> list[Row]:
    """The later half of the rows that are not comments."""
    rows = [row for row in head if not row.is_comment]
    return rows[len(rows) // 2 :]
