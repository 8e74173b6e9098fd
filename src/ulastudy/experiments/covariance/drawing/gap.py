"""The headline: the gap against 1/ε and against d."""

from collections import defaultdict

import pandas as pd

from ulastudy.common.wording import decimals, from_to, interval
from ulastudy.datasets.routes import ROUTE_NAMES
from ulastudy.datasets.tidy import Row
from ulastudy.experiments.covariance.drawing import slices
from ulastudy.experiments.covariance.drawing.cell_rows import draw_row, row_entries, row_panel
from ulastudy.experiments.covariance.slope_findings import main_fits
from ulastudy.plotting.canvas import GREY, GREY_BOUND, Canvas, Plate, finish
from ulastudy.plotting.labels import rule, write_labels
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import between

_AXIS = "gap: gradients, parallel chains / one chain"
_PREDICTION = r"Paper A's $\log(48d/\alpha\varepsilon)$"
_COLUMNS = (
    "^(target|d|epsilon|route|eta_used|step_rule|status|gap(_limit)?(_low|_high)?|gap_predicted)$"
)
_MEANING = (
    "The gap is the gradients that parallel chains need over those that one chain needs, so above "
    "1 one chain is cheaper. The costs that Paper A's Propositions 3 and 2 prescribe have a ratio "
    "of about log(48d/(αε))."
)


def gap(canvas: Canvas) -> Plate:
    table = slices.results(canvas)
    if table.empty:
        return slices.no_results(canvas)
    views = slices.slices(canvas, table)
    if not views:
        return _single_cells(canvas, table)

    aspect = 1 if len(views) > 1 else 0.5
    figure, panels = canvas.panels(len(views), aspect=aspect, labelled=True)
    fits, growth = main_fits(canvas.datasets), []
    for axes, letter, view in zip(panels, "ab", views, strict=False):
        fitted = slices.fitted_slopes(canvas, fits, view, "gap")
        labels = slices.draw_targets(canvas, axes, view, "gap", fitted)
        labels += slices.draw_paper(canvas, axes, view, "gap_predicted", "Paper A, slope 1")
        labels.append(rule(axes, 1, "equal cost"))
        title = slices.conditions(canvas, view)
        if len(views) > 1:
            title = f"({letter}) {title}"
        finish(axes, title, slices.x_label(canvas, view), _AXIS, log="x")
        if fitted:
            ends = decimals(min(fitted.values())), decimals(max(fitted.values()))
            growth.append(f"{from_to(*ends)} in {view.logarithm}")
        write_labels(axes, labels)
    top = max(axes.get_ylim()[1] for axes in panels)
    for axes in panels:
        axes.set_ylim(0, top)
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])

    shown = slices.rows_shown(views)
    prediction = {_PREDICTION: GREY_BOUND} if shown["gap_predicted"].notna().any() else {}
    canvas.legend(figure, prediction | slices.legend_entries(canvas, shown))
    slope_sentence = f"\nThe slope of this gap is {', and '.join(growth)}." if growth else ""
    canvas.conclude(figure, _conclusion(shown) + slope_sentence)
    caption = (
        f"{_MEANING} That is dashed for one target, and the figure's CSV has it for all. "
        f"{_fits_sentence(fits, shown)}{_exceptions(canvas, shown)}"
        f"{slices.method_sentences(canvas, shown)}"
    )
    return Plate(figure, shown.filter(regex=_COLUMNS), caption)


def _single_cells(canvas: Canvas, table: pd.DataFrame) -> Plate:
    figure, axes = row_panel(canvas, table)
    prediction = {"color": GREY, "marker": "x", "linestyle": "", "markersize": 5}
    for row, (_, cell) in enumerate(table.iterrows()):
        draw_row(axes, cell, "gap", row, canvas.look[cell["target"]] | {"markersize": 5})
        draw_row(axes, cell, "gap_predicted", row, prediction)
    values = axes.secondary_yaxis("right")
    values.set_ticks(range(len(table)), [_values(cell) for _, cell in table.iterrows()])
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    equal: Look = {"color": GREY, "linewidth": 0.6}
    axes.axvline(1, zorder=0, **equal)
    axes.margins(x=0.1)
    axes.set_xlim(left=0)
    finish(axes, "", "gap: parallel chains / one chain", "")
    entries = row_entries(table) | {"equal cost": equal}
    if table["gap_predicted"].notna().any():
        entries[_PREDICTION] = prediction
    canvas.legend(figure, entries | canvas.long_names(table["target"].unique()))
    canvas.conclude(figure, _conclusion(table))
    caption = f"{_MEANING} {_exceptions(canvas, table)}{slices.method_sentences(canvas, table)}"
    return Plate(figure, table.filter(regex=_COLUMNS), caption)


def _values(cell: pd.Series) -> str:
    paper = "" if pd.isna(cell["gap_predicted"]) else f"\nPaper A: {cell['gap_predicted']:.2f}"
    return interval(cell, "gap") + paper


def _conclusion(shown: pd.DataFrame) -> str:
    return f"Here parallel chains need {between(shown['gap'])} times the gradients of one chain."


def _fits_sentence(fits: dict[str, Row], shown: pd.DataFrame) -> str:
    """Targets whose slopes come from the same route and range are named together."""
    groups = defaultdict[str, list[str]](list)
    for target in filter(fits.get, shown["target"].unique()):
        fit = fits[target]
        epsilons = from_to(f"{fit['epsilon_from']:g}", f"{fit['epsilon_to']:g}")
        dimensions = from_to(f"{fit['d_from']:.0f}", f"{fit['d_to']:.0f}")
        groups[f"{ROUTE_NAMES[fit['route']]}, ε = {epsilons}, d = {dimensions}"].append(target)
    parts = [f"{', '.join(targets)} ({cells})" for cells, targets in groups.items()]
    return f"The slopes are those of fits.csv: {'; '.join(parts)}. " if parts else ""


def _exceptions(canvas: Canvas, shown: pd.DataFrame) -> str:
    """The targets that Paper A does not cover."""
    text = ""
    if unbounded := list(shown.loc[shown["gap_predicted"].isna(), "target"].unique()):
        text += f"The bounds do not apply to {', '.join(unbounded)}: α or β was only measured. "
    if moved := [x for x in shown["target"].unique() if canvas.targets[x]["start"] != "mode"]:
        text += f"The start of {', '.join(moved)} lies outside Proposition 3. "
    return text
