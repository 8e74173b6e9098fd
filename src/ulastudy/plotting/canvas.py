"""The theme, and the few drawing habits that every figure shares."""

import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.datasets.tidy import table_of
from ulastudy.plotting.style import Figures

GREY = "0.35"
BOUND: dict[str, Any] = {"linestyle": "--", "marker": "", "linewidth": 0.9}
GREY_BOUND: dict[str, Any] = {"color": GREY, **BOUND}
_MARKERS = "osD^vP<X>p"
_PANEL_WIDTH = 0.24  # the least, in inches per point of font size


class Plate(NamedTuple):
    figure: Figure
    data: pd.DataFrame
    caption: str


def theme(font_size: float) -> dict[str, Any]:
    sized = ["font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize"]
    return {
        **sns.axes_style("ticks"),
        **sns.plotting_context("paper"),
        **dict.fromkeys([*sized, "legend.fontsize", "legend.title_fontsize"], font_size),
        "font.family": "STIXGeneral",
        "mathtext.fontset": "stix",
        **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.7),
        **dict.fromkeys(["xtick.minor.width", "ytick.minor.width"], 0.5),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 3),
        **dict.fromkeys(["xtick.minor.size", "ytick.minor.size"], 1.5),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "lines.markersize": 0.45 * font_size,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "savefig.dpi": 160,
    }


def looks(names: Sequence[Any]) -> dict[Any, dict[str, Any]]:
    """A colour-blind-safe colour and a marker for each name."""
    colours = sns.color_palette("colorblind", max(1, len(names)))
    return {
        name: {"color": colours[k], "marker": _MARKERS[(k + k // 10) % 10]}
        for k, name in enumerate(names)
    }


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
        self.look = looks(list(targets))

    def table(self, dataset: str, having: str) -> pd.DataFrame:
        """The points that have a finite value, for the targets shown."""
        table = table_of(self.datasets[dataset], having)
        if "target" in table and self.style.targets:
            table = table[table["target"].isin(self.style.targets)]
        return table[np.isfinite(table[having].astype(float))] if having in table else table

    def label(self, target: str) -> str:
        note = "" if self.targets[target]["start"] == "mode" else " (start outside Prop. 3)"
        return textwrap.fill(target + note, int(110 * self.style.width / self.style.font_size))

    def censored(self, dataset: str) -> str:
        """A sentence for captions."""
        table = table_of(self.datasets[dataset], "status")
        statuses = table["status"][table["target"].isin(self.style.targets or list(self.targets))]
        return f"Censored, and not drawn: {(statuses != Status.OK).sum()} of {len(statuses)} cells."

    def panels(
        self, count: int, columns: int = 3, aspect: float = 0.9
    ) -> tuple[Figure, list[Axes]]:
        """As many side by side as stay legible at this width and font size."""
        width, font_size = self.style.width, self.style.font_size
        count = max(1, count)
        columns = min(columns, count, max(1, int(width / (_PANEL_WIDTH * font_size))))
        rows = math.ceil(count / columns)
        height = np.clip(aspect * width / columns, 0.2 * font_size, 0.33 * font_size)
        size = width, rows * height + 0.05 * font_size
        figure = self._new_figure(figsize=size, layout="constrained")
        return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]

    def legend(self, figure: Figure, entries: Mapping[str, Mapping[str, Any]]) -> None:
        """Below the panels, in as many columns as fit."""
        if not entries:
            return
        ems = [0.45 * len(re.sub(r"\\[a-z]+|[${}]", "", text)) + 5 for text in entries]
        room = self.style.width * 72 / self.style.font_size
        columns = len(ems) if sum(ems) < room else max(1, int(room / max(ems)))
        handles = [Line2D([], [], **look) for look in entries.values()]
        figure.legend(handles, list(entries), loc="outside lower center", ncols=columns)
        extra = (math.ceil(len(entries) / columns) - 1) * 1.6 * self.style.font_size / 72
        figure.set_figheight(figure.get_figheight() + extra)

    def target_entries(self, table: pd.DataFrame) -> dict[str, Mapping[str, Any]]:
        return {self.label(name): self.look[name] for name in table["target"].unique()}

    def curves(self, axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
        """One for each target, in its own look."""
        for target, rows in table.groupby("target", sort=False):
            curve(axes, rows, x, y, **self.look[target])

    def nothing(self, reason: str) -> Plate:
        figure, (axes,) = self.panels(1, aspect=0.2)
        say(axes, reason)
        return Plate(figure, pd.DataFrame({"note": [reason]}), f"Nothing to draw. {reason}")


def heading(target: str, details: str) -> str:
    """A panel's title, with a long name on lines of its own."""
    return f"{target}: {details}" if len(target) < 13 else f"{textwrap.fill(target, 26)}\n{details}"


def say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, textwrap.fill(text, 45), ha="center", va="center", transform=axes.transAxes)
    axes.set_axis_off()


def curve(axes: Axes, table: pd.DataFrame, x: str, y: str, **look: Any) -> None:
    """A line with its interval band, or an error bar if there is only one point."""
    table = table.dropna(subset=[x, y]).sort_values(x)
    if table.empty:
        return
    if len(table) == 1 and not look.get("marker"):
        look["marker"] = "_"
    edge = {"markeredgecolor": look["color"], "markeredgewidth": 0.6}
    sns.lineplot(table, x=x, y=y, estimator=None, ax=axes, **edge, **look)
    if f"{y}_low" in table:
        band = table[x], table[f"{y}_low"], table[f"{y}_high"]
        if len(table) == 1:
            axes.vlines(*band, color=look["color"], linewidth=0.8)
        axes.fill_between(*band, color=look["color"], alpha=0.2, linewidth=0)


def finish(axes: Axes, title: str, x: str, y: str, log: str = "") -> None:
    """Labels, and logarithmic scales on the axes named in `log`."""
    axes.set(title=title, xlabel=x, ylabel=y)
    if not axes.has_data():
        say(axes, "no result in this study")
        return
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        axes.autoscale_view()
        marked = [line.get_xdata() for line in axes.lines if line.get_marker() in {*_MARKERS}]
        values: Any = np.unique(np.concatenate([[], *marked])) if name == "x" else []
        _log_ticks(axes.xaxis if name == "x" else axes.yaxis, np.asarray(values))


def _log_ticks(axis: Axis, values: Array) -> None:
    """At the grid's own values if they are few, and otherwise dense enough to read."""
    low, high = sorted(axis.get_view_interval())
    axis.set_minor_formatter(ticker.NullFormatter())
    spaced = np.all(np.diff(np.log(values)) > math.log(high / low) / 8)
    if len(values) and spaced and values[-1] < 1e4:
        axis.set_ticks(values, [f"{value:.4g}" for value in values])
        axis.set_minor_locator(ticker.NullLocator())
    elif high < 4 * low:
        axis.set_major_locator(ticker.MaxNLocator(4))
        axis.set_major_formatter(ticker.FormatStrFormatter("%.3g"))
        axis.set_minor_locator(ticker.NullLocator())
    elif high < 200 * low and low > 1e-3 and high < 1e4:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=10))
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))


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
