"""How close each of Paper A's ingredients comes to its bound."""

import pandas as pd

from ulastudy.plotting.canvas import GREY_BOUND, Canvas, Plate, finish, nearest, values_of
from ulastudy.plotting.words import between, joined, places

_PANELS = {
    "joint_constant": "(a) Prop. 4: joint LSI constant",
    "lemma6": "(b) Lemma 6: variance of $X_i$",
    "lemma7": "(c) Lemma 7: variance of the mean",
    "iterate_moment": "(d) Prop. 8(3): second moment",
    "iterate_distance": r"(e) Prop. 9(2): $W_2(X_i,\pi_\eta)$",
    "lemma10a": "(f) Lemma 10(a): second moments",
}
_SYMBOLS = {"eta_beta": r"\eta\beta"}


def ingredients(canvas: Canvas) -> Plate:
    table = canvas.table("ingredients", "lemma6")
    if table.empty:
        return canvas.nothing("No target of this experiment is shown.")
    table = nearest(nearest(table, "d", canvas.style.d), "eta_beta", 0.1)
    table = table[table["offset"] == table["offset"].max()]
    figure, panels = canvas.panels(len(_PANELS), aspect=0.8)
    ratios = {name: table[name] / table[f"{name}_bound"] for name in _PANELS if name in table}
    data = table[["target", "d", "eta_beta", "offset", "step", "time"]].assign(**ratios)
    for axes, (name, title) in zip(panels, _PANELS.items(), strict=True):
        if name in ratios:
            canvas.curves(axes, data, "time", name)
            axes.axhline(1, **GREY_BOUND)
        steps = "n" if name in {"joint_constant", "lemma7"} else "i"
        finish(axes, title, rf"time $\alpha\eta {steps}$", "exact / bound", log="x")
        axes.set_ylim(bottom=0)
    shared, own = places(table, ["d", "eta_beta"], _SYMBOLS)
    entries = zip(canvas.target_entries(table).items(), own.values(), strict=True)
    named = {joined(name, where): look for (name, look), where in entries}
    canvas.legend(figure, named | {"bound": GREY_BOUND})
    canvas.conclude(figure, _conclusion(data[list(ratios)], shared))
    found = canvas.datasets["ingredients"]
    caption = (
        f"Exact quantities over their bounds, at d = {values_of(table['d'])}, ηβ = "
        f"{values_of(table['eta_beta'])} and a start {values_of(table['offset'])}/√α from the mode "
        "in each coordinate. A curve that reaches 1 shows a sharp constant. There is no Monte "
        "Carlo error: Gaussians have closed forms, and product targets use the transition kernel "
        "on a grid. (e) uses the corrected bound: at the counterexample E3, W₂ = "
        f"{float(found['counterexample']):.4g} against a printed bound of "
        f"{float(found['counterexample_printed_bound']):.4g}."
    )
    return Plate(figure, data, caption)


def _conclusion(ratios: pd.DataFrame, where: str) -> str:
    closest = ratios.max().dropna()
    if closest.empty:
        return "None of the bounds applies here."
    text = f"At their closest, the exact quantities are {between(closest)} of their bounds"
    return f"{text} ({where})." if where else f"{text}."
