"""The gap and the two complexities against ε and d."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ulastudy.common.status import Status
from ulastudy.complexity.cell import ESTIMATORS
from ulastudy.datasets.tidy import table_of
from ulastudy.experiments.covariance.error_figures import error_budget, error_planes
from ulastudy.experiments.covariance.settings import LISTED_STEPS
from ulastudy.plotting.canvas import BOUND, GREY, Canvas, Plate, curve, finish, nearest, values_of

__all__ = ["complexity", "error_budget", "error_planes", "gap"]

_INTERVAL = "", "_low", "_high"
_GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "-.", "linewidth": 0.7}


def protocol(canvas: Canvas, table: pd.DataFrame) -> str:
    """The sentence that every caption of a complexity carries."""
    notes = canvas.datasets["complexity"].attrs
    changed = (~table["step_rule"].isin(["proportional", "listed"])).sum()
    exceptions = f", capped or halved in {changed} of {len(table)} cells" if changed else ""
    unit = "; ε is relative to ‖Cov π‖" if notes["epsilon_unit"] != "1" else ""
    rule = LISTED_STEPS if notes["eta_rule"] == LISTED_STEPS else f"= {notes['eta_rule']}"
    return (
        f"Both estimators use the same step size, η {rule}"
        f"{exceptions}; δ = {notes['delta']:g}{unit}. Bands are 95% intervals "
        f"from resampling {values_of(table['replicates'])} replicates per cell."
    )


def _cells(canvas: Canvas) -> pd.DataFrame:
    table = canvas.table("complexity", "gap_predicted")
    if table.empty:
        return table
    ratio = table["d"] / table["epsilon_absolute"]
    return table.assign(log_d_over_epsilon=np.log(ratio), inverse_epsilon=1 / table["epsilon"])


def _slices(canvas: Canvas, table: pd.DataFrame) -> list[tuple[str, str, str, pd.DataFrame]]:
    """Column, axis label, note and rows: along ε at one d, and along d at one ε."""
    known = table[table["status"] == Status.OK] if (table["status"] == Status.OK).any() else table
    along_epsilon = nearest(known, "d", canvas.style.d)
    along_d = nearest(known, "epsilon", canvas.style.epsilon)
    return [
        (
            "inverse_epsilon",
            r"$1/\varepsilon$",
            f"$d$ = {values_of(along_epsilon['d'])}",
            along_epsilon,
        ),
        ("d", "$d$", rf"$\varepsilon$ = {values_of(along_d['epsilon'])}", along_d),
    ]


def _note_slopes(canvas: Canvas, axes: Axes, rows: pd.DataFrame, slope: str) -> None:
    """Beside each target's marker, the fit over its largest group of cells."""
    fits = table_of(canvas.datasets["fits"], slope)
    fits = fits[(fits["response"] == "gap") & fits["target"].isin(rows["target"])]
    if fits.empty:
        return
    fits = fits.loc[fits.groupby("target", sort=False)["cells"].idxmax()]
    handles = [Line2D([], [], linestyle="", **canvas.look[target]) for target in fits["target"]]
    labels = [f"{round(value, 2) + 0:.2f}".replace("-", "−") for value in fits[slope]]
    tight = {"handlelength": 0.6, "handletextpad": 0.3, "columnspacing": 0.7, "labelspacing": 0.2}
    axes.legend(
        handles,
        labels,
        loc="upper left",
        ncols=3,
        title="fitted slope",
        alignment="left",
        borderaxespad=0,
        **tight,
    )


def _slope_guide(axes: Axes, rows: pd.DataFrame, x: str) -> None:
    """The prediction, moved down to start at the highest measured curve."""
    ends = np.array([rows[x].min(), rows[x].max()])
    start = rows["gap"][rows[x] == ends[0]].max()
    axes.plot(ends, start + np.log(ends / ends[0]), **_GUIDE)


def gap(canvas: Canvas) -> Plate:
    table = _cells(canvas)
    if table.empty:
        return canvas.nothing("The study gives no epsilon, so it has no complexities.")
    figure, (overall, *slices) = canvas.panels(3, aspect=1.1)
    for (target, _), rows in table.groupby(["target", "d"], sort=False):
        curve(overall, rows, "log_d_over_epsilon", "gap", **canvas.look[target])
    measured = table[table["status"] == Status.OK]
    for _, rows in (measured if len(measured) else table).groupby("target"):
        curve(overall, rows, "log_d_over_epsilon", "gap_predicted", color=GREY, **BOUND)
    label = "gap: gradients, parallel / one chain"
    finish(overall, "(a) All cells", r"$\log(d/\varepsilon)$", label)
    views = zip(slices, "bc", ("slope_epsilon", "slope_d"), _slices(canvas, table), strict=True)
    for axes, letter, slope, (x, label, note, shown) in views:
        for target, rows in shown.groupby("target", sort=False):
            curve(axes, rows, x, "gap", **canvas.look[target])
        if shown["gap"].notna().any():
            _slope_guide(axes, shown, x)
            _note_slopes(canvas, axes, shown, slope)
        finish(axes, f"({letter}) At {note}", label, "gap", log="x")
    top = 1.25 * max(1, *(axes.get_ylim()[1] for axes in slices))
    for axes in overall, *slices:
        axes.axhline(1, color=GREY, linewidth=0.5, linestyle=":", visible=axes.axison)
        axes.set_ylim(0, None if axes is overall else top)
    if measured.empty:
        figure.suptitle("Every cell is censored: see `status` in complexity.csv")
    prediction = {
        r"predicted: $\log(48d/\alpha\varepsilon)$": {"color": GREY, **BOUND},
        "predicted slope, 1": _GUIDE,
    }
    canvas.legend(figure, canvas.target_entries(measured) | prediction)
    caption = (
        "The measured gap, the gradients that parallel chains need over those that one chain "
        "needs, beside the ratio log(48d/(αε)) of Paper A's bounds (6) and (5), which is dashed "
        "for each target's α. Above the dotted line one chain is cheaper. In (a), lines join "
        "cells of equal d. The numbers in (b) and (c) are the slopes in log(1/ε) and log d, "
        "fitted to the largest group of a target's cells that share a step-size rule. "
        f"{protocol(canvas, table)} {canvas.censored('complexity')}"
    )
    columns = (
        "target d epsilon log_d_over_epsilon eta_used gap gap_low gap_high gap_predicted status"
    )
    return Plate(figure, table[columns.split()], caption)


def complexity(canvas: Canvas) -> Plate:
    table = _cells(canvas)
    if table.empty:
        return canvas.nothing("The study gives no epsilon, so it has no complexities.")
    figure, panels = canvas.panels(4, columns=2, aspect=0.6)
    lines = {"ula": {"linestyle": "-"}, "ep": {"linestyle": "--", "markerfacecolor": "white"}}
    slices = _slices(canvas, table)
    views = [(kind, view) for kind in ("", "_paper") for view in slices]
    for axes, letter, (kind, (x, label, note, shown)) in zip(panels, "abcd", views, strict=True):
        for target, rows in shown.groupby("target", sort=False):
            for estimator, line in lines.items():
                curve(axes, rows, x, f"cost_{estimator}{kind}", **canvas.look[target], **line)
        title = "Prescribed by (5) and (6)" if kind else "Measured"
        finish(axes, f"({letter}) {title}, {note}", label, "gradients", log="xy")
    kinds = {
        ESTIMATORS[name]: {"color": GREY, "marker": "o", **line} for name, line in lines.items()
    }
    drawn = pd.concat([view[-1] for view in slices]).drop_duplicates(["target", "d", "epsilon"])
    canvas.legend(figure, canvas.target_entries(drawn) | kinds)
    caption = (
        "Gradients needed to reach operator-norm error ε with probability 1 − δ: measured (a, b), "
        "and as Propositions 2 and 3 prescribe at their own, far smaller, step size (c, d), where "
        f"their hypotheses hold. Note the vertical scales. {protocol(canvas, table)} "
        f"{canvas.censored('complexity')}"
    )
    costs = [f"cost_{name}{end}" for name in ESTIMATORS for end in (*_INTERVAL, "_paper")]
    return Plate(figure, drawn[["target", "d", "epsilon", "eta_used", *costs]], caption)
