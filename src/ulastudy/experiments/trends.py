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
    CLOSE = "close"  # known to differ by little, if at all
    UNCLEAR = "unclear"
    BELOW = "below"


_TRENDS = {
    Side.ABOVE: "grows",
    Side.CLOSE: "hardly changes",
    Side.UNCLEAR: "shows no clear trend",
    Side.BELOW: "falls",
}


def measured(row: Row, name: str) -> Measured:
    return Measured(row[name], row[f"{name}_low"], row[f"{name}_high"])


def side_of(value: Measured, level: float, negligible: float = 0) -> Side:
    """A difference is negligible only if its interval is no wider than that either way."""
    differences = value.value - level, value.value - value.low, value.high - value.value
    if all(abs(difference) < negligible for difference in differences):
        return Side.CLOSE
    if value.low > level:
        return Side.ABOVE
    if value.high < level:
        return Side.BELOW
    return Side.UNCLEAR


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
    return by_side(slopes, 0, _TRENDS)


def fitted_range(ranges: Iterable[str]) -> str:
    """Ranges that differ go unnamed, since a trend need not hold over their union."""
    first, *others = set(ranges)
    return "within each fitted range" if others else f"from {first}"


def joined(clauses: Iterable[str]) -> str:
    """With commas throughout, since a clause may hold an "and" of its own."""
    *others, last = clauses
    return ", ".join([*others, f"and {last}"]) if others else last


def with_prediction(row: Row, name: str) -> str:
    """The slope `name` and its interval, beside the predicted slope if there is one."""
    predicted = row.get(f"{name}_predicted", math.nan)
    beside = "" if math.isnan(predicted) else f" (predicted {decimals(predicted)})"
    return interval(row, name) + beside
