"""A data file of features and a two-class label."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.categories import indicators, signs
from ulastudy.targets.readers.header import Header, find_header
from ulastudy.targets.readers.numbers import NumberReader
from ulastudy.targets.readers.row_names import are_row_names, are_whole, count_up
from ulastudy.targets.readers.tables import Column, read_table

# What a nameless column is called once pandas or readr has read and saved it again.
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+|_level_\d+)*|Unnamed\.\.\d+(\.\d+)*|\.\.\.\d+", re.I)
# Names that an index often has, though a feature may have them too.
_INDEX_NAME = re.compile(r"index|idx|level_\d+|row[ _.]?(names?|id)|(.*[ _.])?id", re.I)
_COUNTER_NAME = re.compile(r"#|(no|nr|obs|row)\.?|.*(id|[ _.]no\.?|number)", re.I)
_R_INDEX_NAME = re.compile(r"X(\.\d+)?")
_TRUTH = {"false": "0", "true": "1"}


class LabelledData(NamedTuple):
    names: list[str]
    features: Array  # (rows, columns)
    signs: Array  # +1 for the larger number or the later word, else −1


def read_labelled_data(
    path: Path,
    label: str,
    ignore: tuple[str, ...] = (),
    categorical: tuple[str, ...] = (),
    decimal: str | None = None,
) -> LabelledData:
    """Every column is a feature, but for the label, the row names and those to `ignore`."""
    table = read_table(path, known_name=label)
    header = find_header(table, label)
    label_at = header.position(label, "label")
    skipped = {label_at, *(header.position(name, "ignore") for name in ignore)}
    coded = {header.position(name, "categorical") for name in categorical}
    if clash := coded & skipped:
        raise InputError(
            f"{table.name}, column {header.names[min(clash)]!r} is the label or under `ignore`; "
            "remove it from `categorical`"
        )
    row_names = _row_name_positions(header, skipped | coded)
    positions = [at for at in range(len(header.names)) if at not in skipped]
    positions = [at for at in positions if at in coded or not _NO_NAME.fullmatch(header.names[at])]
    if not positions:
        raise InputError(f"{table.name} has no feature column beside {label!r}; add one")

    numbers = NumberReader(
        decimal,
        text_mend="write a number, or list the column under `categorical` or `ignore`",
        mark_mend='set `decimal` to "." or ","',
    )
    numeric = (header.column(at) for at in positions if at not in coded)
    numbers.find_decimal_mark(numeric, points_expected=table.separator in ", ")
    features: list[tuple[str, Array]] = []
    for at in positions:
        name, column = header.names[at], header.column(at)
        if at in coded:
            features += [(f"{name}={level}", ones) for level, ones in indicators(column).items()]
        else:
            _refuse_row_numbers(name, column, after_row_names=bool(row_names))
            features.append((name, _feature(column, numbers)))
    label_signs = signs(header.column(label_at))
    del table, header, numeric  # the text is larger than the numbers, which are about to be copied
    names, values = zip(*features, strict=True)
    return LabelledData(list(names), np.column_stack(values), label_signs)


def _row_name_positions(header: Header, listed: set[int]) -> list[int]:
    """The nameless columns that hold row names. Any other that holds something is refused."""
    nameless = [at for at, name in enumerate(header.names) if _NO_NAME.fullmatch(name)]
    columns = {at: header.column(at) for at in nameless if at not in listed}
    filled = {at: column for at, column in columns.items() if (column.cells != "").any()}
    leading = [at for count, at in enumerate(nameless) if at == count and at in filled]
    # Several leading columns may be the levels of one index, or the indices of several savings.
    nested = bool(leading) and are_row_names([filled[at] for at in leading])
    for at, column in filled.items():
        saved_again = bool(header.names[at]) and are_row_names([column])
        if not (saved_again or (nested and at in leading)):
            pandas_name = header.names[at] or f"Unnamed: {at}"
            raise column.problem(
                int(np.argmax(column.cells != "")),
                "the column has no name in the header; name it if it is a feature, or else remove "
                f"it or list {pandas_name!r} under `ignore`",
            )
    return list(filled)


def _refuse_row_numbers(name: str, column: Column, after_row_names: bool) -> None:
    """Only the user knows whether a column named `id` or `X` that numbers the rows is a feature."""
    from_r = _R_INDEX_NAME.fullmatch(name)
    if _INDEX_NAME.fullmatch(name) or (from_r and after_row_names):
        suspect = are_whole(column.cells.tolist()) and are_row_names([column])
    elif from_r or _COUNTER_NAME.fullmatch(name):
        suspect = count_up(column.cells.tolist())
    else:
        suspect = False
    if suspect:
        mend = "list it under `ignore`, or rename it if it is a feature"
        raise column.problem(0, f"the column seems to number the rows; {mend}")


def _feature(column: Column, numbers: NumberReader) -> Array:
    if column.cells[0].casefold() not in _TRUTH:
        return numbers.read(column)
    digits = [_TRUTH.get(cell.casefold(), cell) for cell in column.cells.tolist()]
    return numbers.read(column._replace(cells=np.array(digits, column.cells.dtype)))
