"""The one place where a user's potential or gradient is called."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError

BATCH_HINT = "work along the last axis of x"


@dataclass(frozen=True)
class UserFunction:
    """The user's function of points that are measured from `origin`.

    It gets an array of its own and its result is copied, so it may change its argument, return
    it, or reuse one array for all of its results.
    """

    name: str
    function: Callable[[Array], Array]
    origin: Array

    def __call__(self, x: Array) -> Array:
        try:
            return np.array(self.function(x + self.origin.astype(x.dtype, copy=False)))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [f for f in frames if Path(f.filename).parent != Path(__file__).parent]
            line = f" at line {theirs[0].lineno}" if theirs else ""
            hint = f"; {BATCH_HINT}" if isinstance(error, ValueError | IndexError) else ""
            raise InputError(
                f"{self.name}(x) for x of shape {x.shape} fails{line} with {error!r}{hint}"
            ) from None
