"""For a study too small to have a curve: one row for each cell."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ulastudy.experiments.covariance.drawing.cells import epsilon_words
from ulastudy.plotting.canvas import GREY, Canvas
from ulastudy.plotting.routes import LONE_LAW
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import place

_ROW_HEIGHT, _FRAME = 4.5, 6  # in units of the font size; a row's label has three lines


def row_panel(canvas: Canvas, table: pd.DataFrame) -> tuple[Figure, Axes]:
    """Row k, at height k, is labelled with all that sets the table's k-th cell apart."""
    figure, (axes,) = canvas.panels(1)
    figure.set_figheight((_ROW_HEIGHT * len(table) + _FRAME) * canvas.style.font_size / 72)
    labels = [
        f"{canvas.name(cell['target'])}\n{epsilon_words(cell)}\n"
        f"{place({'d': cell['d'], 'eta': cell['eta_used']})}"
        for _, cell in table.iterrows()
    ]
    axes.set_yticks(range(len(table)), labels)
    axes.set_ylim(len(table) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    return figure, axes


def draw_row(axes: Axes, cell: pd.Series, name: str, height: float, look: Look) -> None:
    """The cell's value with its interval, if it has a value."""
    if np.isfinite(cell[name]):
        point: Look = LONE_LAW if cell["route"] == "limit" else {"linestyle": ""}
        axes.plot(cell[name], height, **point | look)
    if f"{name}_low" in cell:
        ends = cell[f"{name}_low"], cell[f"{name}_high"]
        axes.hlines(height, *ends, color=look["color"], linewidth=0.8, zorder=1)


def row_entries(table: pd.DataFrame) -> dict[str, Look]:
    """For a legend, the routes of these cells."""
    point: Look = {"color": GREY, "marker": "o", "linestyle": ""}
    entries = {"simulation": ("simulated", point), "limit": ("limit law", point | LONE_LAW)}
    return dict(entries[route] for route in table["route"].unique())
