"""Curves are named in the margin to their right, where no label can meet a curve."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D
from scipy.optimize import isotonic_regression

from ulastudy.common.arrays import Array
from ulastudy.plotting.canvas import GREY, grid_of, panel_ems
from ulastudy.plotting.words import wrap

_LINE_HEIGHT = 1.2  # in ems, as are the next two
_INDENT = 1.2  # from the panel to its labels: room for the lines that lead to them
_FRAME = 8  # the height of a panel's title, ticks and axis label
_MARGIN_SHARE = 0.4  # of a panel's width, the most that its labels may take
_LEADER: dict[str, Any] = {"arrowstyle": "-", "linewidth": 0.4, "color": "0.75", "shrinkA": 0}


class Label(NamedTuple):
    text: str
    colour: Any
    y: float
    x: float | None = None  # where the curve ends, if before the panel does


def at_end(rows: pd.DataFrame, x: str, y: str, text: str, colour: Any = GREY) -> list[Label]:
    """The label of the curve through these rows, unless it has no points."""
    last = rows.dropna(subset=[x, y]).sort_values(x).tail(1)
    return [Label(text, colour, height, end) for end, height in zip(last[x], last[y], strict=True)]


def rule(axes: Axes, y: float, text: str) -> Label:
    """Draw a line across the panel, and return its label."""
    axes.axhline(y, color=GREY, linewidth=0.6, zorder=1)
    return Label(text, GREY, y)


def write_labels(axes: Axes, labels: list[Label]) -> None:
    """Call it after `finish`, and before the canvas adds a legend or a conclusion."""
    if not labels or not axes.axison:
        return
    width = _MARGIN_SHARE * panel_ems(axes)
    labels = [each._replace(text=wrap(each.text, width)) for each in labels]
    labels.sort(key=lambda label: label.y)
    _make_room(axes, _heights(labels).sum())
    edge = axes.get_yaxis_transform()  # x as a share of the panel, and y as data
    for index, label in enumerate(labels):
        if label.x is not None:
            leader = _LEADER | {"shrinkB": 3}
            end = label.x, label.y
            axes.annotate("", end, (1, label.y), textcoords=edge, arrowprops=leader, zorder=0)
        axes.annotate(
            label.text,
            (1, label.y),
            (0, 0),
            xycoords=edge,
            textcoords=partial(_position, axes, labels, index),
            color=label.colour,
            va="center",
            linespacing=1,
            annotation_clip=False,
            arrowprops=_LEADER | {"relpos": (0, 0.5), "patchA": None, "shrinkA": 1, "shrinkB": 0},
        )


def _heights(labels: list[Label]) -> Array:
    return np.array([_LINE_HEIGHT * (label.text.count("\n") + 1) for label in labels])


def _make_room(axes: Axes, height: float) -> None:
    figure, (rows, _) = axes.get_figure(root=True), grid_of(axes)
    assert figure is not None
    needed = rows * (height + _FRAME) * rcParams["font.size"] / 72
    figure.set_figheight(max(figure.get_figheight(), needed))


def _position(axes: Axes, labels: list[Label], index: int, renderer: Any) -> Affine2D:
    """Matplotlib asks for it while drawing, since only then is the panel's size known."""
    em = renderer.points_to_pixels(axes.xaxis.label.get_fontsize())
    wanted = axes.transData.transform([(axes.get_xlim()[1], each.y) for each in labels])[:, 1]
    heights = em * _heights(labels)
    # Take away the room that lower labels need, and "no overlap" becomes "never decreasing".
    stacked = np.cumsum(heights) - heights / 2
    lifts = isotonic_regression(wanted - stacked).x
    lifts = np.clip(lifts, axes.bbox.y0 - em / 2, axes.bbox.y1 + em / 2 - heights.sum())
    return Affine2D().translate(axes.bbox.x1 + _INDENT * em, lifts[index] + stacked[index])
