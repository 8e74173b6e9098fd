"""A CSV file of features and a two-class label."""

from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ulastudy.arrays import Array
from ulastudy.errors import InputError
from ulastudy.targets.tables import MISSING, Table, is_number, read_table


class LabelledData(NamedTuple):
    names: list[str]
    features: Array  # (rows, columns)
    signs: Array  # +1 for the larger number or the later word, else −1


def read_labelled_data(
    path: Path, label: str, ignore: tuple[str, ...], decimal: str | None
) -> LabelledData:
    """Every column but `label` and those to `ignore` is a feature. Names match in any case."""
    table = read_table(path)
    header_line = _header_line(table, label)
    header = table.rows[header_line]
    lines = [line for line in table.rows if line > header_line]
    if not lines:
        raise InputError(f"{table.name} has no rows below its header on line {header_line}")
    for name, count in Counter(name.casefold() for name in header if name).items():
        if count > 1:
            raise table.problem(header_line, repr(name), "the name is repeated; rename one")
    label_at = _position(table, header, label, "label")
    skipped = {label_at, *(_position(table, header, name, "ignore") for name in ignore)}
    columns = {at: repr(name) for at, name in enumerate(header) if at not in skipped}
    for at in (at for at in columns if not header[at]):
        line = next(line for line in table.rows if table.rows[line][at])
        mend = "remove it if it is a row index or a stray value, or else name it"
        raise table.problem(line, str(at + 1), f"the column has no name in the header; {mend}")
    if not columns:
        raise InputError(f"{table.name} has no feature column beside {label!r}; add one")
    features = table.numbers(lines, columns, decimal)
    signs = _signs(table, lines, label_at, label)
    return LabelledData([header[at] for at in columns], features, signs)


def _header_line(table: Table, label: str) -> int:
    """The first row that names the label, so title lines above it do no harm."""
    filled = {line: sum(map(bool, row)) for line, row in table.rows.items()}
    for line, row in table.rows.items():
        if (
            filled[line] > 1
            and not all(map(is_number, row))
            and label.strip().casefold() in map(str.casefold, row)
        ):
            return line
    return max(filled, key=filled.__getitem__)


def _position(table: Table, header: list[str], name: str, key: str) -> int:
    folded = [cell.casefold() for cell in header]
    if name.strip().casefold() in folded:
        return folded.index(name.strip().casefold())
    listed = ", ".join(header[:30]) + (", …" if len(header) > 30 else "")
    nearest = "".join(f" (nearest: {match!r})" for match in get_close_matches(name, header, 1))
    raise InputError(
        f"{table.name} has no column {name!r}{nearest}; set `{key}` to one of the header's: "
        f"{listed}"
    )


def _signs(table: Table, lines: list[int], at: int, label: str) -> Array:
    cells = [table.rows[line][at].casefold() for line in lines]
    for line, cell in zip(lines, cells, strict=True):
        if cell in MISSING - {"none", "-"}:  # these two can name a class
            raise table.problem(
                line, repr(label), "the label is missing; fill it in or drop the row"
            )
    numeric = all(map(is_number, cells))
    values = np.array([float(cell.replace(",", ".")) for cell in cells] if numeric else cells)
    classes, first, counts = np.unique(values, return_index=True, return_counts=True)
    if len(classes) == 1:
        raise InputError(
            f"{table.name}, column {label!r}: every row has the class {cells[0]!r}; "
            "logistic regression needs two"
        )
    if len(classes) > 2:
        rarest = first[counts.argmin()]
        complaint = f"{cells[rarest]!r} is one of {len(classes)} classes; keep exactly two"
        raise table.problem(lines[rarest], repr(label), complaint)
    return np.where(values == classes[1], 1.0, -1.0)
