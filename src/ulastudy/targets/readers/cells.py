"""What the text of one cell can stand for."""

import re
import unicodedata

_MISSING = re.compile(
    r"|na|n/a|n\.a\.|nan|<na>|null|none|missing|[-–—_.?]+|#n/a|#nv|#[\w/]+[!?]", re.IGNORECASE
)
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# Numbers with thousands marks, such as 1,234.5 and 1 234,5, by their decimal mark.
GROUPED_NUMBER = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, a placeholder such as NA or a dash, or an error such as #NUM!."""
    return bool(_MISSING.fullmatch(cell))


def is_plain_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark and no thousands mark."""
    return bool(_PLAIN_NUMBER.fullmatch(cell))


def is_number(cell: str) -> bool:
    return is_plain_number(cell) or any(form.fullmatch(cell) for form in GROUPED_NUMBER.values())


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def name_key(name: str) -> str:
    """What two spellings of a name share: case, outer spaces and a comment's # do not count."""
    bare = name.strip().removeprefix("#").strip() or name.strip()
    return unicodedata.normalize("NFC", bare).casefold()
