"""Numbers and lists as people write them in a sentence."""

import math
from collections.abc import Iterable
from typing import Any

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST_PLAIN, _LARGEST_PLAIN = 0.001, 9999  # beyond these, zeros are hard to count


def number(value: float, digits: int = 3) -> str:
    """With at most so many significant digits: 0.05, 1200, 10⁻⁶ or 2·10⁴."""
    if math.isnan(value):
        return "unknown"
    if value < 0:
        return "−" + number(-value, digits)
    if math.isinf(value):
        return "∞"
    scientific = f"{abs(value):.{digits - 1}e}"
    rounded = float(scientific)
    if rounded == 0 or _SMALLEST_PLAIN <= rounded <= _LARGEST_PLAIN:
        return f"{rounded:g}"
    mantissa, exponent = scientific.split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}·{power}"


def whole(value: float) -> str:
    """A dimension or a count, with every digit: 4096 or 1,048,576."""
    return f"{value:,.0f}" if value > _LARGEST_PLAIN else f"{value:.0f}"


def decimals(value: float) -> str:
    """For gaps and slopes, which are compared by their differences: 0.50 or −0.04."""
    if not abs(value) <= _LARGEST_PLAIN:
        return number(value)
    return f"{round(value, 2) + 0:.2f}".replace("-", "−")  # adding 0 turns −0 into 0


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"


def interval(row: Any, name: str) -> str:
    """The value `name` with its 95% interval, unless that is too narrow to show."""
    value, low, high = (decimals(row[name + end]) for end in ("", "_low", "_high"))
    return value if low == high else f"{value} [{low}, {high}]"


def from_to(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def whole_span(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return from_to(whole(ordered[0]), whole(ordered[-1]))


def span(values: Iterable[float], digits: int = 3) -> str:
    """From the least to the greatest: "0.62 to 7.3"."""
    ordered = sorted(values)
    return from_to(number(ordered[0], digits), number(ordered[-1], digits))


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{whole(count)} {noun}s"


def listed(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
