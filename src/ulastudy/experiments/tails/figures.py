"""Paper B: measured tails beside their bounds."""

import math

import pandas as pd

from ulastudy.plotting.canvas import (
    BOUND,
    GREY,
    GREY_BOUND,
    Canvas,
    Plate,
    curve,
    finish,
    heading,
    looks,
    nearest,
    values_of,
)

_NOTHING = "No cell has a result: see `status` in tails.nc."
_LINES = ["-", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3))]


def _with_stationary(canvas: Canvas, name: str) -> pd.DataFrame:
    """The trajectory's rows, and π_η's at t = ∞."""
    last = canvas.table("tails", f"{name}_stationary").assign(t=math.inf)
    last = last.filter(regex=f"^(?!.*_stationary)|^{name}_stationary")
    last = last.rename(columns=lambda column: column.replace("_stationary", ""))
    return pd.concat([canvas.table("tails", name), last], ignore_index=True)


def _fix(canvas: Canvas, table: pd.DataFrame, free: str | None = None) -> pd.DataFrame:
    """Each target's rows at one d, η and σ, except along the axis `free`."""
    for axis, wanted in ("d", canvas.style.d), ("eta", None), ("sigma", table["sigma"].min()):
        if axis != free:
            table = nearest(table, axis, wanted)
    return table


def _eta(canvas: Canvas) -> str:
    return r"$\eta$" if canvas.datasets["tails"].eta_unit == "1" else r"$\eta\beta$"


def _title(canvas: Canvas, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    return heading(first["target"], f"$d$ = {first['d']}, {_eta(canvas)} = {first['eta']:g}")


def _sampling(canvas: Canvas) -> str:
    chains = canvas.datasets["tails"].chains
    return f"Bands are 95% intervals over {chains:,} independent chains from the mode."


def _columns(table: pd.DataFrame, name: str, *axes: str) -> pd.DataFrame:
    measured = table.filter(regex=f"^{name}(_low|_high|.*_bound)?$")
    return table[["target", "d", "eta", "sigma", "t", *axes, *measured]]


def survival(canvas: Canvas) -> Plate:
    table = _with_stationary(canvas, "survival_radius")
    if table.empty:
        return canvas.nothing(_NOTHING)
    table = _fix(canvas, table)
    finite = sorted(set(table["t"]) - {math.inf})
    steps = sorted({*finite[:1], *finite[len(finite) // 2 :][:1], table["t"].max()})
    table = table[table["t"].isin(steps)]
    look = looks(steps)
    figure, panels = canvas.panels(table["target"].nunique())
    for axes, (_, own) in zip(panels, table.groupby("target", sort=False), strict=True):
        for step, rows in own.groupby("t"):
            colour = look[step]["color"]
            axes.plot(rows["survival_radius"], rows["level"], color=colour)
            band = rows["level"], rows["survival_radius_low"], rows["survival_radius_high"]
            axes.fill_betweenx(*band, color=colour, alpha=0.2, linewidth=0)
            curve(axes, rows, "survival_radius_bound", "level", color=colour, **BOUND)
        radius_label = f"$r$ ({own['tail'].iloc[0]})"
        finish(axes, _title(canvas, own), radius_label, r"$\mathrm{P}(\|X_t-x^*\|>r)$", log="xy")
    names = {step: "stationary" if step == math.inf else f"$t$ = {step:g}" for step in steps}
    entries = {names[step]: {"color": look[step]["color"]} for step in steps}
    canvas.legend(figure, entries | {"bound": GREY_BOUND})
    caption = (
        "Survival function of the distance from the mode, along the trajectory and at "
        "stationarity. Dashed curves are the radii of Theorems 4.1 and 5.1, and at finite t those "
        "that the proofs of Theorems 6.1 to 6.4 give; the horizontal distance is their slack. "
        f"{_sampling(canvas)}"
    )
    return Plate(figure, _columns(table, "survival_radius", "level"), caption)


def radius(canvas: Canvas) -> Plate:
    table = _with_stationary(canvas, "radius")
    if table.empty:
        return canvas.nothing(_NOTHING)
    table = table[table["delta"] == table["delta"].min()]
    latest = table[table["t"] == table.groupby("target")["t"].transform("max")]
    figure, panels = canvas.panels(4, columns=2, aspect=0.6)
    labels = {"t": "$t$", "d": "$d$", "eta": _eta(canvas), "sigma": r"$\sigma$"}
    drawn = []
    for axes, letter, (axis, label) in zip(panels, "abcd", labels.items(), strict=True):
        shown = _fix(canvas, table[table["t"] < math.inf] if axis == "t" else latest, free=axis)
        for target, rows in shown.groupby("target", sort=False):
            curve(axes, rows, axis, "radius", **canvas.look[target])
            curve(axes, rows, axis, "radius_bound", color=canvas.look[target]["color"], **BOUND)
        title = "At stationarity" if (shown["t"] == math.inf).all() else "At the last $t$"
        if axis == "t":
            title = "Along the trajectory"
        finish(axes, f"({letter}) {title}", label, "radius", log="y" if axis == "sigma" else "xy")
        drawn.append(_columns(shown, "radius", "delta").assign(panel=letter))
    canvas.legend(figure, canvas.target_entries(table) | {"bound": GREY_BOUND})
    base = _fix(canvas, latest)
    caption = (
        f"The radius that a fraction δ = {values_of(table['delta'])} of the chains exceed, beside "
        "Paper B's bounds, which are missing where their hypotheses fail. Each panel varies one "
        f"setting from d = {values_of(base['d'])}, eta = {values_of(base['eta'])} and gradient "
        f"noise σ = {values_of(base['sigma'])}. {_sampling(canvas)}"
    )
    return Plate(figure, pd.concat(drawn), caption)


def lyapunov(canvas: Canvas) -> Plate:
    table = canvas.table("tails", "lyapunov")
    table = table[table["weight"] == 1]
    if table.empty:
        return canvas.nothing("No estimate of the Lyapunov function is reliable: raise `chains`.")
    table = _fix(canvas, table)
    recursion = {"color": GREY, "marker": "x", "linestyle": "", "markersize": 6}
    figure, panels = canvas.panels(table["target"].nunique())
    for axes, (target, rows) in zip(panels, table.groupby("target", sort=False), strict=True):
        curve(axes, rows, "t", "lyapunov", **canvas.look[target])
        curve(axes, rows, "t", "lyapunov_bound", **GREY_BOUND)
        curve(axes, rows, "t", "lyapunov_recursion_bound", **recursion)
        label = rf"$\log\,\mathrm{{E}}\,\Phi(X_t)$, $\lambda$ = {rows['lambda_unit'].iloc[0]:.2g}"
        finish(axes, _title(canvas, rows), "$t$", label, log="xy")
    bounds = {"(4.2) or (5.3), at finite $t$": GREY_BOUND, "one step of (4.1)": recursion}
    canvas.legend(figure, canvas.target_entries(table) | bounds)
    caption = (
        "Paper B's Lyapunov function along the trajectory. Dashed: bound (4.2) for strongly "
        "convex targets and (5.3) for Huber, in the finite-t forms of Section 6.1. Crosses: "
        "recursion (4.1) applied to the value measured one step earlier. Only estimates with an "
        f"effective sample of 1000 chains or more are drawn. {_sampling(canvas)}"
    )
    return Plate(figure, _columns(table, "lyapunov", "lambda_unit"), caption)


def tightness(canvas: Canvas) -> Plate:
    """Examples 4.3 and 5.4."""
    quadratic = canvas.table("tightness", "proxy_ratio")
    tail = canvas.table("tightness", "tail_ratio").query("eta_sigma2 == 0")
    rates = canvas.table("tightness", "decay_rate")
    rates = rates.assign(
        measured=rates["decay_rate"] / rates["slope"],
        predicted=rates["decay_rate_predicted"] / rates["slope"],
    )
    colours = {step: look["color"] for step, look in looks(tail["eta_slope"].unique()).items()}
    lines = dict(zip(tail["slope"].unique(), _LINES, strict=False))
    figure, (proxy, ratio, decay) = canvas.panels(3)
    dots = {"color": "black", "marker": "o", "linestyle": "", "markersize": 2}

    curve(proxy, quadratic, "eta_curvature", "proxy_ratio_predicted", **GREY_BOUND)
    curve(proxy, quadratic, "eta_curvature", "proxy_ratio", **dots)
    finish(proxy, "(a) Example 4.3", r"$\eta m$", "variance proxy / variance")
    for (slope, step), rows in tail.groupby(["slope", "eta_slope"]):
        curve(ratio, rows, "distance", "tail_ratio", color=colours[step], linestyle=lines[slope])
    finish(ratio, "(b) Example 5.4: tail ratio", r"$\beta r$", r"$\pi_\eta(|x|>r)\,/\,\pi(|x|>r)$")
    for noise, rows in rates.groupby("eta_sigma2"):
        curve(decay, rows, "eta_slope", "predicted", **GREY_BOUND)
        curve(decay, rows, "eta_slope", "measured", **dots)
        decay.text(0.5, rows["predicted"].max() + 0.03, rf"$\eta\sigma^2$ = {noise:g}", ha="center")
    finish(decay, "(c) Example 5.4: decay rate", r"$\eta\beta$", r"rate of $\pi_\eta$ / $\beta$")
    decay.set_ylim(0, 1.2)

    entries = {rf"$\eta\beta$ = {step:g}": {"color": colour} for step, colour in colours.items()}
    for slope, line in lines.items():
        entries[rf"$\beta$ = {slope:g}"] = {"color": GREY, "linestyle": line}
    canvas.legend(figure, entries | {"fixed point": dots, "prediction": GREY_BOUND})
    caption = (
        "Stationary laws in one dimension, as fixed points of the transition kernel on a grid, so "
        "without Monte Carlo error. (a) Theorem 4.1's variance proxy over the true variance, "
        "beside 1 + c. (b) The Huber target's tail under π_η over that under π; a ratio that "
        "levels off means tails of the same weight. (c) The exponential rate of that tail beside "
        "β/(1 + ησ²/2), for Gaussian gradient noise σ."
    )
    parts = quadratic.assign(panel="a"), tail.assign(panel="b"), rates.assign(panel="c")
    return Plate(figure, pd.concat(parts), caption)
