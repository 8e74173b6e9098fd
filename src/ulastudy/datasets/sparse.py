"""Datasets that are nearly all NaN, and too large to be held whole."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ulastudy.common.arrays import Array


class Tile(NamedTuple):
    """Some values of a variable. Its last two dimensions form a plane, and the others pick one."""

    plane: tuple[int, ...]
    rows: Array  # indices, in rising order
    columns: Array
    values: Array


class Sparse(NamedTuple):
    """Where tiles overlap, the earlier one stands."""

    frame: xr.Dataset  # all but the values of the tiled variables, which are `blank` here
    tiles: dict[str, list[Tile]]  # by variable
    table: Callable[[], Iterator[pd.DataFrame]]  # the same values as rows, in one or more parts

    def rectangles(self, name: str) -> Iterator[tuple[tuple[int | slice, ...], Array]]:
        """For each plane that has tiles, the least rectangle around them, and its place."""
        by_plane = defaultdict(list)
        for tile in (tile for tile in self.tiles[name] if tile.values.size):
            by_plane[tile.plane].append(tile)
        for plane, tiles in by_plane.items():
            rows = _span([tile.rows for tile in tiles])
            columns = _span([tile.columns for tile in tiles])
            shape = rows.stop - rows.start, columns.stop - columns.start
            values = np.full(shape, np.nan, self.frame[name].dtype)
            for tile in reversed(tiles):
                values[np.ix_(tile.rows - rows.start, tile.columns - columns.start)] = tile.values
            yield (*plane, rows, columns), values

    def dense(self) -> xr.Dataset:
        dataset = self.frame.copy(deep=True)
        for name in self.tiles:
            for place, values in self.rectangles(name):
                dataset[name].values[place] = values
        return dataset


def blank(shape: list[int]) -> Array:
    """NaN everywhere, in no memory."""
    return np.broadcast_to(np.float32(np.nan), shape)


def _span(indices: list[Array]) -> slice:
    return slice(min(each[0] for each in indices), max(each[-1] for each in indices) + 1)
