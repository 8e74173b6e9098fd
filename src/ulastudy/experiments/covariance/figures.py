"""The gap and the two complexities against ε and d."""

from itertools import product
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ulastudy.common.status import Status
from ulastudy.complexity.cell import ESTIMATORS
from ulastudy.datasets.routes import ROUTE_NAMES, ROUTE_SUFFIXES, with_routes
from ulastudy.datasets.tidy import table_of
from ulastudy.experiments.covariance.error_figures import error_budget, error_planes
from ulastudy.experiments.covariance.settings import LISTED_STEPS, PAPER_STEPS
from ulastudy.plotting.canvas import BOUND, GREY, Canvas, Plate, curve, finish, nearest, values_of
from ulastudy.plotting.routes import intervals_sentence, route_curves, route_entries

__all__ = ["complexity", "error_budget", "error_planes", "gap"]

_NO_EPSILON = "The study gives no epsilon, so it has no complexities."
_SLOPE_STYLE: dict[str, Any] = {
    "handlelength": 0.8,
    "handletextpad": 0.3,
    "columnspacing": 0.7,
    "labelspacing": 0.2,
}


class _Slice(NamedTuple):
    """The cells along ε at one d, or along d at one ε."""

    column: str
    label: str
    note: str
    slope: str
    rows: pd.DataFrame


def _protocol(canvas: Canvas, table: pd.DataFrame) -> str:
    """The sentences that every caption of a complexity carries."""
    notes = canvas.datasets["complexity"].attrs
    changed = (~table["step_rule"].isin(["proportional", "listed", "paper"])).sum()
    exceptions = f", capped or halved in {changed} of {len(table)} cells" if changed else ""
    unit = "; ε is relative to ‖Cov π‖" if notes["epsilon_unit"] != "1" else ""
    rule = notes["eta_rule"]
    rule = rule if rule in (LISTED_STEPS, PAPER_STEPS) else f"= {rule}"
    return (
        f"Both estimators use the same step size, η {rule}{exceptions}; δ = {notes['delta']:g}"
        f"{unit}. {intervals_sentence(table)} {canvas.censored('complexity')}"
    )


def _slices(canvas: Canvas, table: pd.DataFrame) -> list[_Slice]:
    known = table[table["status"] == Status.OK]
    known = (known if len(known) else table).assign(inverse_epsilon=1 / table["epsilon"])
    at_d = nearest(known, "d", canvas.style.d)
    at_epsilon = nearest(known, "epsilon", canvas.style.epsilon)
    return [
        _Slice(
            "inverse_epsilon",
            r"$1/\varepsilon$",
            f"$d$ = {values_of(at_d['d'])}",
            "slope_epsilon",
            at_d,
        ),
        _Slice(
            "d",
            "$d$",
            rf"$\varepsilon$ = {values_of(at_epsilon['epsilon'])}",
            "slope_d",
            at_epsilon,
        ),
    ]


def _note_slopes(canvas: Canvas, axes: Axes, view: _Slice) -> None:
    """Beside each target's marker, the fit over its largest group of cells; the law's if it can."""
    for route, suffix in reversed(ROUTE_SUFFIXES.items()):
        fits = table_of(canvas.datasets["fits"], view.slope + suffix)
        fits = fits[(fits["response"] == "gap") & fits["target"].isin(view.rows["target"])]
        if len(fits):
            fits = fits.loc[fits.groupby("target", sort=False)["cells" + suffix].idxmax()]
            marks = [Line2D([], [], linestyle="", **canvas.look[name]) for name in fits["target"]]
            slopes = [f"{round(x, 2) + 0:.2f}".replace("-", "−") for x in fits[view.slope + suffix]]
            title = f"slope, {ROUTE_NAMES[route]}"
            axes.legend(
                marks,
                slopes,
                loc="upper left",
                ncols=4,
                title=title,
                alignment="left",
                **_SLOPE_STYLE,
            )
            return


def gap(canvas: Canvas) -> Plate:
    table = with_routes(canvas.table("complexity", "epsilon_absolute"))
    if table.empty:
        return canvas.nothing(_NO_EPSILON)
    figure, panels = canvas.panels(2, aspect=0.8)
    for axes, letter, view in zip(panels, "ab", _slices(canvas, table), strict=True):
        for target, rows in view.rows.groupby("target", sort=False):
            route_curves(axes, rows, view.column, "gap", **canvas.look[target])
            curve(axes, rows, view.column, "gap_predicted", color=GREY, **BOUND)
        _note_slopes(canvas, axes, view)
        label = "gap: gradients, parallel / one chain"
        finish(axes, f"({letter}) At {view.note}", view.label, label, log="x")
        axes.axhline(1, color=GREY, linewidth=0.5, visible=axes.axison)
        axes.set_ylim(0, 1.25 * axes.get_ylim()[1])  # with room for the slopes
    measured = table[table["status"] == Status.OK]
    if measured.empty:
        figure.suptitle("Every cell is censored: see `status` in complexity.csv")
    prediction = {r"Paper A: $\log(48d/\alpha\varepsilon)$": {"color": GREY, **BOUND}}
    unbounded = table.loc[table["gap_predicted"].isna(), "target"].unique()
    exceptions = ""
    if len(unbounded):
        exceptions = (
            f"The bounds do not apply to {', '.join(unbounded)}: α or β was only measured. "
        )
    if table["gap_predicted"].isna().all():
        prediction = {}
    canvas.legend(figure, canvas.target_entries(measured) | route_entries(measured) | prediction)
    caption = (
        "The gap, the gradients that parallel chains need over those that one chain needs, beside "
        "the ratio log(48d/(αε)) of Paper A's bounds (6) and (5), which is dashed for each "
        "target's α and has slope 1. Above the thin line one chain is cheaper. The numbers are the "
        "slopes in log(1/ε) and log d, fitted to the largest group of a target's cells that share "
        f"a step-size rule. {exceptions}{_protocol(canvas, table)}"
    )
    columns = "^(target|d|epsilon|route|eta_used|status|gap(_limit)?(_low|_high)?|gap_predicted)$"
    return Plate(figure, table.filter(regex=columns), caption)


def complexity(canvas: Canvas) -> Plate:
    table = with_routes(canvas.table("complexity", "epsilon_absolute"))
    if table.empty:
        return canvas.nothing(_NO_EPSILON)
    slices = _slices(canvas, table)
    figure, panels = canvas.panels(4, columns=2, aspect=0.6)
    views = product(ESTIMATORS.items(), slices)
    for axes, letter, ((name, title), view) in zip(panels, "abcd", views, strict=True):
        for target, rows in view.rows.groupby("target", sort=False):
            look = canvas.look[target]
            route_curves(axes, rows, view.column, f"cost_{name}", **look)
            curve(axes, rows, view.column, f"cost_{name}_paper", color=look["color"], **BOUND)
        title = f"({letter}) {title.capitalize()}, {view.note}"
        finish(axes, title, view.label, "gradients", log="xy")
    drawn = pd.concat([view.rows for view in slices]).drop_duplicates(["target", "d", "epsilon"])
    prescribed = {"prescribed by (5) and (6)": {"color": GREY, **BOUND}}
    canvas.legend(figure, canvas.target_entries(drawn) | route_entries(drawn) | prescribed)
    caption = (
        "Gradients needed to reach operator-norm error ε with probability 1 − δ. Dashed lines are "
        "what Propositions 2 and 3 prescribe at their own step size, where their hypotheses hold. "
        f"{_protocol(canvas, table)}"
    )
    columns = "^(target|d|epsilon|route|eta_used|cost_(ula|ep)(_limit)?(_low|_high|_paper)?)$"
    return Plate(figure, drawn.filter(regex=columns), caption)
