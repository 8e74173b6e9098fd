"""Fluctuations of all cells on one curve each."""

import pandas as pd
import seaborn as sns

from ulastudy.common.wording import whole_span
from ulastudy.experiments.covariance.kept_moments import NO_MOMENTS
from ulastudy.plotting.canvas import GREY_BOUND, Canvas, Plate, curve, finish, values_of
from ulastudy.plotting.words import between

_FLUCTUATION = r"$\alpha\,\|{0}\Sigma-\mathrm{{E}}{0}\Sigma\|$"
_PANELS = [
    ("ula", "fluctuation", "(a) Theorem 1: one chain", _FLUCTUATION.format(r"\hat")),
    ("ep", "fluctuation", "(b) Proposition 15: parallel chains", _FLUCTUATION.format(r"\tilde")),
    ("ula", "mean_term", "(c) Proposition 13: one chain", r"$\alpha\,\times$ mean term"),
    (
        "ula",
        "second_moment",
        "(d) Proposition 14: one chain",
        r"$\alpha\,\times$ second-moment term",
    ),
]


def concentration(canvas: Canvas) -> Plate:
    table = canvas.table("concentration", "fluctuation")
    if table.empty:
        return canvas.nothing(NO_MOMENTS)
    long_enough = table["load"] <= 1
    table = table[long_enough] if long_enough.any() else table
    cell = [name for name in ("target", "d", "eta", "epsilon") if name in table]
    figure, panels = canvas.panels(4, columns=2, aspect=0.6)
    drawn = []
    for axes, (estimator, term, title, label) in zip(panels, _PANELS, strict=True):
        rows = table[table["estimator"] == estimator]
        if term in rows:
            ends = "", "_low", "_high", "_bound"
            scaled = {f"scaled{end}": rows[term + end] * rows["alpha"] for end in ends}
            rows = rows[[*cell, "estimator", "draws", "load"]].assign(term=term, **scaled)
            rows = rows.dropna(subset="scaled")
            drawn.append(rows)
            for target, own in rows.groupby("target", sort=False):
                look = canvas.look[target]
                bars = own["load"], own["scaled_low"], own["scaled_high"]
                axes.vlines(*bars, color=look["color"], linewidth=0.5)
                sns.scatterplot(own, x="load", y="scaled", ax=axes, s=7, linewidth=0, **look)
            # Times α, a bound depends on d and the load alone, so cells share its curve.
            for _, own in rows.groupby("d"):
                curve(axes, own, "load", "scaled_bound", **GREY_BOUND)
        load = r"$d/(\alpha\eta n)$" if estimator == "ula" else "$d/N$"
        finish(axes, title, load, label, log="xy")
    lines = canvas.target_entries(table)
    points = {name: {**look, "linestyle": ""} for name, look in lines.items()}
    canvas.legend(figure, points | {"bound, one line for each $d$": GREY_BOUND})
    data = pd.concat(drawn)
    canvas.conclude(figure, _conclusion(data))
    runs = "Only runs with αηn ≥ d or N ≥ d are drawn."
    if not long_enough.any():
        runs = "All runs are drawn, though none is as long as αηn = d or N = d."
    caption = (
        f"The {values_of(1 - table['delta'])} quantile of each fluctuation, at the "
        f"longest burn-in, for every d ({values_of(table['d'])}), step size and sample size. "
        f"{runs} "
        "Points of one target fall on one curve if the bounds have the right argument, d/(αηn) or "
        "d/N; the vertical distance to the dashed bound is its constant. Theorem 1 is drawn as "
        f"proved. Bars are 95% intervals over {values_of(table['replicates'])} replicates."
    )
    return Plate(figure, data, caption)


def _conclusion(data: pd.DataFrame) -> str:
    slack = (data["scaled_bound"] / data["scaled"]).dropna()
    text = "Paper A's bounds apply at none of these points."
    if len(slack):
        text = f"Paper A's bounds are {between(slack)} times the measured fluctuations."
    cells = rf"$d$ = {whole_span(data['d'])} and $\eta$ = {between(data['eta'])}"
    return f"{text}\nEvery panel pools all cells, with {cells}."
