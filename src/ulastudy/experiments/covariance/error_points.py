"""The error's quantile at every measured point, as the cube errors.nc and the table errors.csv."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.cell import SIZE_NAME, gradients
from ulastudy.complexity.quantiles import quantile_with_interval
from ulastudy.datasets.sparse import Sparse, Tile, blank
from ulastudy.datasets.tidy import Row
from ulastudy.experiments.covariance.results import CellResults

PLACE = ["target", "d", "eta"]  # the dimensions of errors.nc that pick a plane
_SUFFIXES = "", "_low", "_high", "_mean"
_COLUMNS = ["target", "d", "epsilon", "eta", "estimator", "m", "draws", "gradients"]
_COLUMNS += [*(f"error{suffix}" for suffix in _SUFFIXES), "replicates"]


class Grid(NamedTuple):
    """One estimator's points in one cell."""

    burn_ins: Array
    sizes: Array
    errors: dict[str, Array]  # by suffix, each of shape (m, size)


class Summary(NamedTuple):
    """What is kept of a cell once its replicates are written."""

    facts: Row
    grids: dict[str, Grid]  # by estimator


def summarise(found: CellResults) -> Summary:
    """The 1 − δ quantile of each estimator's error, with its interval and the mean."""
    grids = {}
    for estimator in SIZE_NAME:
        own = found.errors[estimator]
        layers = (
            *quantile_with_interval(own.values, 1 - found.cell.delta),
            own.values.mean(-1, float),
        )
        errors = {end: each.astype(np.float32) for end, each in zip(_SUFFIXES, layers, strict=True)}
        grids[estimator] = Grid(own.burn_ins.astype(int), own.sizes.astype(int), errors)
    facts = {
        "target": found.subject.name,
        "d": found.subject.d,
        "epsilon": found.cell.epsilon or math.nan,  # a cell with an explicit grid serves every ε
        "eta": found.plan.step_size,
        "replicates": found.cell.replicates,
        "ep_method": found.ep_method,
    }
    return Summary(facts, grids)


def error_cube(cells: list[Summary], delta: float) -> Sparse:
    """NaN where nothing was run, and infinite where a chain diverged.

    If two cells share a step size, the earlier one stands at the points that both ran.
    """
    cube = xr.Dataset(coords=_axes(cells), attrs={"delta": delta})
    planes = [tuple(cube.indexes[x].get_loc(cell.facts[x]) for x in PLACE) for cell in cells]
    tiles: dict[str, list[Tile]] = {}
    for estimator, size in SIZE_NAME.items():
        dimensions = [*PLACE, "m", size]
        for suffix in _SUFFIXES:
            name = f"error_{estimator}{suffix}"
            cube[name] = dimensions, blank([cube.sizes[each] for each in dimensions])
            tiles[name] = []
        for plane, grid in zip(planes, (cell.grids[estimator] for cell in cells), strict=True):
            rows = np.searchsorted(cube["m"].values, grid.burn_ins)
            columns = np.searchsorted(cube[size].values, grid.sizes)
            for suffix, values in grid.errors.items():
                tiles[f"error_{estimator}{suffix}"].append(Tile(plane, rows, columns, values))

    shape = [cube.sizes[name] for name in PLACE]
    replicates, methods = np.full(shape, np.nan), np.full(shape, "", "U10")
    statuses = np.full(shape, Status.NOT_RUN.value, object)
    for plane, cell in reversed(list(zip(planes, cells, strict=True))):
        replicates[plane], methods[plane] = cell.facts["replicates"], cell.facts["ep_method"]
        quantiles = [grid.errors[""] for grid in cell.grids.values()]
        if any(np.isinf(each).any() for each in quantiles):
            statuses[plane] = Status.DIVERGED.value
        elif any(each.size for each in quantiles) and statuses[plane] == Status.NOT_RUN:
            statuses[plane] = Status.OK.value
    per_plane = {"replicates": replicates, "ep_method": methods, "status": statuses.astype(str)}
    cube = cube.assign({name: (PLACE, values) for name, values in per_plane.items()})
    return Sparse(cube, tiles, partial(_table, cells))


def _axes(cells: list[Summary]) -> dict[str, Array]:
    """The types are stated, since a study that simulates nothing has empty axes."""

    def union(parts: list[Array]) -> Array:
        return np.unique(np.concatenate([np.zeros(0, int), *parts]))

    return {
        "target": np.array(list(dict.fromkeys(cell.facts["target"] for cell in cells)), str),
        "d": np.array(sorted({cell.facts["d"] for cell in cells}), int),
        "eta": np.array(sorted({cell.facts["eta"] for cell in cells}), float),
        "m": union([grid.burn_ins for cell in cells for grid in cell.grids.values()]),
        **{
            size: union([cell.grids[estimator].sizes for cell in cells])
            for estimator, size in SIZE_NAME.items()
        },
    }


def _table(cells: list[Summary]) -> Iterator[pd.DataFrame]:
    """Unlike the cube, it keeps apart the cells that share a step size."""
    yield pd.DataFrame(columns=_COLUMNS)
    for cell in cells:
        for estimator, grid in cell.grids.items():
            m, draws = (x.ravel() for x in np.meshgrid(grid.burn_ins, grid.sizes, indexing="ij"))
            point = {"estimator": estimator, "m": m, "draws": draws}
            point["gradients"] = gradients(estimator, m, draws)
            # As text, a float32 has only the digits that it knows.
            errors = {f"error{end}": each.ravel().astype(str) for end, each in grid.errors.items()}
            yield pd.DataFrame(cell.facts | point | errors, columns=_COLUMNS)
