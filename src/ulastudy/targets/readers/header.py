"""The header of a data file: where it is, and which column has which name."""

from difflib import get_close_matches
from itertools import takewhile
from textwrap import shorten
from typing import NamedTuple

from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import are_row_numbers, count_up, is_number, is_word, name_key
from ulastudy.targets.readers.tables import Column, Row, Table, names_in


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
        nearest = "".join(f" (nearest: {own!r})" for own in get_close_matches(name, self.names, 1))
        listed = shorten(", ".join(map(repr, filter(None, self.names))), width=400)
        raise InputError(
            f"{self.table.name} has no column {name!r}{nearest}; set `{key}` to one of {listed}. "
            f'If these are garbled, save it as "CSV UTF-8". {self.table.separator_advice}'
        )


def find_header(table: Table, label: str) -> Header:
    """The header is the row that names the label, so title lines above it do no harm."""
    row = _row_naming(table, label)
    if row is None:
        row = next(row for row in table.head if not row.is_comment and row.width >= table.width)
        if any(map(is_number, row.cells)) and not _numbers_columns(row):
            names = [f"V{at + 1}" if at < table.width else "" for at in range(table.column_count)]
            if label.upper() not in names:
                raise InputError(
                    f"{table.name} has no column {label!r}, as line {row.line} holds values where "
                    f"the header should be; add a header, or set `label` to one of V1 to "
                    f"V{table.width}. {table.separator_advice}"
                )
            return Header(table, names, first_line=1)
    if table.lines[-1] <= row.line:
        raise InputError(f"{table.name} has no rows below its header on line {row.line}")
    names = names_in(row)
    keys = [name_key(name) for name in names if name]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        place = f"{table.name}, line {row.line}, column {repeated[0]!r}"
        raise InputError(f"{place}: the name is repeated; rename one")
    if len(names) == table.width - 1 and _has_row_names(table, row):
        names = ["", *names]  # R's write.table gives the row names no cell in the header
    return Header(table, names + [""] * (table.column_count - len(names)), row.line + 1)


def _row_naming(table: Table, label: str) -> Row | None:
    def names_label(row: Row) -> bool:
        names = names_in(row)
        return len(names) >= table.width - 1 and name_key(label) in map(name_key, names)

    rows = [row for row in table.head if not row.is_comment and row.width > 1 and names_label(row)]
    if words := [row for row in rows if not any(map(is_number, row.cells))]:
        return words[0]
    if comments := list(filter(names_label, takewhile(lambda row: row.is_comment, table.head))):
        return comments[-1]
    # Beside numbers, a word that recurs is a class spelt like the label, as in y and n.
    if len(rows) == 1 or (rows and _numbers_columns(rows[0])):
        return rows[0]
    return None


def _numbers_columns(row: Row) -> bool:
    """Whether the row's numbers are pandas' default names 0, 1, 2, …"""
    numbers = list(filter(is_number, row.cells))
    return numbers[:2] == ["0", "1"] and count_up(numbers)


def _has_row_names(table: Table, header: Row) -> bool:
    """A last column without a name looks alike, so the first must not pass for a feature."""
    cells = table.column(0, header.line + 1).cells
    if table.head[-1].is_quoted or count_up(cells) or not any(map(is_number, cells)):
        return True
    if not are_row_numbers(cells) and not any(map(is_word, cells)):
        return False
    # Unquoted decimal commas also give each row of a comma-separated file one cell too many.
    has_points = any("." in cell for row in table.head[1:] for cell in row.cells)
    if len(set(cells)) == len(cells) and (table.separator != "," or has_points):
        return True
    raise InputError(
        f"{table.name}, line {header.line}: the header has one name too few. If the first column "
        "holds row names, begin the header with an empty cell; otherwise name the last column, "
        f"or quote any decimal commas. {table.separator_advice}"
    )
