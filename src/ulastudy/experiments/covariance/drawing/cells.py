"""One simulated cell for each target, with its errors over the grid."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ulastudy.common.status import Status
from ulastudy.complexity.cell import SIZE_NAME, gradients
from ulastudy.datasets.routes import with_routes
from ulastudy.datasets.tidy import table_of
from ulastudy.experiments.covariance.error_points import PLACE
from ulastudy.plotting.canvas import Canvas, nearest
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import joined, number, place

NOT_SIMULATED = "No cell was simulated to the end."
QUANTILE = r"$1-\delta$ quantile of the error"
STAR: Look = {"color": "gold", "marker": "*", "markersize": 9, "linestyle": "", "zorder": 4}
STAR |= {"markeredgecolor": "black", "markeredgewidth": 0.5}
_SHARED = (
    " Where cells with different ε share a step size, they estimate the same errors: a point may "
    "come from any of them, and may have more replicates than stated."
)
_REACH = 12  # sizes this many times below the cheapest have over three times its fluctuation
_BURN_IN_REACH = 3  # likewise for burn-ins, of which `error_budget` needs half the cheapest


class Grid(NamedTuple):
    """One estimator in one cell; NaN for what is not known."""

    estimator: str
    points: pd.DataFrame
    burn_in: float  # this and `size` are the cheapest
    size: float
    shared: bool  # whether several cells ran at this η

    @property
    def near(self) -> pd.DataFrame:
        """Without the sizes and burn-ins that are far too small to reach ε."""
        hopeless = self.points["draws"] < self.size / _REACH
        if self.estimator == "ep":  # one chain does well at any burn-in
            hopeless |= self.points["m"] < self.burn_in // _BURN_IN_REACH
        return self.points[~hopeless]


def simulated_cells(canvas: Canvas) -> list[pd.Series]:
    """Each target's, nearest to the style's d and ε. One with a result is preferred."""
    cells, read = _finished_planes(canvas), _readings(canvas)
    if len(read):
        cells = cells.merge(read, how="left")
        done = cells["status"] == Status.OK
        cells = cells[done | ~done.groupby(cells["target"]).transform("any")]
    cells = nearest(cells.reset_index(drop=True), "d", canvas.style.d)
    if "epsilon" in cells and cells["epsilon"].notna().all():
        cells = nearest(cells, "epsilon", canvas.style.epsilon)
    return [cell for _, cell in cells.drop_duplicates("target").iterrows()]


def place_of(cell: pd.Series) -> str:
    return joined(place({"d": cell["d"]}), epsilon_words(cell), place({"eta": cell["eta"]}))


def epsilon_words(cell: pd.Series) -> str:
    """Absolute, like the errors that are drawn, but also relative if the study's ε differs."""
    absolute = epsilon_of(cell)
    if math.isnan(absolute) or math.isclose(cell["epsilon"], absolute):
        return place({"epsilon": absolute})
    relative = place({"epsilon": cell["epsilon"]}) + r"$\|\mathrm{Cov}\|$"
    return f"{relative}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{number(absolute)}"


def epsilon_of(cell: pd.Series) -> float:
    return float(cell.get("epsilon_absolute", math.nan))


def grid_in(canvas: Canvas, cell: pd.Series, estimator: str) -> Grid:
    size_name, points = SIZE_NAME[estimator], _points(canvas, cell, estimator)
    errors = {f"error{end}": points[f"error_{estimator}{end}"] for end in ("", "_low", "_high")}
    cost = gradients(estimator, points["m"], points[size_name])
    points = points[[*PLACE, "m", "replicates"]].assign(
        estimator=estimator, draws=points[size_name], gradients=cost, **errors
    )
    burn_in, size = (cell.get(f"{name}_{estimator}", math.nan) for name in ("m", size_name))
    if points.empty:
        return Grid(estimator, points, burn_in, size, shared=False)
    counts, read = points["replicates"], _readings(canvas)
    if len(read):
        here = read[read["status"] == Status.OK].merge(pd.DataFrame([cell[PLACE].to_dict()]))
        counts = pd.concat([counts, here["replicates"]])
    own = _own_points(points, size).assign(replicates=counts.min())
    return Grid(estimator, own, burn_in, size, len(own) < len(points) or counts.nunique() > 1)


def sharing_note(grids: list[Grid]) -> str:
    return _SHARED if any(grid.shared for grid in grids) else ""


def _readings(canvas: Canvas) -> pd.DataFrame:
    read = canvas.table("complexity", "epsilon_absolute").rename(columns={"eta_used": "eta"})
    return with_routes(read).query("route != 'limit'")  # which ran no grid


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


def _own_points(points: pd.DataFrame, size: float) -> pd.DataFrame:
    """errors.nc overlays the cells that share an η, so this finds one grid without holes.

    It is the one with most points within a factor of 2 of the cheapest size, or else in all.
    """
    ran = points.pivot(index="m", columns="draws", values="error").notna()
    grids = [
        points.merge(_without_holes(ran.loc[:, sizes], size))
        for _, sizes in ran.drop_duplicates().iterrows()
    ]
    return max(grids, key=lambda grid: (grid["draws"].between(size / 2, size * 2).sum(), len(grid)))


def _without_holes(ran: pd.DataFrame, size: float) -> pd.DataFrame:
    """The (m, draws) of a grid with these sizes. Long burn-ins may stop early, but past `size`."""
    ran = ran.cummin(axis=1)  # each row up to its first hole
    lengths = ran.sum(axis=1)
    longest_later = lengths[::-1].cummax()[::-1]
    reaches = (lengths > (ran.columns < size).sum()) | (lengths == ran.shape[1])
    kept = ran[(lengths == longest_later) & reaches].stack()
    return kept[kept].index.to_frame(index=False)
