"""Paper B's Examples 4.3 and 5.4, which show how sharp its theorems are."""

import math
from itertools import cycle

import pandas as pd

from ulastudy.plotting.canvas import GREY_BOUND, Canvas, Plate, curve, finish
from ulastudy.plotting.theme import Look, other_looks
from ulastudy.plotting.words import between

_LINES = ["-", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3))]


def tightness(canvas: Canvas) -> Plate:
    quadratic = canvas.table("tightness", "proxy_ratio")
    tail = canvas.table("tightness", "tail_ratio").query("eta_sigma2 == 0")
    rates = canvas.table("tightness", "decay_rate")
    rates = rates.assign(
        measured=rates["decay_rate"] / rates["slope"],
        predicted=rates["decay_rate_predicted"] / rates["slope"],
    )
    looks = other_looks(sorted(tail["eta_slope"].unique(), reverse=True))
    colours = {step: look["color"] for step, look in looks.items()}
    lines = dict(zip(tail["slope"].unique(), cycle(_LINES), strict=False))
    figure, (proxy, ratio, decay) = canvas.panels(3)
    dots: Look = {"color": "black", "marker": "o", "linestyle": "", "markersize": 2}

    curve(proxy, quadratic, "eta_curvature", "proxy_ratio_predicted", **GREY_BOUND)
    curve(proxy, quadratic, "eta_curvature", "proxy_ratio", **dots)
    finish(
        proxy,
        "(a) Example 4.3: a quadratic",
        r"$\eta\,\times$ curvature",
        "variance proxy / variance",
    )
    entries = {}
    for (slope, step), rows in tail.groupby(["slope", "eta_slope"]):
        look: Look = {"color": colours[step], "linestyle": lines[slope]}
        curve(ratio, rows, "distance", "tail_ratio", **look)
        entries[rf"$\beta$ = {slope:g}, $\eta\beta$ = {step:g}"] = look
    label = r"$\pi_\eta(|x|>r)\,/\,\pi(|x|>r)$"
    finish(ratio, "(b) Example 5.4: Huber tails", r"distance, as $\beta r$", label)
    for noise, rows in rates.groupby("eta_sigma2"):
        curve(decay, rows, "eta_slope", "predicted", **GREY_BOUND)
        curve(decay, rows, "eta_slope", "measured", **dots)
        decay.text(0.5, rows["predicted"].max() + 0.03, rf"$\eta\sigma^2$ = {noise:g}", ha="center")
    label = r"decay rate of $\pi_\eta$ / $\beta$"
    finish(decay, "(c) Example 5.4: their decay", r"step size, as $\eta\beta$", label)
    decay.set_ylim(0, 1.2)

    canvas.legend(figure, {"computed": dots, "closed form": GREY_BOUND} | entries)
    miss = (rates["measured"] / rates["predicted"] - 1).abs().max()
    canvas.conclude(
        figure,
        f"The variance proxy is {between(quadratic['proxy_ratio'], 3)} times the variance. Huber "
        f"tails decay at the closed form's rate to within {math.ceil(1000 * miss) / 10:g}%.",
    )
    caption = (
        "Stationary laws in one dimension, as fixed points of the transition kernel on a grid, so "
        "without Monte Carlo error. (a) Theorem 4.1's variance proxy over the true variance, "
        "beside 1 + c for the contraction c. "
        "(b) The Huber target's tail under π_η over that under π; a ratio that "
        "levels off means tails of the same weight. (c) The exponential rate of that tail beside "
        "our own closed form β/(1 + ησ²/2), for Gaussian gradient noise σ."
    )
    parts = quadratic.assign(panel="a"), tail.assign(panel="b"), rates.assign(panel="c")
    return Plate(figure, pd.concat(parts), caption)
