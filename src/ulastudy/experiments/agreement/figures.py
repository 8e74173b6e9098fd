"""The limit law over simulation, against ε."""

import numpy as np
from matplotlib import ticker

from ulastudy.complexity.limit.law import LARGEST_EPSILON
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish, values_of

_PANELS = {
    "gap": "(a) The gap",
    "cost_ula": "(b) One chain's cost",
    "cost_ep": "(c) Parallel chains' cost",
}
_DODGE = 0.035  # in log ε, between targets, whose points would otherwise hide each other


def agreement(canvas: Canvas) -> Plate:
    table = canvas.table("agreement", "gap_ratio")
    if table.empty:
        return canvas.nothing("No cell has an answer by both routes.")
    figure, panels = canvas.panels(len(_PANELS))
    targets = list(table["target"].unique())
    left = min(table["share"].min(), LARGEST_EPSILON) / 1.5
    for axes, (name, title) in zip(panels, _PANELS.items(), strict=True):
        for k, target in enumerate(targets):
            rows = table[table["target"] == target]
            x = rows["share"] * np.exp(_DODGE * (k - (len(targets) - 1) / 2))
            look = canvas.look[target]
            axes.vlines(
                x, rows[f"{name}_ratio_low"], rows[f"{name}_ratio_high"], look["color"], lw=0.7
            )
            axes.plot(x, rows[f"{name}_ratio"], linestyle="", **look)
        axes.axhline(1, color=GREY, linewidth=0.5)
        axes.axvspan(
            left, LARGEST_EPSILON * np.exp(_DODGE * len(targets) / 2), color="0.92", zorder=0
        )
        finish(axes, title, r"$\varepsilon\,/\,\|\mathrm{Cov}\,\pi\|$", "limit law / simulation")
        axes.set(xscale="log", xlim=(left, None))
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter=ticker.NullFormatter())
    entries = {
        name: {**look, "linestyle": ""} for name, look in canvas.target_entries(table).items()
    }
    canvas.legend(figure, entries | {"where the law is used": {"color": "0.92", "linewidth": 8}})
    caption = (
        "What the limit law gives over what simulation gives, in every cell that has both, at "
        f"d = {values_of(table['d'])}. The law answers only up to ε = {LARGEST_EPSILON:g}·‖Cov π‖; "
        "the points beyond show how it departs. Targets are set slightly apart along ε. Bars are "
        f"the simulation's 95% intervals, from resampling "
        f"{values_of(table['replicates'])} replicates."
    )
    return Plate(figure, table.filter(regex="^(?!.*_miss)"), caption)
