"""The grid's results along ε at one d, and along d at one ε."""

import math
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.common.status import Status
from ulastudy.common.wording import counted
from ulastudy.datasets.routes import ROUTE_SUFFIXES, with_routes
from ulastudy.datasets.tidy import Row
from ulastudy.experiments.covariance.settings import LISTED_STEPS, PAPER_STEPS
from ulastudy.experiments.covariance.slope_findings import main_fits
from ulastudy.experiments.covariance.step_words import asked_step, reduced_steps
from ulastudy.plotting.canvas import GREY_BOUND, Canvas, Plate, curve, nearest
from ulastudy.plotting.labels import Label, at_end
from ulastudy.plotting.routes import intervals_sentence, route_entries, target_curves
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import between, joined, places, slope_label

_RELATIVE = "; ε is stated relative to ‖Cov π‖, but is absolute in the formulas"
_NO_EPSILON = "The study gives no epsilon, so it has no complexities."


class Slice(NamedTuple):
    along: str  # "epsilon" or "d"
    fixed: str  # the other one
    rows: pd.DataFrame  # with 1/ε or d in the column `x`

    @property
    def logarithm(self) -> str:
        return r"$\log\,d$" if self.along == "d" else r"$\log(1/\varepsilon)$"


def results(canvas: Canvas) -> pd.DataFrame:
    """The cells that are not censored: those of the headline's targets, if they have any."""
    table = with_routes(canvas.table("complexity", "epsilon_absolute"))
    if table.empty:
        return table
    table = table[table["status"] == Status.OK]
    headline = table["target"].isin(canvas.style.headline or ())
    return table[headline] if headline.any() else table


def no_results(canvas: Canvas) -> Plate:
    if "epsilon_absolute" not in canvas.datasets["complexity"]:
        return canvas.nothing(_NO_EPSILON)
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


def fitted_slopes(
    canvas: Canvas, fits: dict[str, Row], view: Slice, response: str
) -> dict[str, float]:
    """By target, from the same cells as its fit of the gap. A single point gets no slope."""
    found = {}
    for target in view.rows["target"][view.rows.duplicated("target")].unique():
        if fit := fits.get(target):
            slopes = canvas.datasets["fits"][f"slope_{view.along}{ROUTE_SUFFIXES[fit['route']]}"]
            found[target] = slopes.loc[target, fit["step_rule"], response].item()
    return {target: slope for target, slope in found.items() if not math.isnan(slope)}


def _range_note(fit: Row, rows: pd.DataFrame) -> str:
    """Unless the fit took in every d of this curve, the slope may not be the curve's own."""
    if rows["d"].min() >= fit["d_from"]:
        return ""
    return f" for\N{NO-BREAK SPACE}$d\\geq{fit['d_from']:.0f}$"


def draw_targets(
    canvas: Canvas, axes: Axes, view: Slice, y: str, fitted: dict[str, float]
) -> list[Label]:
    """Draw each target's curve, and return the labels."""
    notes, fits = places(view.rows, [view.fixed]).own, main_fits(canvas.datasets)
    for target, rows in view.rows.groupby("target", sort=False):
        changed = "\N{NO-BREAK SPACE}†" if reduced_steps(rows["step_rule"]) else ""
        slope = ""
        if target in fitted:
            slope = slope_label(fitted[target]) + _range_note(fits[target], rows)
        notes[target] = (joined(notes[target], slope) + changed).strip()
    return target_curves(canvas, axes, view.rows, "x", y, notes)


def draw_paper(canvas: Canvas, axes: Axes, view: Slice, y: str, text: str) -> list[Label]:
    """Paper A's curve depends on the target. It is drawn for the first that has most of it."""
    known = view.rows.dropna(subset=y)
    if known.empty:
        return []
    target = known.groupby("target", sort=False).size().idxmax()
    rows = known[known["target"] == target]
    curve(axes, rows, "x", y, **GREY_BOUND)
    whose = f"\n(for {canvas.name(target)})" if view.rows["target"].nunique() > 1 else ""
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
    return rf"step size $\eta={ratio}\,\varepsilon$"


def legend_entries(canvas: Canvas, shown: pd.DataFrame) -> dict[str, Look]:
    """The routes, and whatever the curves' labels abbreviate."""
    entries = route_entries(shown)
    if reduced_steps(shown["step_rule"]):
        entries[r"† $\eta$ is smaller in some cells"] = {"linestyle": ""}
    return entries | canvas.long_names(shown["target"].unique())


def method_sentences(canvas: Canvas, rows: pd.DataFrame) -> str:
    """What every caption of a complexity says."""
    notes = canvas.datasets["complexity"].attrs
    changed = reduced_steps(rows["step_rule"])
    share = f"{counted(changed, 'cell')} of the {len(rows)} drawn"
    exceptions = f", capped or halved in {share}" if changed else ""
    unit = "" if notes["epsilon_unit"] == "1" else _RELATIVE
    rule = asked_step(canvas.datasets["complexity"])
    return (
        f"Both estimators use the same step size, {rule}{exceptions}; δ = {notes['delta']:g}"
        f"{unit}. {intervals_sentence(rows)} {canvas.censored('complexity')}"
    )
