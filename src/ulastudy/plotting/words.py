"""Numbers and settings as a figure writes them, in lines that fit."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ulastudy.common import wording

SYMBOLS = {"epsilon": r"\varepsilon", "eta": r"\eta", "sigma": r"\sigma"}
_COUNTS = "d", "m", "n", "N", "t"  # which are never rounded
_LETTER_WIDTH = 0.43  # in ems: a little more than the font's mean
_TIE = "\N{NO-BREAK SPACE}"


def ems(line: str) -> float:
    """Roughly the width of a line, in units of the font size."""
    visible = re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"\\mathrm|\\,|[${}^]", "", line))
    return _LETTER_WIDTH * (len(visible) + visible.count("=") / 2)


def wrap(text: str, width: float) -> str:
    """To a width in ems. Formulas must be written without spaces, and then stay whole."""
    letters, lines = max(1, int(width / _LETTER_WIDTH)), []
    for paragraph in text.split("\n"):
        line = ""
        for word in paragraph.split(" "):
            for piece in [word] if "$" in word else textwrap.wrap(word, letters):
                if line and ems(f"{line} {piece}") > width:
                    lines.append(line)
                    line = ""
                line = f"{line} {piece}".strip()
        lines.append(line)
    return "\n".join(lines)


def number(value: float, digits: int = 3) -> str:
    return _with_exponents(wording.number(value, digits))


def between(values: pd.Series, digits: int = 2) -> str:
    """The least and the largest value, or one number if they look the same."""
    return _with_exponents(wording.span([values.min(), values.max()], digits))


def _with_exponents(text: str) -> str:
    """The font lacks most superscript digits, so they become a formula."""
    return re.sub(
        "[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda found: f"$^{{{unicodedata.normalize('NFKC', found[0])}}}$", text
    )


def slope_label(value: float) -> str:
    return "" if np.isnan(value) else f"slope{_TIE}{wording.decimals(value)}"


def place(values: Mapping[str, float], symbols: Mapping[str, str] = SYMBOLS) -> str:
    """Such as "d = 8, ε = 0.1". What is NaN is left out."""
    parts = []
    for name, value in values.items():
        if not np.isnan(value):
            whole = name in _COUNTS and np.isfinite(value)
            text = wording.whole(value) if whole else number(value)
            parts.append(f"${symbols.get(name, name)}${_TIE}={_TIE}{text}")
    return ", ".join(parts)


class Places(NamedTuple):
    """Where each curve of a panel lies, so that none is at an unstated d, ε or η."""

    shared: str  # for the title
    own: dict[str, str]  # by target, for its label: whatever differs from the title


def places(rows: pd.DataFrame, columns: list[str], symbols: Mapping[str, str] = SYMBOLS) -> Places:
    """A value goes in the title if most targets have it. Each target has one in each column."""
    first = rows.groupby("target", sort=False)[columns].first()
    shared = {}
    for name in columns:
        counts = first[name].value_counts()
        if len(counts) and 2 * counts.iloc[0] > len(first):
            shared[name] = counts.index[0]
    own = {
        target: place({name: x for name, x in row.items() if x != shared.get(name)}, symbols)
        for target, row in first.iterrows()
    }
    return Places(place(shared, symbols), own)


def joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)
