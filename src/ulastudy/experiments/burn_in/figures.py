"""Where log d comes from."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ulastudy.experiments.burn_in.analysis import ASYMPTOTIC_D, SLOPES
from ulastudy.plotting.canvas import BOUND, GREY, Canvas, Plate, curve, finish, looks, nearest
from ulastudy.plotting.routes import route_curves

CASES = {
    "gaussian_mode": "Gaussian, from the mode",
    "gaussian_spiked": "Gaussian, spiked start",
    "ridge": "ridge, from the mode",
    "lever": "lever, from the mode",
}
_LOOKS = looks(list(CASES))
_PAPER: dict[str, Any] = {**BOUND, "color": GREY}
_LABEL_HEIGHT = 0.075  # of a panel: the least distance between two slopes' labels


def burn_in(canvas: Canvas) -> Plate:
    notes = canvas.datasets["burn_in"].attrs
    table = _one_epsilon(canvas)
    epsilon = table["epsilon"].iloc[0]
    figure, (usual, small, times, biases) = canvas.panels(4, columns=2, aspect=0.65)
    gap = "cost of parallel chains / one chain"
    bias = r"$\|\mathrm{Cov}\,\pi_\eta-\mathrm{Cov}\,\pi\|$"
    at_eta = rf"at $\eta$ = {notes['eta']:g}"
    at_epsilon = rf"at $\varepsilon$ = {epsilon:g}"
    panels = [
        (usual, "gap", rf"(a) Limit-law gap {at_epsilon}, bias ≤ $\varepsilon/2$", gap),
        (small, "gap_small_step", rf"(b) Limit-law gap {at_epsilon}, as $\eta\to 0$", gap),
        (times, "time", f"(c) Burn-in to a start-up bias of {epsilon:g}", r"time $m\eta$"),
        (biases, "discretisation_bias", f"(d) Discretisation bias {at_eta}", bias),
    ]
    for axes, name, title, label in panels:
        draw = route_curves if axes in (usual, small) else curve
        if name in table:
            for case, rows in table.groupby("case", sort=False):
                draw(axes, rows, "d", name, **_LOOKS[case])
        finish(axes, title, "$d$", label, log="x")
        axes.set_ylim(bottom=0)

    entries = {CASES[case]: _LOOKS[case] for case in table["case"].unique()}
    if usual.has_data():
        top = max(usual.get_ylim()[1], small.get_ylim()[1])
        _draw_predicted_slope(usual, table, "gap", top)
        _draw_predicted_slope(small, table, "gap_small_step", top)
        entries[r"slope 1 of the paper's $\log(48d/(\alpha\varepsilon))$"] = _PAPER
    for axes, name, _, _ in panels:
        if name in SLOPES and axes.has_data():
            _label_slopes(axes, table, name)
    canvas.legend(figure, entries)
    caption = (
        "(a) The gap by the limit law, at the largest η of ε/2, ε/4, … whose discretisation bias "
        "is at most ε/2. That bias moves the gap too, so (b) shows the gap without it. The gap "
        "grows with d once one direction needs a longer burn-in than all the others. "
        "The dashed line has the slope of log(48d/(αε)), which itself lies higher. "
        "(c) The Langevin time after which parallel chains' covariance stays within ε of that of "
        f"π_η, at η = {notes['eta']:g}. (d) The discretisation bias of those chains; the two "
        f"Gaussian cases coincide. Slopes are in log d, from d = {ASYMPTOTIC_D} on. The spiked "
        "start lies outside Proposition 3; the other cases lie inside. The Gaussian's ingredients "
        f"are exact, and the others are measured with `chains: {notes['chains']}`. Bands are 95% "
        "intervals, which cover the sampling noise and the method's own error."
    )
    return Plate(figure, table, caption)


def _one_epsilon(canvas: Canvas) -> pd.DataFrame:
    """The rows at the ε that the style asks for, or else at the one that has the most gaps."""
    table = canvas.table("burn_in", "discretisation_bias")
    with_gap = canvas.table("burn_in", "gap")
    candidates = table if canvas.style.epsilon or with_gap.empty else with_gap
    chosen = nearest(candidates.assign(target="all"), "epsilon", canvas.style.epsilon)
    return table[table["epsilon"].isin(chosen["epsilon"])]


def _draw_predicted_slope(axes: Axes, table: pd.DataFrame, name: str, top: float) -> None:
    """From the highest gap at the smallest d, until it leaves the panel."""
    dimensions = np.unique(table.dropna(subset=name)["d"])
    start = table.loc[table["d"] == dimensions[0], name].max()
    axes.plot(dimensions, start + np.log(dimensions / dimensions[0]), **_PAPER)
    axes.set_ylim(0, top)


def _label_slopes(axes: Axes, table: pd.DataFrame, name: str) -> None:
    """Beside the end of each curve, moved up where two would touch."""
    ends = table.dropna(subset=[name, SLOPES[name]]).sort_values("d").groupby("case").tail(1)
    height = 0.0
    for row in ends.sort_values(name).to_dict("records"):
        height = max(row[name] / axes.get_ylim()[1], height + _LABEL_HEIGHT)
        text = f"slope {round(row[SLOPES[name]], 2) + 0:.2f}".replace("-", "−")
        colour = _LOOKS[row["case"]]["color"]
        axes.text(0.98, height, text, color=colour, va="center", transform=axes.transAxes)
