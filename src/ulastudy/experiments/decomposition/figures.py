"""The three terms of (4) against the sample size."""

from itertools import product

import pandas as pd

from ulastudy.complexity.cell import ESTIMATORS, SIZE_NAME
from ulastudy.experiments.covariance.kept_moments import NO_MOMENTS
from ulastudy.plotting.canvas import (
    BOUND,
    GREY,
    Canvas,
    Plate,
    curve,
    finish,
    heading,
    nearest,
    values_of,
)
from ulastudy.plotting.theme import Look, other_looks
from ulastudy.plotting.words import between, place

_TERMS = {
    "discretisation": "discretisation bias",
    "start_up": "non-stationarity bias",
    "fluctuation": "fluctuation",
}


def decomposition(canvas: Canvas) -> Plate:
    table = canvas.table("decomposition", "fluctuation")
    if table.empty:
        return canvas.nothing(NO_MOMENTS)
    table = nearest(nearest(table, "d", canvas.style.d), "eta", None)
    has_epsilon = "epsilon" in table and table["epsilon"].notna().all()
    if has_epsilon:  # cells with different ε may share the η, and a curve shows one cell
        table = nearest(table, "epsilon", canvas.style.epsilon)
    look = other_looks(list(_TERMS))
    floor: Look = {"color": GREY, "linestyle": ":", "marker": ""}
    views = list(product(table["target"].unique(), ESTIMATORS))
    figure, panels = canvas.panels(len(views), columns=2, aspect=0.55)
    for axes, (target, estimator) in zip(panels, views, strict=True):
        rows = table[(table["target"] == target) & (table["estimator"] == estimator)]
        for term in _TERMS:
            # A band that reaches zero has no place on a log scale; the noise floor says the same.
            visible = rows.assign(**{f"{term}_low": rows[f"{term}_low"].clip(lower=rows[term] / 3)})
            curve(axes, visible, "draws", term, **look[term])
            curve(axes, rows, "draws", f"{term}_bound", color=look[term]["color"], **BOUND)
        curve(axes, rows, "draws", "noise_floor", **floor)
        where = place(rows.filter(["d", "epsilon", "eta", "m"]).max().to_dict())
        size = f"${SIZE_NAME[estimator]}$ ({ESTIMATORS[estimator]})"
        finish(axes, heading(target, where), size, "operator norm", log="xy")
    entries = {label: look[term] for term, label in _TERMS.items()}
    canvas.legend(figure, entries | {"its bound": {"color": GREY, **BOUND}, "noise floor": floor})
    canvas.conclude(figure, _conclusion(table))
    caption = (
        "Decomposition (4) against the sample size. Where the burn-in m is short enough to leave "
        "a non-stationarity bias, one chain's falls like 1/(ηn), while that of parallel chains "
        f"levels off in N. The fluctuation is the {values_of(1 - table['delta'])} quantile over "
        f"{values_of(table['replicates'])} replicates, with a 95% band. Both biases are exact on "
        "Gaussians. Elsewhere a bias near the dotted noise floor is not resolved, and its band is "
        "cut at a third of its value. Dashed lines are Paper A's bounds, where their hypotheses "
        "hold."
    )
    return Plate(figure, table, caption)


def _conclusion(table: pd.DataFrame) -> str:
    last = table.sort_values("draws").groupby(["target", "estimator"]).tail(1)
    biases = (
        f"{between(last.loc[last['estimator'] == name, 'start_up'])} for {title}"
        for name, title in ESTIMATORS.items()
        if (last["estimator"] == name).any()
    )
    where = "At these burn-ins and the largest sample"
    return f"{where}, the non-stationarity bias is {', and '.join(biases)}."
