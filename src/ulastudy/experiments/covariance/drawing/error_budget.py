"""Each target's errors against the gradients spent, in one cell."""

import math

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.common.wording import decimals
from ulastudy.complexity.cell import ESTIMATORS
from ulastudy.experiments.covariance.drawing import cells
from ulastudy.plotting.canvas import GREY, Canvas, Plate, curve, finish, heading, values_of
from ulastudy.plotting.theme import Look, other_looks
from ulastudy.plotting.words import between

_LOOKS = other_looks(list(ESTIMATORS))
_HALF: Look = {"color": _LOOKS["ep"]["color"], "linestyle": ":", "marker": ""}
_LEVEL: Look = {"color": GREY, "linewidth": 0.6}
_SHORTEST_HALVED = 3  # steps: half of a shorter burn-in is hardly another one


def error_budget(canvas: Canvas) -> Plate:
    shown = cells.simulated_cells(canvas)
    if not shown:
        return canvas.nothing(cells.NOT_SIMULATED)
    figure, panels = canvas.panels(len(shown), aspect=0.6 if len(shown) < 5 else 0.85)
    entries = {label: _LOOKS[name] for name, label in ESTIMATORS.items()}
    drawn, grids = [], []
    for axes, cell in zip(panels, shown, strict=True):
        single, parallel = (cells.grid_in(canvas, cell, name) for name in ESTIMATORS)
        grids += [single, parallel]
        drawn += [_draw(axes, x, x.burn_in, _LOOKS[x.estimator]) for x in (single, parallel)]
        if parallel.burn_in >= _SHORTEST_HALVED:
            drawn.append(_draw(axes, parallel, parallel.burn_in // 2, _HALF))
            entries["parallel chains, half the burn-in"] = _HALF
        if not math.isnan(cells.epsilon_of(cell)):
            axes.axhline(cells.epsilon_of(cell), **_LEVEL)
            entries[r"error $\varepsilon$ to reach"] = _LEVEL
        gap = cell.get("gap", math.nan)
        result = "no gap measured" if math.isnan(gap) else f"gap {decimals(gap)}"
        title = heading(cell["target"], f"{result}\n{cells.place_of(cell)}")
        finish(axes, title, "gradients", cells.QUANTILE, log="xy")
    canvas.legend(figure, entries)
    data = pd.concat(drawn)
    canvas.conclude(figure, _conclusion(pd.DataFrame(shown), data))
    caption = (
        "Simulated operator-norm error against gradients spent, as n or N grows at the first "
        "burn-in on the grid that is at least the cheapest one (the longest, if the cell has no "
        "result). Where the two curves cross ε, their horizontal distance is about the gap. With "
        "too short a burn-in, parallel chains stall however many they are. Errors are absolute. "
        f"Bands are 95% order-statistic intervals over {values_of(data['replicates'])} "
        f"replicates; δ = {canvas.datasets['errors'].delta:g}.{cells.sharing_note(grids)}"
    )
    return Plate(figure, data, caption)


def _draw(axes: Axes, grid: cells.Grid, least: float, look: Look) -> pd.DataFrame:
    """The points at the first m from `least` on, or at the largest."""
    points = grid.near
    enough = points["m"][points["m"] >= least]
    points = points[points["m"] == (enough.min() if len(enough) else points["m"].max())]
    curve(axes, points, "gradients", "error", markersize=2.2, **look)
    return points


def _conclusion(shown: pd.DataFrame, data: pd.DataFrame) -> str:
    if "gap" in shown and shown["gap"].notna().any():
        return (
            rf"To bring the error down to $\varepsilon$, parallel chains spend "
            f"{between(shown['gap'])} times the gradients of one chain."
        )
    least = data.groupby(["estimator", "target"])["error"].min()
    parts = (f"{between(least[x])} with {ESTIMATORS[x]}" for x in ESTIMATORS if x in least)
    return f"The error falls to {', and to '.join(parts)}."
