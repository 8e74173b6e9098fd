"""The two complexities against 1/ε and d, beside what Paper A prescribes."""

from itertools import product

import pandas as pd

from ulastudy.complexity.cell import ESTIMATORS
from ulastudy.experiments.covariance.drawing import slices
from ulastudy.experiments.covariance.drawing.cell_rows import draw_row, row_entries, row_panel
from ulastudy.experiments.covariance.slope_findings import main_fits
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish
from ulastudy.plotting.labels import write_labels
from ulastudy.plotting.theme import other_looks
from ulastudy.plotting.words import between

_COLUMNS = "^(target|d|epsilon|route|eta_used|cost_(ula|ep)(_limit)?(_low|_high|_paper)?)$"
_MEANING = (
    "Gradients needed to reach operator-norm error ε with probability 1 − δ, beside what "
    "Propositions 2 and 3 prescribe at their own step size, where their hypotheses hold."
)
_PRESCRIBED = "Paper A prescribes"
_PAPER_SLOPES = {"epsilon": 4, "d": 3}
_ROUGHLY = {"ula": "", "ep": "about "}  # the cost of parallel chains has a logarithm too
_APART = 0.15  # of a row, between each estimator and the row's middle


def complexity(canvas: Canvas) -> Plate:
    table = slices.results(canvas)
    if table.empty:
        return slices.no_results(canvas)
    views = slices.slices(canvas, table)
    if not views:
        return _single_cells(canvas, table)

    figure, panels = canvas.panels(2 * len(views), columns=2, aspect=0.75, labelled=True)
    fits, pairs = main_fits(canvas.datasets), product(ESTIMATORS.items(), views)
    for axes, letter, ((name, title), view) in zip(panels, "abcd", pairs, strict=False):
        fitted = slices.fitted_slopes(canvas, fits, view, f"log_cost_{name}")
        labels = slices.draw_targets(canvas, axes, view, f"cost_{name}", fitted)
        paper = f"Paper A, slope {_ROUGHLY[name]}{_PAPER_SLOPES[view.along]}"
        labels += slices.draw_paper(canvas, axes, view, f"cost_{name}_paper", paper)
        title = f"({letter}) {title.capitalize()}, {slices.conditions(canvas, view)}"
        finish(axes, title, slices.x_label(canvas, view), "gradients", log="xy")
        write_labels(axes, labels)
    shown = slices.rows_shown(views)
    canvas.legend(figure, slices.legend_entries(canvas, shown))
    canvas.conclude(figure, _conclusion(shown))
    caption = (
        f"{_MEANING} That is dashed for one target, and the figure's CSV has it for all. A slope "
        f"is the exponent of 1/ε or d, from fits.csv. {slices.method_sentences(canvas, shown)}"
    )
    return Plate(figure, shown.filter(regex=_COLUMNS), caption)


def _single_cells(canvas: Canvas, table: pd.DataFrame) -> Plate:
    figure, axes = row_panel(canvas, table)
    looks = other_looks(list(ESTIMATORS))
    cross = {"marker": "x", "linestyle": "", "markersize": 5}
    for row, (_, cell) in enumerate(table.iterrows()):
        for name, height in zip(ESTIMATORS, (row - _APART, row + _APART), strict=True):
            draw_row(axes, cell, f"cost_{name}", height, looks[name])
            draw_row(axes, cell, f"cost_{name}_paper", height, looks[name] | cross)
    axes.set(xscale="log", xlabel="gradients")
    entries = {title: looks[name] for name, title in ESTIMATORS.items()} | row_entries(table)
    if table["cost_ula_paper"].notna().any():
        entries[_PRESCRIBED] = {"color": GREY} | cross
    canvas.legend(figure, entries | canvas.long_names(table["target"].unique()))
    canvas.conclude(figure, _conclusion(table))
    caption = f"{_MEANING} {slices.method_sentences(canvas, table)}"
    return Plate(figure, table.filter(regex=_COLUMNS), caption)


def _conclusion(shown: pd.DataFrame) -> str:
    text = (
        f"One chain needs {between(shown['cost_ula'])} gradients, and parallel chains need "
        f"{between(shown['cost_ep'])}."
    )
    excess = pd.concat(shown[f"cost_{x}_paper"] / shown[f"cost_{x}"] for x in ESTIMATORS).dropna()
    if len(excess):
        text += f"\nAt its own step size, Paper A prescribes {between(excess, 1)} times as many."
    return text
