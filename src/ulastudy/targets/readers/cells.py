"""What the text of a cell can stand for."""

import re
import unicodedata

_MISSING = re.compile(r"|na|n/a|n\.a\.|nan|<na>|null|none|missing|[-–—_.?]+|#n/a|#nv|#[\w/]+[!?]")
# A number, by its decimal mark: plain, or with thousands marks as in 1,234.5 and 1 234,5.
NUMBER = {
    ".": re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?)"),
    ",": re.compile(r"[-+]?((\d+,?\d*|,\d+)([eE][-+]?\d+)?|[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?)"),
}


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, a placeholder such as NA or a dash, or an error such as #NUM!."""
    return bool(_MISSING.fullmatch(cell.casefold()))


def is_number(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in NUMBER.values())


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def count_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, … as in pandas, or 1, 2, 3, … as in R."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))


def are_row_numbers(cells: list[str]) -> bool:
    """Whether the cells are whole numbers, but for R's names of the copies of row 7: 7.1, 7.2."""
    whole = set(filter(str.isdecimal, cells))
    copies = [cell.partition(".") for cell in cells if cell not in whole]
    are_copies = all(row in whole and copy.isdecimal() for row, _, copy in copies)
    return are_copies and len(set(copies)) == len(copies)


def name_key(name: str) -> str:
    """What two spellings of a name share: case, outer spaces and a comment's # do not count."""
    return unicodedata.normalize("NFC", name.strip().lstrip("# ") or name).casefold()
