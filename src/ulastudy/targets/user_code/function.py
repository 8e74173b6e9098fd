"""The one place where a user's potential or gradient is called."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError


@dataclass(frozen=True)
class UserFunction:
    """f or ∇f, at batches of points that are measured from `origin`.

    The user's function gets an array of its own and its result is copied, so it may change its
    argument, return it, or reuse one array for all of its results.
    """

    name: str
    function: Callable[[Array], Array]
    origin: Array
    negated: bool  # whether the user's function belongs to the log density, which is −f
    hint: str  # how to mend a wrong shape

    def __call__(self, x: Array) -> Array:
        try:
            values = np.array(self.function(x + self.origin.astype(x.dtype, copy=False)))
            return np.negative(values, out=values) if self.negated else values
        except Exception as error:
            hint = (
                f"; {self.hint}" if isinstance(error, ValueError | IndexError | TypeError) else ""
            )
            raise InputError(
                f"{self.name}(x) for x of shape {x.shape} fails{place_of(error)} with "
                f"{error!r}{hint}"
            ) from None


def place_of(error: Exception) -> str:
    """The line of the user's own code at which the error arose, as the end of a sentence."""
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        if path.parent != Path(__file__).parent and "jax" not in path.parts:
            return f" at line {frame.lineno}"
    return ""
