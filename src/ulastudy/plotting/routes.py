"""Simulated results are filled points, and the limit law is a line through hollow ones."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.datasets.routes import with_routes
from ulastudy.plotting.canvas import GREY, curve, values_of

_SIMULATED: dict[str, Any] = {"linestyle": ":", "linewidth": 0.8}
_BY_LAW: dict[str, Any] = {"markerfacecolor": "white"}


def route_curves(axes: Axes, table: pd.DataFrame, x: str, y: str, **look: Any) -> None:
    """The law is drawn at simulated points too, if the table has it there as `<y>_limit`."""
    table = with_routes(table)
    if f"{y}_limit" in table:
        curve(axes, table, x, f"{y}_limit", **look | _BY_LAW)
    else:
        curve(axes, table[table["route"] == "limit"], x, y, **look | _BY_LAW)
    curve(axes, table[table["route"] == "simulation"], x, y, **_SIMULATED | look)


def route_entries(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """For a legend, the routes that the table holds."""
    table, point = with_routes(table), {"color": GREY, "marker": "o"}
    entries = {}
    if (table["route"] == "simulation").any():
        entries["simulated"] = point | _SIMULATED
    if (table["route"] == "limit").any() or table.filter(like="_limit").select_dtypes(
        float
    ).notna().any(axis=None):
        entries["limit law"] = point | _BY_LAW
    return entries


def intervals_sentence(table: pd.DataFrame) -> str:
    sources = []
    if "simulated" in (entries := route_entries(table)):
        sources.append(f"from resampling {values_of(table['replicates'])} simulated replicates")
    if "limit law" in entries:
        sources.append("for the limit law from its ingredients and its own error")
    return f"Bands are 95% intervals, {', and '.join(sources)}."
