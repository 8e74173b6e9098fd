"""A data file of features and a two-class label."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.targets.readers.categories import indicators, signs
from ulastudy.targets.readers.cells import are_row_numbers, count_up, is_word
from ulastudy.targets.readers.header import Header, find_header
from ulastudy.targets.readers.numbers import decimal_mark, read_numbers
from ulastudy.targets.readers.tables import Column, read_table

# What a nameless column is called, also once pandas or readr has read and saved it again.
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+|_level_\d+)*|Unnamed\.\.\d+(\.\d+)*|\.\.\.\d+", re.I)
_ID_NAME = re.compile(r"idx|row[ _.]?(names?|id)|(.*[ _.])?id", re.I)
_CAMEL_CASE_ID = re.compile(r".*[a-z](Id|ID)")
_RESET_INDEX = re.compile(r"index|level_\d+", re.I)  # as pandas' reset_index names an index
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
    header = find_header(read_table(path), label)
    label_at = header.position(label, "label")
    skipped = {label_at, *(header.position(name, "ignore") for name in ignore)}
    coded = {header.position(name, "categorical") for name in categorical}
    if clash := coded & skipped:
        raise header.column(min(clash)).problem(0, "it is no feature; remove it from `categorical`")
    named = [at for at, name in enumerate(header.names) if not _NO_NAME.fullmatch(name)]
    first_named = min(named, default=0)
    _check_nameless(header, first_named, accounted_for={*named, *skipped, *coded})
    numeric = set(named) - skipped - coded
    if not numeric | coded:
        raise InputError(f"{path.name} has no feature column beside {label!r}; add one")

    mark = decimal or decimal_mark(map(header.column, sorted(numeric)))
    features: list[tuple[str, Array]] = []
    for at in sorted(numeric | coded):
        name, column = header.names[at], header.column(at)
        if at in coded:
            features += [(f"{name}={level}", ones) for level, ones in indicators(column).items()]
            continue
        _refuse_row_numbers(name, column, is_first=at == first_named, after_index=first_named > 0)
        if column.cells[0].casefold() in _TRUTH:
            column = column._replace(cells=[_TRUTH.get(c.casefold(), c) for c in column.cells])
        features.append((name, read_numbers(column, mark, mark_is_stated=decimal is not None)))
    column = header.column(label_at)
    label_signs = signs(column)
    del header, column  # the text is larger than the numbers, which are about to be copied
    names, values = zip(*features, strict=True)
    return LabelledData(list(names), np.column_stack(values), label_signs)


def _check_nameless(header: Header, first_named: int, accounted_for: set[int]) -> None:
    """A column without a name must be empty, or come first and hold row names."""
    columns = {at: header.column(at) for at in range(len(header.names)) if at not in accounted_for}
    filled = {at: column for at, column in columns.items() if any(column.cells)}
    for at, column in filled.items():
        if at >= first_named or not _are_row_names(column.cells):
            pandas_name = header.names[at] or f"Unnamed: {at}"
            mend = f"name it if it is a feature, or else list {pandas_name!r} under `ignore`"
            row = next(row for row, cell in enumerate(column.cells) if cell)
            raise column.problem(row, f"the column has no name in the header; {mend}")


def _are_row_names(cells: list[str]) -> bool:
    """Words or row numbers. They repeat where rows were resampled or tables joined."""
    return are_row_numbers(cells) or any(map(is_word, cells))


def _counts_rows(cells: list[str]) -> bool:
    """0, 1, 2, … or 1, 2, 3, … in any order, or starting again at 0 for each joined table."""
    if len(cells) < 3 or not all(map(str.isdecimal, cells)):
        return False
    restarts = all(after in (0, before + 1) for before, after in pairwise(map(int, cells)))
    return (cells[:3] == ["0", "1", "2"] and restarts) or count_up(sorted(cells, key=int))


def _refuse_row_numbers(name: str, column: Column, is_first: bool, after_index: bool) -> None:
    """Only the user knows whether a named column that numbers the rows is a feature."""
    complaint = "the column seems to number the rows; list it under `ignore`, or to keep it,"
    if is_first and _counts_rows(column.cells):
        raise column.problem(0, f"{complaint} move it behind another column")
    if _is_named_index(name, column.cells, after_index):
        raise column.problem(0, f"{complaint} rename it")


def _is_named_index(name: str, cells: list[str], after_index: bool) -> bool:
    if _RESET_INDEX.fullmatch(name):  # level_1 may also be an indicator from pandas' get_dummies
        return _are_row_names(cells) and not set(map(str.casefold, cells)) <= {"0", "1", *_TRUTH}
    is_id = _ID_NAME.fullmatch(name) or _CAMEL_CASE_ID.fullmatch(name)
    if is_id or (name == "X" and after_index):  # X is R's old index
        return _are_row_names(cells) and len(set(cells)) == len(cells)
    return False
