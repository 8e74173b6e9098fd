"""The header of a data file: where it is, and which column has which name."""

import re
from collections import Counter
from difflib import get_close_matches
from typing import NamedTuple

from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import is_number, name_key
from ulastudy.targets.readers.row_names import count_up
from ulastudy.targets.readers.tables import Column, Row, Table

_LISTED_NAMES = 30  # a message lists no more columns than a reader will scan


class Header(NamedTuple):
    table: Table
    names: list[str]  # one for each column, empty where the file gives none
    first_line: int  # of the data

    def column(self, at: int) -> Column:
        return self.table.column(at, self.first_line, self.names[at])

    def position(self, name: str, key: str) -> int:
        """Where the column is that the study file names under `key`."""
        keys = [name_key(own or f"Unnamed: {at}") for at, own in enumerate(self.names)]
        if name_key(name) in keys:
            return keys.index(name_key(name))
        names = [own for own in self.names if own]
        listed = ", ".join(names[:_LISTED_NAMES] + (["…"] if len(names) > _LISTED_NAMES else []))
        nearest = "".join(f" (nearest: {match!r})" for match in get_close_matches(name, names, 1))
        message = f"{self.table.name} has no column {name!r}{nearest}"
        message += f"; set `{key}` to one of the header's: {listed}"
        if not name.isascii():
            message += '. If these look garbled, save the file as "CSV UTF-8"'
        raise InputError(message)


def find_header(table: Table, label: str) -> Header:
    """The header is the row that names the label, so title lines above it do no harm."""
    row = _row_naming(table, label) or _first_full_row(table, in_comments=not _is_numbered(label))
    names = table.names_in(row)
    if _is_data(table, names, label):
        return _numbered_columns(table, row, label)
    if table.lines[-1] <= row.line:
        raise InputError(f"{table.name} has no rows below its header on line {row.line}")
    for name, count in Counter(name_key(name) for name in names if name).items():
        if count > 1:
            place = f"{table.name}, line {row.line}, column {name!r}"
            raise InputError(f"{place}: the name is repeated; rename one")
    if _omits_row_names(table, row, names):
        names = ["", *names]
    return Header(table, names + [""] * (table.column_count - len(names)), row.line + 1)


def _is_full(table: Table, row: Row) -> bool:
    """Whether the row spans the table, but perhaps for a column of row names."""
    names = table.names_in(row)
    return sum(map(bool, names)) > 1 and Row(row.line, names).width >= table.width - 1


def _first_full_row(table: Table, in_comments: bool) -> Row:
    rows = [row for row in table.head if in_comments or not row.is_comment]
    return next((row for row in rows if _is_full(table, row)), rows[0])


def _row_naming(table: Table, label: str) -> Row | None:
    """The first full row that names the label, or else the last comment or title that does."""
    naming = [row for row in table.head if _names(table.names_in(row), label)]
    # A class may be spelt like the label, as in y and n. It recurs, beside numbers.
    beside_numbers = [
        row for row in naming if not row.is_comment and any(map(is_number, row.cells))
    ]
    if len(beside_numbers) > 1:
        first = _first_full_row(table, in_comments=True)
        naming = [row for row in naming if row.line <= first.line or row not in beside_numbers]
    full = (row for row in naming if not row.is_comment and _is_full(table, row))
    return next(full, naming[-1] if naming else None)


def _names(cells: list[str], label: str) -> bool:
    return sum(map(bool, cells)) > 1 and name_key(label) in map(name_key, cells)


def _is_data(table: Table, names: list[str], label: str) -> bool:
    """Whether what stands in the header's place is a row of values. pandas' 0, 1, 2, … is not."""
    filled = [name for name in names if name]
    words = [name for name in filled if not is_number(name)]
    if not words:
        return not (filled[0] == "0" and count_up(filled))
    if len(words) > 1 or len(filled) == 1:
        return False
    # One word among numbers is a class if it recurs, or if the columns go by number.
    recurs = sum(words[0] in row.cells for row in table.head) > 1
    return recurs or (_is_numbered(label) and label not in words)


def _is_numbered(name: str) -> bool:
    return bool(re.fullmatch(r"[Vv]\d+", name))


def _numbered_columns(table: Table, first: Row, label: str) -> Header:
    if not _is_numbered(label):
        raise InputError(
            f"{table.name} has no column {label!r}, as line {first.line} holds values where the "
            f"header should be; add a header, or set `label` to one of V1 to V{table.width}"
        )
    names = [f"V{at + 1}" if at < table.width else "" for at in range(table.column_count)]
    return Header(table, names, first.line)


def _omits_row_names(table: Table, header: Row, names: list[str]) -> bool:
    """R's write.table gives the row names no cell in the header.

    A last column without a name looks alike, so the first must not pass for a feature.
    """
    if len(names) != table.width - 1:
        return False
    first = table.column(0, header.line + 1)
    cells = first.cells.tolist()
    return first.lines[0] in table.quoted or count_up(cells) or not any(map(is_number, cells))
