"""The gap against the step size and against a cold start."""

import numpy as np

from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish, values_of
from ulastudy.plotting.routes import intervals_sentence, route_curves, route_entries


def sensitivity(canvas: Canvas) -> Plate:
    table, found = canvas.table("sensitivity", "gap"), canvas.datasets["sensitivity"]
    if table.empty:
        return canvas.nothing("Every cell is censored: see `status` in sensitivity.nc.")
    figure, (by_step, by_start) = canvas.panels(2, aspect=0.65)
    cold = table[table["eta_ratio"] == float(found["eta_ratio"].max())]
    for target, rows in table[table["offset"] == 0].groupby("target", sort=False):
        route_curves(by_step, rows, "eta_over_epsilon", "gap", **canvas.look[target])
    for target, rows in cold.groupby("target", sort=False):
        decades = rows.assign(decades=np.log10(1 + rows["offset"]))
        route_curves(by_start, decades, "decades", "gap", **canvas.look[target])
    label = "gap: gradients, parallel / one chain"
    finish(by_step, "(a) From the mode", r"$\eta/\varepsilon$", label, log="x")
    title = rf"(b) From a cold start, $\eta/\varepsilon$ = {values_of(cold['eta_over_epsilon'])}"
    finish(by_start, title, r"$\log_{10}(1+|x_0-x^*|)$", "gap")
    if len(cold) and cold["gap"].max() > 4 * cold["gap"].min():
        finish(by_start, title, by_start.get_xlabel(), "gap", log="y")
    for axes in by_step, by_start:
        axes.axhline(1, color=GREY, linewidth=0.5, visible=axes.axison)
    canvas.legend(figure, canvas.target_entries(table) | route_entries(table))
    caption = (
        f"What the gap depends on, at d = {values_of(table['d'])} and ε = "
        f"{found.attrs['epsilon']:g}. η is as used, after any cap or halving. Above the thin "
        "line one chain is cheaper. On a Gaussian a fixed start shifts only the mean, which "
        "parallel chains subtract, so it penalises the single chain alone. "
        f"{intervals_sentence(table)} "
        f"{canvas.censored('sensitivity')}"
    )
    return Plate(figure, table, caption)
