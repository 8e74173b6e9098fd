"""Simulated results are filled points with error bars, and the limit law is a line in a band."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.datasets.routes import with_routes
from ulastudy.plotting.canvas import GREY, Canvas, curve, values_of
from ulastudy.plotting.labels import Label, at_end
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import joined

_THREAD: Look = {"linestyle": ":", "linewidth": 0.7, "zorder": 1}
LONE_LAW: Look = {"markerfacecolor": "white", "linestyle": ""}  # one point makes no line


def route_curves(axes: Axes, table: pd.DataFrame, x: str, y: str, **look: Any) -> None:
    """The law is drawn at simulated points too, if the table has it there as `<y>_limit`."""
    table = with_routes(table)
    if f"{y}_limit" in table:
        by_law, name = table.dropna(subset=f"{y}_limit"), f"{y}_limit"
    else:
        by_law, name = table[table["route"] == "limit"].dropna(subset=y), y
    curve(axes, by_law, x, name, **look | (LONE_LAW if len(by_law) == 1 else {"marker": ""}))
    simulated = table[table["route"] == "simulation"].dropna(subset=y)
    curve(axes, simulated, x, y, bars=True, **look | {"linestyle": "", "zorder": 3})
    if len(simulated):  # the eye needs a thread from point to point, and on to the law's line
        thread = table.dropna(subset=y).sort_values(x)
        axes.plot(thread[x], thread[y], color=look["color"], label="_thread", **_THREAD)


def target_curves(
    canvas: Canvas, axes: Axes, table: pd.DataFrame, x: str, y: str, notes: Mapping[str, str]
) -> list[Label]:
    """Draw each target's curve. Returns the labels, in which its note follows its name."""
    labels = []
    for target, rows in table.groupby("target", sort=False):
        look = canvas.look[target]
        route_curves(axes, rows, x, y, **look)
        labels += at_end(rows, x, y, joined(canvas.name(target), notes[target]), look["color"])
    return labels


def route_entries(table: pd.DataFrame) -> dict[str, Look]:
    """For a legend, the routes that the table holds."""
    table, entries = with_routes(table), {}
    if (table["route"] == "simulation").any():
        entries["simulated"] = {"color": GREY, "marker": "o"} | _THREAD
    beside = table.filter(like="_limit").select_dtypes(float).notna().any(axis=1)
    by_law = table[(table["route"] == "limit") | beside]
    counts = by_law["target"].value_counts()
    if (counts > 1).any():
        entries["limit law"] = {"color": GREY}
    if (counts == 1).any():
        entries["limit law, one cell"] = {"color": GREY, "marker": "o"} | LONE_LAW
    return entries


def intervals_sentence(table: pd.DataFrame) -> str:
    sources, entries = [], route_entries(table)
    if "simulated" in entries:
        sources.append(f"from resampling {values_of(table['replicates'])} simulated replicates")
    if entries.keys() - {"simulated"}:
        sources.append("for the limit law from its ingredients and its own error")
    return f"Bars and bands are 95% intervals, {', and '.join(sources)}."
