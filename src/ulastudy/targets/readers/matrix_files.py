"""A matrix in a file, with or without a title and row and column names."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import is_number, is_word, name_key
from ulastudy.targets.readers.numbers import NumberReader
from ulastudy.targets.readers.row_names import are_row_names, are_whole, count_up
from ulastudy.targets.readers.tables import Column, Row, Table, read_table


def read_matrix(path: Path) -> Array:
    return _read_npy(path) if path.suffix.lower() == ".npy" else _read_text(path)


def _read_npy(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            return np.asarray(np.lib.format.read_array(file).astype(float, casting="same_kind"))
    except (ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path.name} is no real array from numpy.save: {error}") from None


def _read_text(path: Path) -> Array:
    table = read_table(path)
    above = list(takewhile(lambda row: _is_title_or_names(table, row), table.head))
    if len(above) == len(table.head):
        raise InputError(f"{path.name} holds no numbers; write one row of the matrix per line")
    first = table.head[len(above)]
    if _numbers_the_columns(table, first):
        above.append(first)
    first_line = above[-1].line + 1 if above else 1
    columns = [table.column(at, first_line) for at in range(table.column_count)]
    columns = [column for column in columns if (column.cells != "").any()]
    name_count = _count_name_columns(columns, has_header=bool(above))
    values = columns[name_count:]
    if not values:
        raise InputError(f"{path.name} holds no numbers; write one row of the matrix per line")
    if name_count:
        headers = [list(filter(None, table.names_in(row))) for row in above]
        headers = [names[-len(values) :] for names in headers if len(names) >= len(values)]
        if headers:
            _check_order(columns[name_count - 1], headers[-1])

    numbers = NumberReader(
        decimal=None,
        text_mend="write a number",
        mark_mend="save with commas between cells, decimal points and no thousands marks",
    )
    all_points = all(np.strings.count(column.cells, ".").all() for column in values)
    points_expected = table.separator in ", " or (table.separator != ";" and all_points)
    numbers.find_decimal_mark(values, points_expected)
    return np.column_stack([numbers.read(column) for column in values])


def _is_title_or_names(table: Table, row: Row) -> bool:
    filled = list(filter(None, row.cells))
    if row.is_comment or not any(map(is_number, filled)):
        return True
    is_full = row.width == table.width and is_number(filled[-1])
    # A line such as "Exported,2026", or names of which only some are numbers.
    return (
        any(map(is_word, filled)) and not is_full and (row.width < table.width or not row.cells[0])
    )


def _numbers_the_columns(table: Table, row: Row) -> bool:
    """Whether a row of whole numbers is a header, as pandas writes one by default."""
    height = int(np.sum(table.lines > row.line))
    filled = list(filter(None, row.cells))
    corner, names = filled[:-height], filled[-height:]
    if not height or len(names) < height or not are_whole(names) or any(map(is_number, corner)):
        return False
    row_names = table.column(0, row.line + 1).cells.tolist()
    return (count_up(names) and not corner) or sorted(names) == sorted(row_names)


def _count_name_columns(columns: list[Column], has_header: bool) -> int:
    """Leading columns of words are row names. So are row numbers that keep it from being square."""
    words = len(list(takewhile(lambda column: not any(map(is_number, column.cells)), columns)))
    extra = len(columns) - len(columns[0].cells) if columns else 0
    if extra <= words or not are_row_names(columns[:extra]):
        return words
    return extra if has_header or count_up(columns[extra - 1].cells.tolist()) else words


def _check_order(row_names: Column, column_names: list[str]) -> None:
    rows = [_variable(name) for name in row_names.cells.tolist()]
    columns = [_variable(name) for name in column_names]
    if rows == columns or len(rows) != len(columns):
        return
    # Row numbers that are not the columns' names need only increase.
    if are_whole(rows) and sorted(rows) != sorted(columns):
        columns = sorted(rows, key=int)
    for at, (row, column) in enumerate(zip(rows, columns, strict=True)):
        if row != column and row in columns:
            raise row_names.problem(
                at,
                f"row {row_names.cells[at]!r} stands where the header has {column_names[at]!r}, so "
                "the rows are not in the order of the columns; put both in the same order",
            )


def _variable(name: str) -> str:
    """A name without what R changes in a header: it writes 'a b' as a.b, and 1 as V1 or X1."""
    return re.sub(r"^[vx](?=\d)|[\W_]", "", name_key(name))
