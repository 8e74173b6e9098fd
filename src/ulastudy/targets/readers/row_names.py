"""Telling the row names that R and pandas write from columns of values."""

from collections.abc import Sequence
from itertools import pairwise

from ulastudy.targets.readers.cells import is_word
from ulastudy.targets.readers.tables import Column


def are_whole(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() for cell in cells)


def count_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, … as in pandas, or 1, 2, 3, … as in R."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))


def are_row_names(columns: list[Column]) -> bool:
    """Whether the columns hold words or whole numbers that together tell the rows apart.

    That covers a filtered, shuffled or nested index. Tables joined end to end restart their count.
    """
    levels = [column.cells.tolist() for column in columns]
    if not all(are_whole(cells) or any(map(is_word, cells)) for cells in levels):
        return False
    distinct = len(set(zip(*levels, strict=True))) == len(levels[0])
    return distinct or all(map(_counts_and_restarts, levels))


def _counts_and_restarts(cells: list[str]) -> bool:
    if not are_whole(cells) or cells[:3] != ["0", "1", "2"]:
        return False
    return all(after in (0, before + 1) for before, after in pairwise(map(int, cells)))
