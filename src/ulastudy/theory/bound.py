"""A bound that knows when it does not apply."""

import math
from typing import NamedTuple

ONLY_MEASURED = "needs promised α and β, but the curvature was only measured"


class Bound(NamedTuple):
    """A number, or NaN with the hypothesis that fails."""

    value: float
    reason: str = ""

    @classmethod
    def unless(cls, reason: str, value: float) -> "Bound":
        return cls(math.nan, reason) if reason else cls(value)


def unmet(*hypotheses: tuple[bool, str]) -> str:
    """The reason given with the first hypothesis that is false, or an empty string."""
    return next((reason for holds, reason in hypotheses if not holds), "")
