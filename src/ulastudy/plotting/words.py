"""Numbers and settings as a figure writes them, in lines that fit."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

SYMBOLS = {"d": "d", "epsilon": r"\varepsilon", "eta": r"\eta", "sigma": r"\sigma", "m": "m"}
_LETTER_WIDTH = 0.46  # in ems: a little more than the font's mean
_PLAIN_RANGE = 1e-3, 1e5  # beyond it, a power of ten is shorter and clearer


def ems(line: str) -> float:
    """Roughly the width of a line, in units of the font size."""
    visible = re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"\\mathrm|\\,|[${}^]", "", line))
    return _LETTER_WIDTH * (len(visible) + visible.count("="))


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
    """For use between dollar signs."""
    value = float(f"{value:.{digits}g}")
    if value == 0 or not np.isfinite(value) or _PLAIN_RANGE[0] <= abs(value) < _PLAIN_RANGE[1]:
        return f"{value:g}".replace("inf", r"\infty")
    factor, _, power = f"{value:e}".partition("e")
    return rf"{float(factor):g}{{\times}}10^{{{int(power)}}}".removeprefix(r"1{\times}")


def between(values: ArrayLike, digits: int = 2) -> str:
    """The least and the largest value, or one number if they look the same."""
    ends = np.nanmin(np.asarray(values, float)), np.nanmax(np.asarray(values, float))
    return " to ".join(dict.fromkeys(f"${number(end, digits)}$" for end in ends))


def slopes(values: Iterable[float]) -> str:
    """Likewise for slopes, which all have two decimals."""
    rounded = [round(value, 2) + 0 for value in values]  # adding zero turns −0 into 0
    ends = dict.fromkeys(f"{end:.2f}" for end in (min(rounded), max(rounded)))
    return " to ".join(ends).replace("-", "−")


def slope_label(value: float) -> str:
    return "" if np.isnan(value) else f"slope\N{NO-BREAK SPACE}{slopes([value])}"


def place(values: Mapping[str, float], symbols: Mapping[str, str] = SYMBOLS) -> str:
    """Such as "d = 8, ε = 0.1". What is NaN is left out."""
    known = {name: value for name, value in values.items() if not np.isnan(value)}
    texts = (str(int(x)) if name in ("d", "m") else number(x) for name, x in known.items())
    return ", ".join(f"${symbols[name]}={text}$" for name, text in zip(known, texts, strict=True))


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
