"""A study's datasets as a figure sees them, and the drawing habits that all figures share."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
import xarray as xr
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from ulastudy.common.status import Status
from ulastudy.datasets.tidy import table_of
from ulastudy.plotting.style import Figures
from ulastudy.plotting.theme import Look, target_looks
from ulastudy.plotting.ticks import log_ticks
from ulastudy.plotting.words import ems, wrap

GREY = "0.35"
BOUND: Look = {"linestyle": "--", "marker": "", "linewidth": 0.9}
GREY_BOUND: Look = {"color": GREY, **BOUND}
# In ems, that is in units of the font size.
_PANEL_WIDTH, _LABELLED_PANEL_WIDTH = 17, 28  # the least, without and with labels in the margin
_PANEL_HEIGHTS = 14, 32  # the least and the most
_AXIS_WIDTH = 5  # of the y axis's ticks and label
_HANDLE_WIDTH = 5  # of a legend's sample line, with the space around it
_LONGEST_NAME = 16  # letters that fit beside a curve
_CONCLUSION_SIZE = 1.15  # relative to other text


class Plate(NamedTuple):
    figure: Figure
    data: pd.DataFrame
    caption: str


class Canvas:
    """A study's datasets, seen through its `figures` settings."""

    def __init__(
        self,
        datasets: Mapping[str, xr.Dataset],
        style: Figures,
        targets: dict[str, Any],
        new_figure: Callable[..., Figure] = Figure,
    ) -> None:
        self._new_figure = new_figure
        self.datasets, self.style, self.targets = datasets, style, targets
        self.look = target_looks(list(targets))
        self._em = style.font_size / 72  # in inches
        self._width = style.width / self._em

    def table(self, dataset: str, having: str) -> pd.DataFrame:
        """The points that have a finite value, for the targets shown."""
        table = table_of(self.datasets[dataset], having)
        if "target" in table and self.style.targets:
            table = table[table["target"].isin(self.style.targets)]
        return table[np.isfinite(table[having].astype(float))] if having in table else table

    def name(self, target: str) -> str:
        """A long name gives way to a number, which `long_names` explains in the legend."""
        if len(target) > _LONGEST_NAME:
            return f"target {list(self.targets).index(target) + 1}"
        return _as_text(target)

    def long_names(self, targets: Iterable[str]) -> dict[str, Look]:
        return {
            f"{self.name(target)}: {_as_text(target)}": self.look[target]
            for target in targets
            if len(target) > _LONGEST_NAME
        }

    def target_entries(self, table: pd.DataFrame) -> dict[str, Look]:
        return {_as_text(target): self.look[target] for target in table["target"].unique()}

    def censored(self, dataset: str) -> str:
        """A sentence for captions."""
        statuses = self._statuses(dataset)
        return f"Censored, and not drawn: {(statuses != Status.OK).sum()} of {len(statuses)} cells."

    def all_censored(self, dataset: str) -> Plate:
        counts = self._statuses(dataset).value_counts()
        if counts.empty:
            return self.nothing("No target of this experiment is shown.")
        reasons = (f"{count} of {counts.sum()}: {status}." for status, count in counts.items())
        return self.nothing("\n".join(["Every cell is censored.", *reasons]))

    def _statuses(self, dataset: str) -> pd.Series:
        table = table_of(self.datasets[dataset], "status")
        return table["status"][table["target"].isin(self.style.targets or list(self.targets))]

    def panels(
        self, count: int, columns: int = 3, aspect: float = 0.9, labelled: bool = False
    ) -> tuple[Figure, list[Axes]]:
        """As many side by side as stay legible, with room for `write_labels` if `labelled`."""
        count, least = max(1, count), _LABELLED_PANEL_WIDTH if labelled else _PANEL_WIDTH
        rows = math.ceil(count / min(columns, max(1, int(self._width / least))))
        columns = math.ceil(count / rows)  # four panels make a square
        height = np.clip(aspect * self._width / columns, *_PANEL_HEIGHTS)
        size = self.style.width, rows * height * self._em
        figure = self._new_figure(figsize=size, layout=ConstrainedLayoutEngine(wspace=0.04))
        return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]

    def legend(self, figure: Figure, entries: Mapping[str, Mapping[str, Any]]) -> None:
        """Below the panels, in as many columns as fit."""
        if not entries:
            return
        texts = [wrap(text, self._width - 2 * _HANDLE_WIDTH) for text in entries]
        widths = [max(map(ems, text.split("\n"))) + _HANDLE_WIDTH for text in texts]
        fitting = max(1, int(self._width / max(widths)))
        columns = len(texts) if sum(widths) < self._width else fitting
        handles = [Line2D([], [], **look) for look in entries.values()]
        figure.legend(handles, texts, loc="outside lower center", ncols=columns)
        lines = math.ceil(sum(text.count("\n") + 1 for text in texts) / columns)
        self._grow(figure, 1.6 * lines + 1)

    def conclude(self, figure: Figure, sentence: str) -> None:
        """Above the panels, what they show. It must follow from the data that is drawn."""
        text = wrap(sentence, self._width / _CONCLUSION_SIZE - 1)
        size = _CONCLUSION_SIZE * self.style.font_size
        figure.suptitle(text, x=0.5 / self._width, ha="left", fontsize=size, linespacing=1.15)
        self._grow(figure, 1.4 * (text.count("\n") + 1) + 0.5)

    def _grow(self, figure: Figure, height: float) -> None:
        figure.set_figheight(figure.get_figheight() + height * self._em)

    def curves(self, axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
        """One for each target, in its own look."""
        for target, rows in table.groupby("target", sort=False):
            curve(axes, rows, x, y, **self.look[target])

    def nothing(self, reason: str) -> Plate:
        figure, (axes,) = self.panels(1, aspect=0.2)
        say(axes, reason)
        reason = reason.replace("\n", " ")
        return Plate(figure, pd.DataFrame({"note": [reason]}), f"Nothing to draw. {reason}")


def _as_text(name: str) -> str:
    """Matplotlib would take what lies between two dollar signs for a formula."""
    return name.replace("$", r"\$")


def grid_of(axes: Axes) -> tuple[int, int]:
    """The rows and columns of panels in this panel's figure."""
    grid = axes.get_gridspec()
    assert grid is not None
    return grid.get_geometry()


def panel_ems(axes: Axes) -> float:
    """The width of a panel with its margins, in units of the font size."""
    points = 72 * axes.figure.bbox.width / axes.figure.dpi
    return float(points / rcParams["font.size"] / grid_of(axes)[1])


def heading(target: str, details: str) -> str:
    """The title of a panel that shows one target."""
    return f"{_as_text(target)}: {details}"


def say(axes: Axes, text: str) -> None:
    text = wrap(text, panel_ems(axes) - _AXIS_WIDTH)
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes)
    axes.set_axis_off()


def curve(axes: Axes, table: pd.DataFrame, x: str, y: str, bars: bool = False, **look: Any) -> None:
    """A line with its interval: a band, or error bars if asked or if there is only one point."""
    table = table.dropna(subset=[x, y]).sort_values(x)
    if table.empty:
        return
    if len(table) == 1 and not look.get("marker"):
        look["marker"] = "_"
    edge = {"markeredgecolor": look["color"], "markeredgewidth": 0.6}
    sns.lineplot(table, x=x, y=y, estimator=None, ax=axes, **edge | look)
    if f"{y}_low" in table:
        interval = table[x], table[f"{y}_low"], table[f"{y}_high"]
        if bars or len(table) == 1:
            axes.vlines(*interval, color=look["color"], linewidth=0.8)
        else:
            axes.fill_between(*interval, color=look["color"], alpha=0.2, linewidth=0)


def finish(axes: Axes, title: str, x: str, y: str, log: str = "") -> None:
    """Labels, and logarithmic scales on the axes named in `log`."""
    axes.set_title(wrap(title, panel_ems(axes) - _AXIS_WIDTH), linespacing=1.15)
    axes.set(xlabel=x, ylabel=y)
    if not axes.has_data():
        say(axes, "no result in this study")
        return
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        axes.autoscale_view()
        lines = (x for x in axes.lines if x.get_transform() == axes.transData)
        curves = [x.get_xdata() for x in lines if x.get_marker() != "*"]  # a star is off the grid
        values: Any = np.unique(np.concatenate([[], *curves])) if name == "x" else []
        log_ticks(axes.xaxis if name == "x" else axes.yaxis, np.asarray(values))


def nearest(table: pd.DataFrame, column: str, wanted: float | None) -> pd.DataFrame:
    """Each target's rows at the value closest to `wanted`, on a log scale.

    By default, the value with the most rows; on ties the largest d, or the smallest anything else.
    """
    if table.empty:
        return table
    if wanted is None:
        counts = table[column].value_counts().sort_index(ascending=column != "d")
        wanted = counts.idxmax()
    ratio = (table[column] + 1e-300) / (wanted + 1e-300)  # so that 0 is nearest to 0
    distance = np.abs(np.log(ratio)) + 1e-9 * table[column].rank()  # of two, the smaller wins
    return table[distance == distance.groupby(table["target"]).transform("min")]


def values_of(column: pd.Series) -> str:
    """For captions: one value, two, or a range."""
    values = sorted(column.dropna().unique())
    if len(values) < 3:
        return " or ".join(f"{value:.6g}" for value in values)
    return f"{values[0]:.6g} to {values[-1]:.6g}"
