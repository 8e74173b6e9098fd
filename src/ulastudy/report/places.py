"""A point of a dataset, in the report's notation."""

from collections.abc import Mapping
from typing import Any

from ulastudy.common.wording import number, whole

_NAME_AXES = "target", "case", "estimator", "scheme"  # whose values are text, even "1e3"
_COUNT_AXES = "d", "t", "step"
_SYMBOLS = {"epsilon": "ε", "eta": "η", "delta": "δ", "sigma": "σ"}


def place_in_words(place: Mapping[str, Any]) -> str:
    """As in "gaussian, d = 8, ε = 10⁻⁶"."""
    parts = []
    for axis, value in place.items():
        if axis in _NAME_AXES:
            parts.append(str(value))
        else:
            parts.append(f"{_SYMBOLS.get(axis, axis)} = {_value(axis, value)}")
    return ", ".join(parts)


def _value(axis: str, value: Any) -> str:
    try:
        return whole(float(value)) if axis in _COUNT_AXES else number(float(value))
    except ValueError:  # another experiment's axis may hold words too
        return str(value)


def case_in_words(case: str) -> str:
    """From the claims table's "target=gaussian, d=8". No name holds a comma or an equals sign."""
    return place_in_words(dict(pair.split("=") for pair in case.split(", ") if pair))
