"""Total gradients against sequential steps."""

import pandas as pd

from ulastudy.experiments.frontier.findings import PRICE, single_and_quickest
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish, values_of
from ulastudy.plotting.labels import write_labels
from ulastudy.plotting.routes import intervals_sentence, route_curves, route_entries, target_curves
from ulastudy.plotting.theme import Look
from ulastudy.plotting.words import between, joined, place, places

_RING: Look = {"color": GREY, "linestyle": "", "markerfacecolor": "none", "markeredgewidth": 0.6}
_ENDS: dict[str, tuple[str, Look]] = {
    "ep": ("parallel chains ($n=1$)", _RING | {"marker": "o", "markersize": 9}),
    "ula": ("one chain ($K=1$)", _RING | {"marker": "s", "markersize": 8}),
}
_STEPS = "sequential steps, $m+n$"
_WIDE_RANGE = 10  # the factor between costs from which their axis is logarithmic


def frontier(canvas: Canvas) -> Plate:
    table, notes = canvas.table("frontier", "cost"), canvas.datasets["frontier"].attrs
    if table.empty:
        return canvas.all_censored("frontier")
    shared, own = places(table, ["d"])
    figure, (by_cost, by_chains) = canvas.panels(2, aspect=0.72, labelled=True)
    labels = target_curves(canvas, by_cost, table, "sequential_steps", "cost", own)
    for target, rows in table.groupby("target", sort=False):
        route_curves(by_chains, rows, "sequential_steps", "chains", **canvas.look[target])
    for axes, name in (by_cost, "cost"), (by_chains, "chains"):
        for scheme, (_, look) in _ENDS.items():
            ends = table[table["scheme"] == scheme]
            axes.plot(ends["sequential_steps"], ends[name], **look)
        axes.margins(0.08)

    steps = rf"$\eta$ = {between(table['eta'])}"
    title = f"(a) The cost, at {joined(shared, place({'epsilon': notes['epsilon']}), steps)}"
    wide = table["cost"].max() > _WIDE_RANGE * table["cost"].min()
    finish(by_cost, title, _STEPS, "total gradients, $K(m+n)$", log="xy" if wide else "x")
    if not wide:
        by_cost.set_ylim(bottom=0)
        by_cost.yaxis.set_major_formatter("{x:,.0f}")
    finish(by_chains, "(b) The chains behind each point", _STEPS, "chains $K$", log="xy")
    write_labels(by_cost, labels)
    canvas.legend(figure, route_entries(table) | dict(_ENDS.values()) | canvas.long_names(own))
    canvas.conclude(figure, _conclusion(table))
    caption = (
        "The price of wall-clock time. K chains each discard m steps and keep n draws, which are "
        "pooled; each point is the cheapest (m, n) that reaches ε for its K. One chain (K = 1) "
        f"and parallel chains (n = 1) are the ends. η = {values_of(table['eta'])}. "
        f"{intervals_sentence(table)} {canvas.censored('frontier')}"
    )
    return Plate(figure, table, caption)


def _conclusion(table: pd.DataFrame) -> str:
    pairs = filter(None, (single_and_quickest(rows) for _, rows in table.groupby("target")))
    speed_ups = [single["sequential_steps"] / best["sequential_steps"] for single, best in pairs]
    if not speed_ups:
        return "Too few schemes have a result to compare."
    if max(speed_ups) == 1:
        return f"No scheme finishes sooner than one chain for {PRICE}."
    sooner = between(pd.Series(speed_ups))
    return f"Pooled chains finish {sooner} times sooner than one chain, for {PRICE}."
