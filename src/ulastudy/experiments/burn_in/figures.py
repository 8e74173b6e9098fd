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
_GAPS = "gap", "gap_small_step"
_GAPS_CAPTION = (
    "(a) The gap by the limit law, at the largest η of ε/2, ε/4, … whose discretisation bias is at "
    "most ε/2. That bias moves the gap too, so (b) is free of it. A rise in (a) alone comes from "
    "the falling η. In (b) the gap grows with d once one direction needs a longer burn-in than all "
    "the others. The dashed line has the slope of log(48d/(αε)), which itself lies higher. "
)


def burn_in(canvas: Canvas) -> Plate:
    notes, table = canvas.datasets["burn_in"].attrs, _one_epsilon(canvas)
    has_gaps = "gap" in table and table["gap"].notna().any()
    shown = _panels(table["epsilon"].iloc[0], notes["eta"], has_gaps)
    figure, every_axes = canvas.panels(len(shown), columns=2, aspect=0.65)
    panels = dict(zip(shown, every_axes, strict=True))
    for letter, (name, axes) in zip("abcd", panels.items(), strict=False):
        draw = route_curves if name in _GAPS else curve
        for case, rows in table.groupby("case", sort=False):
            draw(axes, rows, "d", name, **_LOOKS[case])
        title, label = shown[name]
        finish(axes, f"({letter}) {title}", "$d$", label, log="x")
        axes.set_ylim(bottom=0)

    entries = {CASES[case]: _LOOKS[case] for case in table["case"].unique()}
    if has_gaps:
        top = max(panels[name].get_ylim()[1] for name in _GAPS)
        for name in _GAPS:
            _draw_predicted_slope(panels[name], table, name, top)
        entries[r"slope 1 of the paper's $\log(48d/(\alpha\varepsilon))$"] = _PAPER
    for name, axes in panels.items():
        if name in SLOPES and axes.has_data():
            _label_slopes(axes, table, name)
    canvas.legend(figure, entries)
    return Plate(figure, table, _caption(notes, has_gaps))


def _panels(epsilon: float, step_size: float, has_gaps: bool) -> dict[str, tuple[str, str]]:
    """Each variable that is shown, with its title and the label of its axis."""
    gap, ratio = (
        rf"Limit-law gap at $\varepsilon$ = {epsilon:g}",
        "cost of parallel chains / one chain",
    )
    bias = r"$\|\mathrm{Cov}\,\pi_\eta-\mathrm{Cov}\,\pi\|$"
    gaps = {
        "gap": (rf"{gap}, bias ≤ $\varepsilon/2$", ratio),
        "gap_small_step": (rf"{gap}, as $\eta\to 0$", ratio),
    }
    causes = {
        "time": (f"Burn-in to a start-up bias of {epsilon:g}", r"time $m\eta$"),
        "discretisation_bias": (rf"Discretisation bias at $\eta$ = {step_size:g}", bias),
    }
    return gaps | causes if has_gaps else causes


def _caption(notes: dict[str, Any], has_gaps: bool) -> str:
    time, bias = "cd" if has_gaps else "ab"
    causes = (
        f"({time}) The Langevin time after which parallel chains' covariance stays within ε of "
        f"that of π_η, at η = {notes['eta']:g}. ({bias}) The discretisation bias of those chains; "
        f"the two Gaussian cases coincide. Slopes are in log d, from d = {ASYMPTOTIC_D} on. The "
        "spiked start lies outside Proposition 3; the other cases lie inside. The Gaussian's "
        f"values are exact, and the others are measured with `chains: {notes['chains']}`. Bands "
        "are 95% intervals."
    )
    return _GAPS_CAPTION + causes if has_gaps else causes


def _one_epsilon(canvas: Canvas) -> pd.DataFrame:
    """The rows at one ε: among those that have gaps, if any do, the nearest to the style's."""
    table = canvas.table("burn_in", "discretisation_bias")
    with_gap = canvas.table("burn_in", "gap")
    candidates = table if with_gap.empty else with_gap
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
