"""The headline: the gap against 1/ε and against d."""

import pandas as pd

from ulastudy.experiments.covariance.drawing import slices
from ulastudy.experiments.covariance.drawing.cell_rows import draw_row, row_entries, row_panel
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish
from ulastudy.plotting.labels import rule, write_labels
from ulastudy.plotting.routes import route_entries
from ulastudy.plotting.words import between, number, slopes

_AXIS = "gap: gradients, parallel chains / one chain"
_PREDICTION = r"Paper A's $\log(48d/\alpha\varepsilon)$"
_COLUMNS = (
    "^(target|d|epsilon|route|eta_used|step_rule|status|gap(_limit)?(_low|_high)?|gap_predicted)$"
)
_MEANING = (
    "The gap is the gradients that parallel chains need over those that one chain needs, so above "
    "1 one chain is cheaper. Paper A's bounds (6) and (5) have the ratio log(48d/(αε))."
)
_SLOPES = (
    "The slopes are those of fits.csv: by the limit law where it has a fit, and over the largest "
    "group of a target's cells that share a step-size rule, whether drawn here or not. "
)


def gap(canvas: Canvas) -> Plate:
    table = slices.results(canvas)
    if table.empty:
        return slices.no_results(canvas)
    views = slices.slices(canvas, table)
    if not views:
        return _single_cells(canvas, table)

    figure, panels = canvas.panels(len(views), aspect=0.92, labelled=True)
    growth = []
    for axes, letter, view in zip(panels, "ab", views, strict=False):
        fitted = slices.fitted_slopes(canvas, view, "gap")
        labels = slices.draw_targets(canvas, axes, view, "gap", fitted)
        labels += slices.draw_paper(canvas, axes, view, "gap_predicted", f"{_PREDICTION}, slope 1")
        labels.append(rule(axes, 1, "equal cost"))
        title = f"({letter}) {slices.conditions(canvas, view)}"
        finish(axes, title, slices.x_label(canvas, view), _AXIS, log="x")
        if fitted:
            growth.append(f"{slopes(fitted.values())} in {view.logarithm}")
        write_labels(axes, labels)
    top = max(axes.get_ylim()[1] for axes in panels)
    for axes in panels:
        axes.set_ylim(0, top)

    shown = slices.rows_shown(views)
    canvas.legend(figure, route_entries(shown) | canvas.long_names(shown["target"].unique()))
    slope_sentence = f" The slope of this gap is {', and '.join(growth)}." if growth else ""
    canvas.conclude(figure, _conclusion(shown) + slope_sentence)
    caption = (
        f"{_MEANING} It is dashed for one target, and the figure's CSV has it for all. "
        f"{_SLOPES if growth else ''}{_exceptions(canvas, shown)}"
        f"{slices.method_sentences(canvas, shown)}"
    )
    return Plate(figure, shown.filter(regex=_COLUMNS), caption)


def _single_cells(canvas: Canvas, table: pd.DataFrame) -> Plate:
    figure, axes = row_panel(canvas, table)
    prediction = {"color": GREY, "marker": "x", "linestyle": "", "markersize": 5}
    for row, (_, cell) in enumerate(table.iterrows()):
        draw_row(axes, cell, "gap", row, canvas.look[cell["target"]] | {"markersize": 5})
        draw_row(axes, cell, "gap_predicted", row, prediction)
        for value in cell[["gap", "gap_predicted"]].dropna():
            text = f"${number(value)}$"
            backed = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            above = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
            axes.annotate(text, (value, row), bbox=backed, **above)
    equal = {"color": GREY, "linewidth": 0.6}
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


def _conclusion(shown: pd.DataFrame) -> str:
    return f"Parallel chains need {between(shown['gap'])} times the gradients of one chain."


def _exceptions(canvas: Canvas, shown: pd.DataFrame) -> str:
    """The targets that Paper A does not cover."""
    text = ""
    if unbounded := list(shown.loc[shown["gap_predicted"].isna(), "target"].unique()):
        text += f"The bounds do not apply to {', '.join(unbounded)}: α or β was only measured. "
    if moved := [x for x in shown["target"].unique() if canvas.targets[x]["start"] != "mode"]:
        text += f"The start of {', '.join(moved)} lies outside Proposition 3. "
    return text
