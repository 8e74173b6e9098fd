"""Calling a user's function on few enough points that its temporaries stay small.

A likelihood holds an array of points × rows of data. For a whole batch that can take gigabytes, and
it runs faster in cache.
"""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

from ulastudy.common.arrays import Array

_FEWEST_POINTS = 16  # in a tile, which must repay reading all the data
_TILE_BYTES = 2**21  # of temporaries: about what a core's cache holds


class InTiles:
    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function = function
        self._size: int | None = None  # found when a batch first has many points

    def __call__(self, x: Array) -> Any:
        points = x.reshape(-1, x.shape[-1])
        if self._size is None and len(points) > 4 * _FEWEST_POINTS:
            self._size = self._tile_size(points[:_FEWEST_POINTS].copy())
        if self._size is None or len(points) <= self._size:
            return self._function(x)
        starts = range(0, len(points), self._size)
        # Each result is copied at once, since the function may reuse its array for the next.
        tiles = [np.array(self._function(points[at : at + self._size])) for at in starts]
        values = np.concatenate(tiles)
        return values.reshape(x.shape[:-1] + values.shape[1:])

    def _tile_size(self, points: Array) -> int:
        """A power of two, so that a few bytes more or less do not change it."""
        was_tracing = tracemalloc.is_tracing()
        tracemalloc.start()
        try:
            tracemalloc.reset_peak()
            before, _ = tracemalloc.get_traced_memory()
            self._function(points)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            if not was_tracing:
                tracemalloc.stop()
        fitting = len(points) * _TILE_BYTES // max(1, peak - before)
        return max(_FEWEST_POINTS, 2 ** fitting.bit_length() // 2)
