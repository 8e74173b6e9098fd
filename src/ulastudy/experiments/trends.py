"""What a fitted slope allows one to say."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum

from ulastudy.common.wording import decimals, interval, listed
from ulastudy.datasets.tidy import Measured, Row

# A tenth of the slope on N(0, I). An exact law has intervals so narrow that a far smaller
# difference would be significant, and still mean nothing to a reader.
NEGLIGIBLE_SLOPE = 0.05


class Side(Enum):
    ABOVE = "above"
    LEVEL = "level"
    BELOW = "below"


def measured(row: Row, name: str) -> Measured:
    return Measured(row[name], row[f"{name}_low"], row[f"{name}_high"])


def side_of(value: Measured, level: float, negligible: float = 0) -> Side:
    """LEVEL unless the whole interval lies on one side, and the difference is not negligible."""
    if value.low > level and value.value > level + negligible:
        return Side.ABOVE
    if value.high < level and value.value < level - negligible:
        return Side.BELOW
    return Side.LEVEL


def by_side(slopes: Mapping[str, Measured], level: float, phrases: Mapping[Side, str]) -> str:
    """As in "grows on a and b, and falls on c". `slopes` has one for each name."""
    sides = {name: side_of(slope, level, NEGLIGIBLE_SLOPE) for name, slope in slopes.items()}
    clauses = []
    for side, phrase in phrases.items():
        names = [name for name in sides if sides[name] is side]
        if len(names) == len(sides) > 2:
            clauses.append(f"{phrase} on all {len(names)} targets")
        elif names:
            clauses.append(f"{phrase} on {listed(names)}")
    return joined(clauses)


def trends(slopes: Mapping[str, Measured]) -> str:
    phrases = {Side.ABOVE: "grows", Side.LEVEL: "shows no clear trend", Side.BELOW: "falls"}
    return by_side(slopes, 0, phrases)


def joined(clauses: Iterable[str]) -> str:
    """With commas throughout, since a clause may hold an "and" of its own."""
    *others, last = clauses
    return ", ".join([*others, f"and {last}"]) if others else last


def with_prediction(row: Row, name: str) -> str:
    """The slope `name` and its interval, beside the predicted slope if there is one."""
    predicted = row.get(f"{name}_predicted", math.nan)
    beside = "" if math.isnan(predicted) else f" (predicted {decimals(predicted)})"
    return interval(row, name) + beside
