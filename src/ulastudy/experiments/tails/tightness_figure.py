"""Paper B's Examples 4.3 and 5.4."""

import pandas as pd

from ulastudy.plotting.canvas import BOUND, GREY, Canvas, Plate, curve, finish, looks

_LINES = ["-", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3))]


def tightness(canvas: Canvas) -> Plate:
    quadratic, tail = (
        canvas.table("tightness", "proxy_ratio"),
        canvas.table("tightness", "tail_ratio"),
    )
    rates = canvas.table("tightness", "decay_rate")
    rates = rates.assign(
        measured=rates["decay_rate"] / rates["slope"],
        predicted=rates["decay_rate_predicted"] / rates["slope"],
    )
    tail = tail[tail["eta_sigma2"] == 0]
    look, lines = (
        looks(tail["eta_slope"].unique()),
        dict(zip(tail["slope"].unique(), _LINES, strict=False)),
    )
    figure, (proxy, ratio, decay) = canvas.panels(3)
    dots = {"color": "black", "marker": "o", "linestyle": "", "markersize": 2}

    curve(proxy, quadratic, "eta_curvature", "proxy_ratio_predicted", color=GREY, **BOUND)
    curve(proxy, quadratic, "eta_curvature", "proxy_ratio", **dots)
    finish(proxy, "(a) Example 4.3", r"$\eta m$", "variance proxy / variance")
    for (slope, fraction), rows in tail.groupby(["slope", "eta_slope"]):
        curve(
            ratio,
            rows,
            "distance",
            "tail_ratio",
            color=look[fraction]["color"],
            linestyle=lines[slope],
        )
    finish(ratio, "(b) Example 5.4: tail ratio", r"$\beta r$", r"$\pi_\eta(|x|>r)\,/\,\pi(|x|>r)$")
    for noise, rows in rates.groupby("eta_sigma2"):
        curve(decay, rows, "eta_slope", "predicted", color=GREY, **BOUND)
        curve(decay, rows, "eta_slope", "measured", **dots)
        decay.text(0.5, rows["predicted"].max() + 0.03, rf"$\eta\sigma^2$ = {noise:g}", ha="center")
    finish(decay, "(c) Example 5.4: decay rate", r"$\eta\beta$", r"rate of $\pi_\eta$ / $\beta$")
    decay.set_ylim(0, 1.2)

    entries = {
        rf"$\eta\beta$ = {fraction:g}": {"color": own["color"]} for fraction, own in look.items()
    }
    entries |= {
        rf"$\beta$ = {slope:g}": {"color": GREY, "linestyle": line} for slope, line in lines.items()
    }
    canvas.legend(figure, entries | {"fixed point": dots, "prediction": {"color": GREY, **BOUND}})
    caption = (
        "Stationary laws in one dimension, as fixed points of the transition kernel on a grid, so "
        "without Monte Carlo error. (a) Theorem 4.1's variance proxy over the true variance, "
        "beside 1 + c. (b) The Huber target's tail under π_η over that under π; a ratio that "
        "levels off means tails of the same weight. (c) The exponential rate of that tail beside "
        "β/(1 + ησ²/2), for Gaussian gradient noise σ."
    )
    parts = {"a": quadratic, "b": tail, "c": rates}
    return Plate(
        figure, pd.concat(part.assign(panel=name) for name, part in parts.items()), caption
    )
