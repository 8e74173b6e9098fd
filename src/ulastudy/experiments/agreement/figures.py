"""The limit law over simulation, against ε."""

import numpy as np
import pandas as pd
from matplotlib.ticker import AutoMinorLocator

from ulastudy.complexity.limit.law import LARGEST_EPSILON, law_holds
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish, values_of
from ulastudy.plotting.labels import rule, write_labels
from ulastudy.plotting.theme import Look
from ulastudy.plotting.ticks import ticks_at
from ulastudy.plotting.words import between

_PANELS = {
    "gap": "(a) The gap",
    "cost_ula": "(b) One chain's cost",
    "cost_ep": "(c) Parallel chains' cost",
}
_SPREAD = 1.25  # cells at one ε fan out by up to this factor, so that none hides another
_FAN_STEP = 0.04  # in log ε, between two of them if there is room
_MARKER_SIZES = 2.2, 6  # points, for the least and the largest d
_CLOSE = 0.05  # the share by which the law may miss, and still agree with simulation
_BAND: Look = {"color": "#F3D98B", "alpha": 0.45, "linewidth": 0, "zorder": 0.5}
_USED: Look = {"color": "0.92", "linewidth": 8, "solid_capstyle": "butt"}


def agreement(canvas: Canvas) -> Plate:
    table = canvas.table("agreement", "gap_ratio")
    if table.empty:
        return canvas.nothing("No cell has an answer by both routes.")
    shares = table["share"].map(lambda share: float(f"{share:.2g}"))
    dimensions = np.unique(table["d"])
    sizes = dict(zip(dimensions, np.linspace(*_MARKER_SIZES, len(dimensions)), strict=True))
    points = table.assign(x=table["share"] * _fanned(table, shares))
    limits = min(shares.min(), LARGEST_EPSILON) / _SPREAD**1.5, shares.max() * _SPREAD**1.5
    used = table["share"].map(lambda share: law_holds(share, 1))
    used_until = max([LARGEST_EPSILON, *points["x"][used] * np.exp(_FAN_STEP)])

    figure, panels = canvas.panels(len(_PANELS), columns=1, aspect=0.3, labelled=True)
    for axes, (name, title) in zip(panels, _PANELS.items(), strict=True):
        for (target, d), rows in points.groupby(["target", "d"], sort=False):
            look = canvas.look[target]
            ends = rows[f"{name}_ratio_low"], rows[f"{name}_ratio_high"]
            axes.vlines(rows["x"], *ends, look["color"], linewidth=0.7)
            axes.plot(rows["x"], rows[f"{name}_ratio"], linestyle="", markersize=sizes[d], **look)
        axes.axhspan(1 - _CLOSE, 1 + _CLOSE, **_BAND)
        equal = rule(axes, 1, f"equal, in a band of ±{_CLOSE:.0%}")
        axes.axvspan(limits[0], used_until, color=_USED["color"], zorder=0)
        finish(axes, title, r"$\varepsilon\,/\,\|\mathrm{Cov}\,\pi\|$", "limit law / simulation")
        axes.set(xscale="log", xlim=limits)
        ticks_at(axes.xaxis, np.unique(shares))
        write_labels(axes, [equal])
    bottoms, tops = zip(*(axes.get_ylim() for axes in panels), strict=True)
    for axes in panels:
        axes.set_ylim(min(bottoms), max(tops))
        axes.locator_params(axis="y", nbins=10, steps=[1, 2, 5, 10])
        axes.yaxis.set_minor_locator(AutoMinorLocator(2))

    dot = {"linestyle": ""}
    entries = {name: look | dot for name, look in canvas.target_entries(table).items()}
    for d, size in sizes.items():
        entries[f"$d={d:.0f}$"] = {"color": GREY, "marker": "o", "markersize": size} | dot
    canvas.legend(figure, entries | {"where the law is used": _USED})
    canvas.conclude(figure, _conclusion(table, used))
    caption = (
        "What the limit law gives over what simulation gives, in every cell that has both. The law "
        f"answers only up to ε = {LARGEST_EPSILON:g}·‖Cov π‖; the points beyond show how it "
        "departs. Cells at one ε are set apart, with d rising to the right. Bars are the "
        f"simulation's 95% intervals, from resampling {values_of(table['replicates'])} replicates."
    )
    return Plate(figure, table.filter(regex="^(?!.*_miss)"), caption)


def _fanned(table: pd.DataFrame, shares: pd.Series) -> pd.Series:
    """For each cell, the factor by which it is moved along ε."""
    alike = table["d"].groupby(shares)
    count = alike.transform("size")
    step = np.minimum(_FAN_STEP, 2 * np.log(_SPREAD) / count)
    return np.exp(step * (alike.rank(method="first") - (count + 1) / 2))


def _conclusion(table: pd.DataFrame, used: pd.Series) -> str:
    parts = {"where it is used": table[used], r"at larger $\varepsilon$": table[~used]}
    ratios = (
        f"{between(rows['gap_ratio'], 3)} times the simulated one {where}"
        for where, rows in parts.items()
        if len(rows)
    )
    steps = rf"Both routes use each cell's step size, $\eta$ = {between(table['eta'])}."
    return f"The limit law's gap is {', and '.join(ratios)}. {steps}"
