"""The grid's results along ε at one d, and along d at one ε."""

import math
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.common.status import Status
from ulastudy.datasets.routes import ROUTE_SUFFIXES, with_routes
from ulastudy.datasets.tidy import table_of
from ulastudy.experiments.covariance.settings import LISTED_STEPS, PAPER_STEPS
from ulastudy.plotting.canvas import GREY_BOUND, Canvas, Plate, curve, nearest
from ulastudy.plotting.labels import Label, at_end
from ulastudy.plotting.routes import intervals_sentence, target_curves
from ulastudy.plotting.words import between, joined, places, slope_label

NO_EPSILON = "The study gives no epsilon, so it has no complexities."
_UNCHANGED = ["proportional", "listed", "paper"]  # the step rules that neither cap nor halve


class Slice(NamedTuple):
    along: str  # "epsilon" or "d"
    fixed: str  # the other one
    rows: pd.DataFrame  # with 1/ε or d in the column `x`

    @property
    def logarithm(self) -> str:
        return r"$\log\,d$" if self.along == "d" else r"$\log(1/\varepsilon)$"


def results(canvas: Canvas) -> pd.DataFrame:
    """The cells that are not censored."""
    table = with_routes(canvas.table("complexity", "epsilon_absolute"))
    return table[table["status"] == Status.OK] if len(table) else table


def no_results(canvas: Canvas) -> Plate:
    if "epsilon_absolute" not in canvas.datasets["complexity"]:
        return canvas.nothing(NO_EPSILON)
    return canvas.all_censored("complexity")


def slices(canvas: Canvas, table: pd.DataFrame) -> list[Slice]:
    """Only those along which some target has a curve."""
    found = []
    if table.duplicated(["target", "d"]).any():
        rows = nearest(table, "d", canvas.style.d)
        found.append(Slice("epsilon", "d", rows.assign(x=1 / rows["epsilon"])))
    curves = table[table.duplicated(["target", "epsilon"], keep=False)]
    if len(curves):
        # All targets at the same ε. One of fixed dimension is shown along ε instead, if it can be.
        epsilon = nearest(curves.assign(target=""), "epsilon", canvas.style.epsilon)["epsilon"]
        rows = curves if found else table
        rows = rows[rows["epsilon"] == epsilon.iloc[0]]
        found.append(Slice("d", "epsilon", rows.assign(x=rows["d"])))
    return found


def rows_shown(views: list[Slice]) -> pd.DataFrame:
    return pd.concat([view.rows for view in views]).drop_duplicates(["target", "d", "epsilon"])


def fitted_slopes(canvas: Canvas, view: Slice, response: str) -> dict[str, float]:
    """By target, the fit over its largest group of cells; the limit law's if there is one."""
    found: dict[str, float] = {}
    curves = view.rows[view.rows.duplicated("target", keep=False)]
    for suffix in ROUTE_SUFFIXES.values():  # the law's come last, and replace the others
        name = f"slope_{view.along}{suffix}"
        fits = table_of(canvas.datasets["fits"], name)
        if len(fits):
            fits = fits[fits["response"] == response].merge(curves[["target", "step_rule"]])
            fits = fits.sort_values(f"cells{suffix}")
            found |= dict(zip(fits["target"], fits[name], strict=True))
    return found


def draw_targets(
    canvas: Canvas, axes: Axes, view: Slice, y: str, fitted: dict[str, float]
) -> list[Label]:
    """Draw each target's curve, and return the labels."""
    notes = places(view.rows, [view.fixed]).own
    for target, rows in view.rows.groupby("target", sort=False):
        changed = "" if rows["step_rule"].isin(_UNCHANGED).all() else "\N{NO-BREAK SPACE}†"
        note = joined(notes[target], slope_label(fitted.get(target, math.nan)))
        notes[target] = (note + changed).strip()
    return target_curves(canvas, axes, view.rows, "x", y, notes)


def draw_paper(canvas: Canvas, axes: Axes, view: Slice, y: str, text: str) -> list[Label]:
    """Paper A's curve depends on the target. It is drawn for the first that has most of it."""
    known = view.rows.dropna(subset=y)
    if known.empty:
        return []
    target = known.groupby("target", sort=False).size().idxmax()
    rows = known[known["target"] == target]
    curve(axes, rows, "x", y, **GREY_BOUND)
    whose = f" (for {canvas.name(target)})" if view.rows["target"].nunique() > 1 else ""
    return at_end(rows, "x", y, text + whose)


def x_label(canvas: Canvas, view: Slice) -> str:
    if view.along == "d":
        return "dimension $d$"
    relative = canvas.datasets["complexity"].attrs["epsilon_unit"] != "1"
    return r"$1/\varepsilon$" + (r", for a relative error $\varepsilon$" if relative else "")


def conditions(canvas: Canvas, view: Slice) -> str:
    """For a title: the fixed d or ε, and the step-size rule."""
    shared, own = places(view.rows, [view.fixed])
    if shared and any(own.values()):
        shared += " unless labelled"
    return joined(shared, step_rule(canvas, view.rows))


def step_rule(canvas: Canvas, rows: pd.DataFrame) -> str:
    notes = canvas.datasets["complexity"].attrs
    if notes["eta_rule"] == LISTED_STEPS:
        return rf"step size $\eta$ = {between(rows['eta_used'], 3)}"
    if notes["eta_rule"] == PAPER_STEPS:
        return rf"step size $\eta$ {PAPER_STEPS}"
    ratio = notes["eta_rule"].removesuffix("·ε")
    changed = "" if rows["step_rule"].isin(_UNCHANGED).all() else " († less in some cells)"
    return rf"step size $\eta={ratio}\,\varepsilon${changed}"


def method_sentences(canvas: Canvas, rows: pd.DataFrame) -> str:
    """What every caption of a complexity says."""
    notes = canvas.datasets["complexity"].attrs
    changed = (~rows["step_rule"].isin(_UNCHANGED)).sum()
    exceptions = f", capped or halved in {changed} of {len(rows)} cells" if changed else ""
    unit = "; ε is stated relative to ‖Cov π‖" if notes["epsilon_unit"] != "1" else ""
    rule = notes["eta_rule"]
    rule = rule if rule in (LISTED_STEPS, PAPER_STEPS) else f"= {rule}"
    return (
        f"Both estimators use the same step size, η {rule}{exceptions}; δ = {notes['delta']:g}"
        f"{unit}. {intervals_sentence(rows)} {canvas.censored('complexity')}"
    )
