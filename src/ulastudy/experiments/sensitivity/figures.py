"""The gap against the step size and against a cold start."""

import numpy as np
import pandas as pd

from ulastudy.plotting.canvas import Canvas, Plate, finish, values_of
from ulastudy.plotting.labels import rule, write_labels
from ulastudy.plotting.routes import intervals_sentence, route_entries, target_curves
from ulastudy.plotting.words import between, joined, place, places

_WIDE_RANGE = 4  # the factor between gaps from which their axis is logarithmic


def sensitivity(canvas: Canvas) -> Plate:
    table, found = canvas.table("sensitivity", "gap"), canvas.datasets["sensitivity"]
    if table.empty:
        return canvas.all_censored("sensitivity")
    largest = float(found["eta_ratio"].max())
    warm, cold = table[table["offset"] == 0], table[table["eta_ratio"] == largest]
    shared, own = places(table, ["d"])
    where = joined(shared, place({"epsilon": found.attrs["epsilon"]}))
    used = between(cold["eta_over_epsilon"])
    views = [
        (
            warm.assign(x=warm["eta_over_epsilon"]),
            f"(a) From the mode, {where}",
            r"step size, as $\eta/\varepsilon$",
            "x",
        ),
        (
            cold.assign(x=np.log10(1 + cold["offset"])),
            rf"(b) From a cold start, {where}, $\eta/\varepsilon$ = {used}",
            r"distance, as $\log_{10}(1+|x_0-x^*|)$",
            "y" if cold["gap"].max() > _WIDE_RANGE * cold["gap"].min() else "",
        ),
    ]
    figure, panels = canvas.panels(2, aspect=0.7, labelled=True)
    for axes, (rows, title, label, log) in zip(panels, views, strict=True):
        labels = target_curves(canvas, axes, rows, "x", "gap", own)
        if labels:
            labels.append(rule(axes, 1, "equal cost"))
        finish(axes, title, label, "gap: parallel chains / one chain", log)
        write_labels(axes, labels)
    canvas.legend(figure, route_entries(table) | canvas.long_names(own))
    canvas.conclude(figure, _conclusion(warm, cold[cold["offset"] > 0]))
    caption = (
        f"What the gap depends on, at d = {values_of(table['d'])} and ε = "
        f"{found.attrs['epsilon']:g}. η is as used, after any cap or halving. Above 1, "
        "one chain is cheaper. On a Gaussian a fixed start shifts only the mean, which "
        "parallel chains subtract, so it penalises the single chain alone. "
        f"{intervals_sentence(table)} "
        f"{canvas.censored('sensitivity')}"
    )
    return Plate(figure, table, caption)


def _conclusion(warm: pd.DataFrame, cold: pd.DataFrame) -> str:
    parts = {"as the step size varies": warm, "from a cold start": cold}
    ranges = (f"{between(rows['gap'])} {when}" for when, rows in parts.items() if len(rows))
    return f"The gap is {', and '.join(ranges)}."
