"""Where log d comes from."""

from typing import Any

import pandas as pd

from ulastudy.common.wording import decimals
from ulastudy.experiments.burn_in.analysis import ASYMPTOTIC_D, SLOPES
from ulastudy.plotting.canvas import GREY_BOUND, Canvas, Plate, curve, finish, nearest
from ulastudy.plotting.labels import at_end, rule, write_labels
from ulastudy.plotting.theme import Look, other_looks
from ulastudy.plotting.words import joined, place, slope_label

CASES = {
    "gaussian_mode": "Gaussian",
    "gaussian_spiked": "spiked start",
    "ridge": "ridge",
    "lever": "lever",
}
_STARTS = {"gaussian_mode": "mode", "gaussian_spiked": "spiked"}
_GAPS = "gap", "gap_small_step"
_PREDICTION = r"Paper A's $\log(48d/\alpha\varepsilon)$"
_GAPS_CAPTION = (
    "(a) The gap by the limit law, at the largest η of ε/2, ε/4, … whose discretisation bias is at "
    "most ε/2. That bias moves the gap too, even at a constant η, while (b) is free of it. So a "
    "rise in (a) alone comes from the step size's bias. In (b) the gap grows with d once one "
    "direction needs a longer burn-in than all the others. "
)


def burn_in(canvas: Canvas) -> Plate:
    notes, table = canvas.datasets["burn_in"].attrs, _one_epsilon(canvas)
    has_gaps = "gap" in table and table["gap"].notna().any()
    shown, looks = _panels(table["epsilon"].iloc[0], notes["eta"], has_gaps), _looks(canvas)
    figure, panels = canvas.panels(len(shown), columns=2, aspect=0.72, labelled=True)
    for axes, letter, (name, (title, label)) in zip(panels, "abcd", shown.items(), strict=False):
        labels = []
        for case, rows in table.groupby("case", sort=False):
            look = looks[case]
            if name in _GAPS and rows[name].count() > 1:
                look = look | {"marker": ""}  # markers on a gap would say that it was simulated
            curve(axes, rows, "d", name, **look)
            slope = slope_label(rows[SLOPES[name]].iloc[0]) if name in SLOPES else ""
            labels += at_end(rows, "d", name, joined(CASES[case], slope), look["color"])
        if name in _GAPS:
            gaussian = table[table["case"] == "gaussian_mode"]
            curve(axes, gaussian, "d", "gap_predicted", **GREY_BOUND)
            labels += at_end(gaussian, "d", "gap_predicted", "Paper A, slope 1\n(for Gaussian)")
            labels.append(rule(axes, 1, "equal cost"))
        finish(axes, f"({letter}) {title}", "dimension $d$", label, log="x")
        axes.set_ylim(bottom=0)
        write_labels(axes, labels)
    canvas.legend(figure, {_PREDICTION: GREY_BOUND} if has_gaps else {})
    canvas.conclude(figure, _conclusion(table, has_gaps))
    return Plate(figure, table, _caption(notes, has_gaps))


def _looks(canvas: Canvas) -> dict[str, Look]:
    """A case that is also one of the study's targets keeps that target's look."""
    looks = other_looks(["ridge", "lever", "gaussian_mode"])
    looks["gaussian_spiked"] = looks["gaussian_mode"] | {"linestyle": "-.", "marker": "^"}
    for case, start in _STARTS.items():
        standard = {"family": "gaussian", "alpha": 1, "beta": 1, "start": start}
        for target, settings in canvas.targets.items():
            if all(settings.get(key) == value for key, value in standard.items()):
                looks[case] = canvas.look[target]
    return looks


def _panels(epsilon: float, step_size: float, has_gaps: bool) -> dict[str, tuple[str, str]]:
    """Each variable that is shown, with its title and the label of its axis."""
    gap, ratio = f"Limit law, {place({'epsilon': epsilon})}", "gap: parallel chains / one chain"
    step = place({"eta": step_size})
    bias = r"$\|\mathrm{Cov}\,\pi_\eta-\mathrm{Cov}\,\pi\|$"
    gaps = {
        "gap": (rf"{gap}, $\eta=\varepsilon/2$ halved as the bias needs", ratio),
        "gap_small_step": (rf"{gap}, step size $\eta\to0$", ratio),
    }
    causes = {
        "time": (f"Burn-in to a start-up bias of {epsilon:g}, {step}", r"time $m\eta$"),
        "discretisation_bias": (f"Discretisation bias, {step}", bias),
    }
    return gaps | causes if has_gaps else causes


def _conclusion(table: pd.DataFrame, has_gaps: bool) -> str:
    name = SLOPES["gap_small_step" if has_gaps else "time"]
    fitted = table.groupby("case", sort=False)[name].first().dropna().sort_values(ascending=False)
    if fitted.empty:
        return rf"A slope in $\log\,d$ needs two dimensions of at least {ASYMPTOTIC_D}."
    subject = r"As $\eta\to0$, the gap" if has_gaps else "The burn-in time of parallel chains"
    each = ", ".join(f"{decimals(slope)} ({CASES[case]})" for case, slope in fitted.items())
    reach = rf"up to $d$ = {table['d'].max():,}"
    return rf"{subject} has these slopes in $\log\,d$, {reach}:" + f"\n{each}."


def _caption(notes: dict[str, Any], has_gaps: bool) -> str:
    time, bias = "cd" if has_gaps else "ab"
    causes = (
        f"({time}) The Langevin time after which parallel chains' covariance stays within ε of "
        f"that of π_η, at η = {notes['eta']:g}. ({bias}) The discretisation bias of those chains; "
        f"the two Gaussian cases coincide. Slopes are in log d, from d = {ASYMPTOTIC_D} on. The "
        "spiked start is too wide for N(0, I) in one direction, and lies outside Proposition 3; "
        "the other cases start at the mode, and lie inside. The Gaussian's "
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
