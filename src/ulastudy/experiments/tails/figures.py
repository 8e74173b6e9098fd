"""Paper B: measured tails beside their bounds."""

import math

import pandas as pd

from ulastudy.experiments.tails.tightness_figure import tightness
from ulastudy.plotting.canvas import (
    BOUND,
    GREY,
    GREY_BOUND,
    Canvas,
    Plate,
    curve,
    finish,
    heading,
    nearest,
    values_of,
)
from ulastudy.plotting.labels import at_end, write_labels
from ulastudy.plotting.theme import Look, other_looks
from ulastudy.plotting.words import SYMBOLS, between, joined, place, places

__all__ = ["lyapunov", "radius", "survival", "tightness"]

_SETTINGS = ["d", "eta", "sigma"]
_AXES = {"t": "step", "d": "dimension", "eta": "step size", "sigma": "gradient noise"}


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


def _symbols(canvas: Canvas) -> dict[str, str]:
    """With `relative`, the axis `eta` holds ηβ."""
    relative = canvas.datasets["tails"].eta_unit != "1"
    return SYMBOLS | {"eta": r"\eta\beta" if relative else r"\eta"}


def _title(canvas: Canvas, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    return heading(first["target"], "\n" + place(first[_SETTINGS].to_dict(), _symbols(canvas)))


def _slack(table: pd.DataFrame, name: str, words: str) -> str:
    slack = (table[f"{name}_bound"] / table[name]).dropna()
    if slack.empty:
        return "Paper B's bounds apply at none of these points."
    return f"Here Paper B's bounds are {between(slack)} times the measured {words}."


def _sampling(canvas: Canvas) -> str:
    chains = canvas.datasets["tails"].chains
    return f"Bands are 95% intervals over {chains:,} independent chains from the mode."


def _columns(table: pd.DataFrame, name: str, *axes: str) -> pd.DataFrame:
    measured = table.filter(regex=f"^{name}(_low|_high|.*_bound)?$")
    return table[["target", "d", "eta", "sigma", "t", *axes, *measured]]


def survival(canvas: Canvas) -> Plate:
    table = _with_stationary(canvas, "survival_radius")
    if table.empty:
        return canvas.all_censored("tails")
    table = _fix(canvas, table)
    finite = sorted(set(table["t"]) - {math.inf})
    steps = sorted({*finite[:1], *finite[len(finite) // 2 :][:1], table["t"].max()})
    table = table[table["t"].isin(steps)]
    look = other_looks(steps[::-1])
    figure, panels = canvas.panels(table["target"].nunique())
    for axes, (_, own) in zip(panels, table.groupby("target", sort=False), strict=True):
        for step, rows in own.groupby("t"):
            colour = look[step]["color"]
            axes.plot(rows["survival_radius"], rows["level"], color=colour)
            band = rows["level"], rows["survival_radius_low"], rows["survival_radius_high"]
            axes.fill_betweenx(*band, color=colour, alpha=0.2, linewidth=0)
            curve(axes, rows, "survival_radius_bound", "level", color=colour, **BOUND)
        radius_label = f"radius $r$ ({own['tail'].iloc[0]} bound)"
        finish(axes, _title(canvas, own), radius_label, r"$\mathrm{P}(\|X_t-x^*\|>r)$", log="xy")
    names = {step: "stationary" if step == math.inf else f"$t$ = {step:g}" for step in steps}
    entries = {names[step]: {"color": look[step]["color"]} for step in steps}
    canvas.legend(figure, entries | {"its bound": GREY_BOUND})
    canvas.conclude(figure, _slack(table, "survival_radius", "radii"))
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
        return canvas.all_censored("tails")
    table = table[table["delta"] == table["delta"].min()]
    latest = table[table["t"] == table.groupby("target")["t"].transform("max")]
    figure, panels = canvas.panels(len(_AXES), columns=2, aspect=0.65, labelled=True)
    symbols, drawn = _symbols(canvas), []
    for axes, letter, (axis, words) in zip(panels, "abcd", _AXES.items(), strict=True):
        shown = _fix(canvas, table[table["t"] < math.inf] if axis == "t" else latest, free=axis)
        fixed = [name for name in _AXES if name != axis]
        shared, own = places(shown, fixed, symbols)
        labels = []
        for target, rows in shown.groupby("target", sort=False):
            name, look = canvas.name(target), canvas.look[target]
            curve(axes, rows, axis, "radius", **look)
            curve(axes, rows, axis, "radius_bound", color=look["color"], **BOUND)
            labels += at_end(rows, axis, "radius", joined(name, own[target]), look["color"])
            labels += at_end(rows, axis, "radius_bound", f"{name}, bound", look["color"])
        log = "y" if axis == "sigma" else "xy"
        finish(axes, f"({letter}) {shared}", f"{words} ${symbols.get(axis, axis)}$", "radius", log)
        write_labels(axes, labels)
        drawn.append(_columns(shown, "radius", "delta").assign(panel=letter))
    data = pd.concat(drawn)
    canvas.legend(figure, canvas.long_names(data["target"].unique()))
    share = between(table["delta"])
    canvas.conclude(figure, _slack(data, "radius", f"radii that a share {share} of chains exceed"))
    caption = (
        f"The radius that a fraction δ = {values_of(table['delta'])} of the chains exceed, beside "
        "Paper B's bounds, which are dashed, and missing where their hypotheses fail. Each panel "
        f"varies one setting, and t = ∞ stands for stationarity. {_sampling(canvas)}"
    )
    return Plate(figure, data, caption)


def lyapunov(canvas: Canvas) -> Plate:
    table = canvas.table("tails", "lyapunov")
    table = table[table["weight"] == 1]
    if table.empty:
        return canvas.nothing("No estimate of the Lyapunov function is reliable: raise `chains`.")
    table = _fix(canvas, table)
    recursion: Look = {"color": GREY, "marker": "x", "linestyle": "", "markersize": 6}
    figure, panels = canvas.panels(table["target"].nunique())
    for axes, (target, rows) in zip(panels, table.groupby("target", sort=False), strict=True):
        curve(axes, rows, "t", "lyapunov", **canvas.look[target])
        curve(axes, rows, "t", "lyapunov_bound", **GREY_BOUND)
        curve(axes, rows, "t", "lyapunov_recursion_bound", **recursion)
        label = rf"$\log\,\mathrm{{E}}\,\Phi(X_t)$, $\lambda$ = {rows['lambda_unit'].iloc[0]:.2g}"
        finish(axes, _title(canvas, rows), "step $t$", label, log="xy")
    bounds = {"bound (4.2) or (5.3)": GREY_BOUND, "one step of bound (4.1)": recursion}
    canvas.legend(figure, canvas.target_entries(table) | bounds)
    canvas.conclude(figure, _slack(table, "lyapunov", "logarithm of the Lyapunov function"))
    caption = (
        "Paper B's Lyapunov function along the trajectory. Dashed: bound (4.2) for strongly "
        "convex targets and (5.3) for Huber, in the finite-t forms of Section 6.1. Crosses: "
        "recursion (4.1) applied to the value measured one step earlier. Only estimates with an "
        f"effective sample of 1000 chains or more are drawn. {_sampling(canvas)}"
    )
    return Plate(figure, _columns(table, "lyapunov", "lambda_unit"), caption)
