"""One cell per target: its errors against the budget, and over the whole grid."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.cell import ESTIMATORS, SIZE_NAME, gradients
from ulastudy.datasets.routes import with_routes
from ulastudy.datasets.tidy import table_of
from ulastudy.experiments.covariance.error_points import PLACE
from ulastudy.plotting.canvas import (
    GREY,
    Canvas,
    Plate,
    curve,
    finish,
    heading,
    looks,
    nearest,
    say,
    values_of,
)

_NOTHING = "No cell was simulated to the end."
_SHARED = (
    " Where cells with different ε share a step size, they estimate the same errors: a point may "
    "come from any of them, and may have more replicates than stated."
)
_QUANTILE = r"$1-\delta$ quantile of the error"
_STAR: dict[str, Any] = {"color": "gold", "marker": "*", "markersize": 9, "linestyle": ""}
_STAR |= {"markeredgecolor": "black", "markeredgewidth": 0.5}


class _View(NamedTuple):
    """One estimator in the cell shown for a target; NaN for what is not known."""

    target: str
    estimator: str
    title: str
    points: pd.DataFrame
    epsilon: float
    burn_in: float
    size: float
    shared: bool  # whether several cells ran at this η


def _near(points: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    """Without the sizes and burn-ins that are far too small ever to come close to ε."""
    close = points[points["error"] < 4 * epsilon]
    if close.empty:
        return points
    large_enough = points["draws"] >= close["draws"].min()
    return points[large_enough & (points["m"] >= close["m"].min() // 2)]


def _whole_grids(points: pd.DataFrame) -> list[pd.DataFrame]:
    """The full m × size grids among the points: errors.nc overlays the cells that share an η."""
    ran = points.pivot(index="m", columns="draws", values="error").notna()
    grids = []
    for _, wanted in ran.drop_duplicates().iterrows():
        burn_ins, sizes = ran.index[ran.loc[:, wanted].all(axis=1)], ran.columns[wanted]
        grids.append(points[points["m"].isin(burn_ins) & points["draws"].isin(sizes)])
    return grids


def _densest(grids: list[pd.DataFrame], size: float) -> pd.DataFrame:
    """The grid with most points within a factor of 2 of the cheapest size, or else in all."""
    return max(grids, key=lambda grid: (grid["draws"].between(size / 2, size * 2).sum(), len(grid)))


def _points(canvas: Canvas, cell: pd.Series, estimator: str) -> pd.DataFrame:
    """Only this cell's plane is read, since the whole of errors.nc may not fit in memory."""
    plane = canvas.datasets["errors"].sel({axis: [cell[axis]] for axis in PLACE})
    points = table_of(plane.compute(), f"error_{estimator}")
    return points[np.isfinite(points[f"error_{estimator}"])]


def _finished_planes(canvas: Canvas) -> pd.DataFrame:
    errors = canvas.datasets["errors"]
    if "status" in errors:
        finished = errors["status"] == Status.OK.value
    else:  # a cube from `measure` or an early release, which was made whole in memory
        finite = (errors[["error_ula", "error_ep"]] < math.inf).any(["m", "n", "N"])
        finished = finite["error_ula"] | finite["error_ep"]
    planes = table_of(finished.where(finished).to_dataset(name="finished"), "finished")[PLACE]
    return planes[planes["target"].isin(canvas.style.targets or list(canvas.targets))]


def _views(canvas: Canvas) -> Iterator[_View]:
    cells = _finished_planes(canvas)
    read = canvas.table("complexity", "epsilon_absolute").rename(columns={"eta_used": "eta"})
    if len(read):
        read = with_routes(read).query("route != 'limit'")  # which ran no grid
        cells = cells.merge(read, how="left")
        done = cells["status"] == Status.OK
        cells = cells[done | ~done.groupby(cells["target"]).transform("any")]
    cells = nearest(cells.reset_index(drop=True), "d", canvas.style.d)
    if "epsilon" in cells and cells["epsilon"].notna().all():
        cells = nearest(cells, "epsilon", canvas.style.epsilon)
    for _, cell in cells.drop_duplicates("target").iterrows():
        place = pd.DataFrame([cell[PLACE].to_dict()])
        readings = read[read["status"] == Status.OK].merge(place) if len(read) else read
        for name, size in SIZE_NAME.items():
            points = _points(canvas, cell, name)
            errors = {f"error{end}": points[f"error_{name}{end}"] for end in ("", "_low", "_high")}
            cost = gradients(name, points["m"], points[size])
            points = points[["target", "d", "eta", "m", "replicates"]].assign(
                estimator=name, draws=points[size], gradients=cost, **errors
            )
            title = heading(cell["target"], rf"$d$ = {cell['d']}, $\eta$ = {cell['eta']:.3g}")
            epsilon = cell.get("epsilon_absolute", math.nan)
            burn_in = cell.get(f"m_{name}", math.nan)
            cheapest = cell.get(f"{size}_{name}", math.nan)
            whole = _whole_grids(points)
            counts = pd.concat([points, readings])["replicates"]
            shared = len(whole) > 1 or counts.nunique() > 1
            if whole:
                points = _densest(whole, cheapest).assign(replicates=counts.min())
            points = _near(points, epsilon)
            yield _View(cell["target"], name, title, points, epsilon, burn_in, cheapest, shared)


def _with_note(caption: str, views: list[_View]) -> str:
    return caption + _SHARED if any(view.shared for view in views) else caption


def _at_burn_in(points: pd.DataFrame, least: float) -> pd.DataFrame:
    """The points at the first m from `least` on, or at the largest."""
    enough = points["m"][points["m"] >= least]
    return points[points["m"] == (enough.min() if len(enough) else points["m"].max())]


def error_budget(canvas: Canvas) -> Plate:
    views = list(_views(canvas))
    if not views:
        return canvas.nothing(_NOTHING)
    figure, panels = canvas.panels(len(views) // 2)
    look = looks(list(ESTIMATORS))
    short = {"color": look["ep"]["color"], "linestyle": ":", "marker": ""}
    level: dict[str, Any] = {"color": GREY, "linewidth": 0.6}
    drawn = []
    for k, view in enumerate(views):
        axes = panels[k // 2]  # a target's two estimators share a panel
        drawn.append(_at_burn_in(view.points, view.burn_in))
        curve(axes, drawn[-1], "gradients", "error", **look[view.estimator])
        if view.estimator == "ep" and view.burn_in >= 3:
            drawn.append(_at_burn_in(view.points, view.burn_in // 2))
            curve(axes, drawn[-1], "gradients", "error", **short)
        if not math.isnan(view.epsilon):
            axes.axhline(view.epsilon, **level)
        finish(axes, view.title, "gradients", _QUANTILE, log="xy")
    entries = {label: look[name] for name, label in ESTIMATORS.items()}
    canvas.legend(figure, entries | {"parallel, half the burn-in": short, r"$\varepsilon$": level})
    data = pd.concat(drawn)
    caption = (
        "Operator-norm error against gradients spent, as n or N grows at the first burn-in on the "
        "grid that is at least the cheapest one (the longest, if the cell has no result). Where "
        "the two curves cross ε, their horizontal distance is the gap. With too short a burn-in, "
        "parallel chains stall however many they are. Bands are 95% order-statistic intervals "
        f"over {values_of(data['replicates'])} replicates; δ = {canvas.datasets['errors'].delta:g}."
    )
    return Plate(figure, data, _with_note(caption, views))


def _edges(centres: Array) -> Array:
    logs = np.log(centres)
    ends = np.minimum(np.diff(logs)[[0, -1]] / 2, 0.3) if len(logs) > 1 else (0.3, 0.3)
    return np.asarray(np.exp([logs[0] - ends[0], *(logs[1:] + logs[:-1]) / 2, logs[-1] + ends[1]]))


def _plane(figure: Figure, axes: Axes, view: _View) -> None:
    plane = view.points.pivot(index="m", columns="draws", values="error")
    steps, sizes = plane.index.to_numpy() + 1, plane.columns.to_numpy()
    middle = view.epsilon
    if math.isnan(middle):
        middle = math.sqrt(np.nanmin(plane) * np.nanmax(plane))
    colours: dict[str, Any] = {"cmap": "vlag", "norm": LogNorm(middle / 3, middle * 3)}
    mesh = axes.pcolormesh(_edges(sizes), _edges(steps), plane, rasterized=True, **colours)
    bar = figure.colorbar(mesh, extend="both", ticks=middle * np.array([0.5, 1, 2]), format="%.2g")
    bar.minorticks_off()
    bar.set_label(_QUANTILE)
    if min(plane.shape) > 1 and np.nanmin(plane) < view.epsilon < np.nanmax(plane):
        axes.contour(sizes, steps, plane, [view.epsilon], colors="black", linewidths=0.8)
    axes.plot(view.size, view.burn_in + 1, **_STAR)
    size = f"${SIZE_NAME[view.estimator]}$ ({ESTIMATORS[view.estimator]})"
    finish(axes, view.title, size, "$m+1$", log="xy")


def error_planes(canvas: Canvas) -> Plate:
    views = list(_views(canvas))
    if not views:
        return canvas.nothing(_NOTHING)
    figure, panels = canvas.panels(len(views), columns=2, aspect=0.5)
    for axes, view in zip(panels, views, strict=True):
        if view.points.empty:
            say(axes, f"{view.target}: {ESTIMATORS[view.estimator]} did not run")
        else:
            _plane(figure, axes, view)
    contour = {"color": "black", "linewidth": 0.8}
    canvas.legend(figure, {r"error $=\varepsilon$": contour, "cheapest point": _STAR})
    data = pd.concat(view.points for view in views)
    caption = (
        "The error's 1 − δ quantile over burn-in and sample size; blue is below ε. The star is the "
        "cheapest point that succeeds together with every larger m and every larger n or N, so it "
        "ignores any bulge where the start-up and discretisation biases cancel. "
        f"{values_of(data['replicates'])} replicates; δ = {canvas.datasets['errors'].delta:g}."
    )
    data = data.drop(columns=["gradients", "error_low", "error_high"])
    return Plate(figure, data, _with_note(caption, views))
