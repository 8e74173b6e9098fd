"""How a complexity is read from one simulated cell, step by step."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ulastudy.complexity.cell import gradients
from ulastudy.complexity.least_cost import needed_sizes
from ulastudy.experiments.covariance.drawing import cells
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish, heading, values_of
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import number

_CLEAR_SAVING = 0.1  # of the cost: a smaller dip may be noise, and is not called a cancellation
_HEADROOM = 1.9  # the panels' height over the plateau's value, which leaves room for notes
_PLATEAU_SHOWN = 1.4  # the axis's end over the plateau's start
_LEFT = 0.6  # the axis's start over the least m that has an N
_ENVELOPE: Look = {"color": "0.7", "linewidth": 3.5, "solid_capstyle": "butt"}


class _Example(NamedTuple):
    cell: pd.Series
    grid: cells.Grid
    curves: pd.DataFrame
    saving: float  # the share of the cost that the luckiest burn-in would save


def protocol(canvas: Canvas) -> Plate:
    examples = list(_examples(canvas))
    if not examples:
        return canvas.nothing("No simulated cell has a complexity for parallel chains.")
    cell, grid, data, saving = next((x for x in examples if x.saving > _CLEAR_SAVING), examples[0])

    figure, (by_size, by_cost) = canvas.panels(2, aspect=0.8, labelled=True)
    alone = {"color": canvas.look[cell["target"]]["color"], "linewidth": 1}
    cost = gradients("ep", grid.burn_in, grid.size)
    for axes, name, optimum in (by_size, "N", grid.size), (by_cost, "cost", cost):
        axes.plot(data["m"], data[f"{name}_envelope"], **_ENVELOPE)
        axes.plot(data["m"], data[f"{name}_alone"], **alone)
        axes.plot(grid.burn_in, optimum, **cells.STAR)
        axes.axvspan(cell["m_plateau"], data["m"].max(), color="0.92", linewidth=0, zorder=0)
        axes.set_xlim(_LEFT * data["m"].min(), data["m"].max())
        axes.set_ylim(0, _HEADROOM * max(optimum, data[f"{name}_envelope"].iloc[-1]))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.locator_params(axis="x", integer=True, nbins=6)
    finish(
        by_size, r"(a) The chains that reach the error $\varepsilon$", "burn-in $m$", "chains $N$"
    )
    finish(by_cost, "(b) What they cost", "burn-in $m$", "gradients, $N(m+1)$")

    _annotate(by_size, by_cost, cell, data, saving)
    sentence = f"parallel chains need {number(cost, 2)} gradients."
    if saving > _CLEAR_SAVING:
        sentence += f"\nCounting on a lucky burn-in would understate that by {saving:.0%}."

    entries = {"needed at this $m$ alone": alone, "envelope": _ENVELOPE, "optimum": cells.STAR}
    canvas.legend(figure, entries)
    canvas.conclude(figure, heading(cell["target"], f"at {cells.place_of(cell)}, {sentence}"))
    caption = (
        "How a complexity is measured, for parallel chains in one simulated cell. (a) For each "
        "burn-in m, the fewest chains N whose error is at most ε with probability 1 − δ. No N is "
        "enough while the start-up bias exceeds ε. That bias may cancel the discretisation bias at "
        "one m, and it is negligible on the plateau, whose burn-ins are pooled. Paper A counts an "
        "(m, N) only if every larger one succeeds too, which gives the envelope. (b) The "
        "complexity is the envelope's least cost. The star is the stored optimum, whose envelope "
        "also discounts the noise that resampling finds, so it may lie just below this one. "
        f"{values_of(grid.points['replicates'])} replicates; "
        f"δ = {canvas.datasets['errors'].delta:g}.{cells.sharing_note([grid])}"
    )
    return Plate(figure, data, caption)


def _examples(canvas: Canvas) -> Iterator[_Example]:
    for cell in cells.simulated_cells(canvas):
        if np.isfinite(cell.get("N_ep", np.nan)):
            grid = cells.grid_in(canvas, cell, "ep")
            curves = _curves(cell, grid)
            least = curves["cost_envelope"].min()
            if np.isfinite(least):  # errors.nc may hold another cell's noise, if they share an η
                yield _Example(cell, grid, curves, 1 - curves["cost_alone"].min() / least)


def _curves(cell: pd.Series, grid: cells.Grid) -> pd.DataFrame:
    """The needed N and its cost against m, for each m alone and as the envelope."""
    plane = grid.points.pivot(index="m", columns="draws", values="error")
    plane = plane.ffill(axis=1)  # where a long burn-in stopped early, more chains do no worse
    axes = plane.index.to_numpy(), plane.columns.to_numpy()
    plateau = int(cell["m_plateau"])
    found = needed_sizes(plane.to_numpy(float)[None], *axes, cells.epsilon_of(cell), plateau)
    sizes = {"N_alone": found.alone[0], "N_envelope": found.envelope[0]}
    data = pd.DataFrame({"m": found.burn_ins, **sizes})
    end = np.ceil(max(_PLATEAU_SHOWN * plateau, found.burn_ins[-1] + 1))
    data = pd.concat([data, data.tail(1).assign(m=end)], ignore_index=True)
    for kind in "alone", "envelope":
        data[f"cost_{kind}"] = gradients("ep", data["m"], data[f"N_{kind}"])
    data = data[np.isfinite(data["N_alone"])]
    return data.assign(target=cell["target"], d=cell["d"], epsilon=cell["epsilon"], eta=cell["eta"])


def _annotate(
    by_size: Axes, by_cost: Axes, cell: pd.Series, data: pd.DataFrame, saving: float
) -> None:
    """The notes stand above the plateau's level and below the dip, where no curve runs."""
    _note(by_size, "plateau: the start\nis forgotten", (0.99, 0.92))
    level = data.iloc[(data["m"] - (cell["m_ep"] + cell["m_plateau"]) / 2).abs().argmin()]
    text = "envelope: enough for this\nand every larger $m$"
    _note(by_size, text, (0.85, 0.72), (level["m"], level["N_envelope"]))
    optimum = cell["m_ep"], gradients("ep", cell["m_ep"], cell["N_ep"])
    _note(by_cost, "optimum: the least\ncost on the envelope", (0.85, 0.8), optimum)
    if saving > _CLEAR_SAVING:
        dip = data.loc[data["N_alone"].idxmin()]
        text = "lucky cancellation: the start's\nbias offsets the step size's"
        _note(by_size, text, (0.85, 0.08), (dip["m"], dip["N_alone"]))
        dip = data.loc[data["cost_alone"].idxmin()]
        text = f"{saving:.0%} less, but only\nat a lucky $m$"
        _note(by_cost, text, (0.99, 0.08), (dip["m"], dip["cost_alone"]))


def _note(
    axes: Axes, text: str, right_end: tuple[float, float], point: tuple[float, float] | None = None
) -> None:
    """`right_end` is in shares of the panel. An arrow leads to `point`, if there is one."""
    look: dict[str, Any] = {"ha": "right", "va": "center", "linespacing": 1.1}
    if point is None:
        axes.text(*right_end, text, transform=axes.transAxes, **look)
    else:
        arrow = {"arrowstyle": "->", "color": GREY, "linewidth": 0.6, "shrinkB": 4}
        axes.annotate(text, point, right_end, textcoords="axes fraction", arrowprops=arrow, **look)
