"""One cell's errors over the whole grid of burn-ins and sizes."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LogNorm

from ulastudy.common.arrays import Array
from ulastudy.complexity.cell import ESTIMATORS, SIZE_NAME
from ulastudy.experiments.covariance.drawing import cells
from ulastudy.plotting.canvas import Canvas, Plate, finish, heading, say, values_of
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import between, place

_SIZES = {"ula": "iterates kept, $n$", "ep": "chains, $N$"}
_CONTOUR: Look = {"color": "black", "linewidth": 0.8}
_COLOUR_RANGE = 2  # the factor from ε to either end of the colour scale


def error_planes(canvas: Canvas) -> Plate:
    shown = cells.simulated_cells(canvas)
    if not shown:
        return canvas.nothing(cells.NOT_SIMULATED)
    cell = next((each for each in shown if np.isfinite(each.get("gap", math.nan))), shown[0])
    grids = [cells.grid_in(canvas, cell, name) for name in ESTIMATORS]
    data = pd.concat(grid.near for grid in grids)
    epsilon, least, most = cells.epsilon_of(cell), data["error"].min(), data["error"].max()
    if not math.isnan(epsilon):
        least, most = epsilon / _COLOUR_RANGE, epsilon * _COLOUR_RANGE
    colours = {"norm": LogNorm(least, most), "cmap": "crest_r" if math.isnan(epsilon) else "vlag"}

    figure, panels = canvas.panels(len(grids), aspect=0.75)
    entries: dict[str, Look] = {}
    for axes, letter, grid in zip(panels, "ab", grids, strict=True):
        title = f"({letter}) {ESTIMATORS[grid.estimator].capitalize()}"
        if grid.points.empty:
            say(axes, f"{title} did not run")
            continue
        mesh = _plane(axes, grid, epsilon, colours, entries)
        finish(axes, title, _SIZES[grid.estimator], "burn-in, as $m+1$", log="xy")
    ticks = np.geomspace(least, most, 3)
    bar = figure.colorbar(mesh, ax=panels, extend="both", ticks=ticks, format="%.2g", aspect=30)
    bar.minorticks_off()
    bar.set_label(cells.QUANTILE)
    canvas.legend(figure, entries)
    canvas.conclude(
        figure, heading(cell["target"], f"{cells.place_of(cell)}\n{_conclusion(grids)}")
    )
    caption = (
        "The simulated error's 1 − δ quantile over burn-in and sample size, in one cell; the "
        "`figures` settings choose another. If the cell has an ε, blue is below it. The star is "
        "the cheapest point that succeeds together with every larger m and every larger n or N. "
        f"Blank points were not run. {values_of(data['replicates'])} replicates; "
        f"δ = {canvas.datasets['errors'].delta:g}.{cells.sharing_note(grids)}"
    )
    return Plate(figure, data.drop(columns=["gradients", "error_low", "error_high"]), caption)


def _plane(
    axes: Axes, grid: cells.Grid, epsilon: float, colours: dict[str, Any], entries: dict[str, Look]
) -> QuadMesh:
    """It adds what it draws to the legend's `entries`."""
    plane = grid.near.pivot(index="m", columns="draws", values="error")
    steps, sizes = plane.index.to_numpy() + 1, plane.columns.to_numpy()
    mesh = axes.pcolormesh(_edges(sizes), _edges(steps), plane, rasterized=True, **colours)
    if min(plane.shape) > 1 and np.nanmin(plane) < epsilon < np.nanmax(plane):
        axes.contour(sizes, steps, plane, [epsilon], colors="black", linewidths=0.8)
        entries[r"error $=\varepsilon$"] = _CONTOUR
    if not math.isnan(grid.size):
        axes.plot(grid.size, grid.burn_in + 1, clip_on=False, **cells.STAR)
        entries["cheapest point"] = cells.STAR
    return mesh


def _edges(centres: Array) -> Array:
    logs = np.log(centres)
    ends = np.minimum(np.diff(logs)[[0, -1]] / 2, 0.3) if len(logs) > 1 else (0.3, 0.3)
    return np.asarray(np.exp([logs[0] - ends[0], *(logs[1:] + logs[:-1]) / 2, logs[-1] + ends[1]]))


def _conclusion(grids: list[cells.Grid]) -> str:
    if any(math.isnan(grid.size) for grid in grids):
        return f"Over the grid, the error is {between(pd.concat(x.near for x in grids)['error'])}."
    single, parallel = (place({"m": x.burn_in, SIZE_NAME[x.estimator]: x.size}) for x in grids)
    return f"One chain is cheapest at {single}, and parallel chains at {parallel}."
