"""A matrix in a file, with or without a title and row and column names."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.cells import count_up, is_number, is_word, name_key
from ulastudy.targets.readers.numbers import decimal_mark, read_numbers
from ulastudy.targets.readers.tables import Column, Row, Table, names_in, read_table


def read_npy(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            return np.asarray(np.lib.format.read_array(file).astype(float, casting="same_kind"))
    except (ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path.name} is no real array from numpy.save: {error}") from None


def read_text(path: Path) -> Array:
    table = read_table(path)
    above = list(takewhile(lambda row: _is_title_or_header(table, row), table.head))
    first_line = above[-1].line + 1 if above else 1
    columns = [table.column(at, first_line) for at in range(table.column_count)]
    columns = [column for column in columns if any(column.cells)]
    if not any(is_number(cell) for column in columns for cell in column.cells):
        mend = f"write one row of the matrix per line. {table.separator_advice}"
        raise InputError(f"{path.name} holds no numbers; {mend}")
    size = len(columns[0].cells)
    headers = [list(filter(None, names_in(row))) for row in above]
    header = next((names[-size:] for names in reversed(headers) if len(names) >= size), [])
    row_names = None
    while _holds_row_names(columns[0].cells, header, is_spare=len(columns) > size):
        row_names = columns.pop(0)
    if row_names is not None and len(header) == len(columns):
        _check_order(row_names, header)
    mark = decimal_mark(columns)
    return np.column_stack([read_numbers(column, mark) for column in columns])


def _is_title_or_header(table: Table, row: Row) -> bool:
    numbers = list(filter(is_number, row.cells))
    if row.is_comment or not numbers:
        return True
    # Whole numbers are names if there is one for each row below, and they count or name those rows.
    below = table.column(0, row.line + 1).cells
    one_each = len(numbers) == len(below) and all(map(str.isdecimal, numbers))
    if one_each and (count_up(numbers) or set(numbers) == set(below)):
        return True
    # A line such as "Exported,2026", or names of which only some are numbers.
    return any(map(is_word, row.cells)) and (row.width != table.width or not row.cells[0])


def _holds_row_names(cells: list[str], header: list[str], is_spare: bool) -> bool:
    """Words are names. So are numbers in a spare column, if they count or match the header."""
    if not any(map(is_number, cells)):
        return not any(re.search(r"\d[;\t|]", cell) for cell in cells)  # unless split wrongly
    counts = len(cells) > 1 and count_up(cells)  # a lone 1,25 may have a decimal comma
    return is_spare and (counts or set(_variables(cells)) == set(_variables(header)))


def _check_order(row_names: Column, header: list[str]) -> None:
    rows, columns = _variables(row_names.cells), _variables(header)
    for at, (row, column) in enumerate(zip(rows, columns, strict=True)):
        if row != column and row in columns and not (count_up(rows) and count_up(columns)):
            raise row_names.problem(
                at,
                f"row {row_names.cells[at]!r} stands where the header has {header[at]!r}, so "
                "the rows are not in the order of the columns; put both in the same order",
            )


def _variables(names: list[str]) -> list[str]:
    """Names without what R changes in a header: it writes 'a b' as a.b, and 1 as V1 or X1."""
    return [re.sub(r"^[vx](?=\d)|[\W_]", "", name_key(name)) for name in names]
