"""The gap at the paper's step size, and the two factors of Proposition 2's overshoot."""

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.plotting.canvas import Canvas, Plate, curve, finish, heading
from ulastudy.plotting.labels import Label, at_end, rule, write_labels
from ulastudy.plotting.routes import intervals_sentence, route_curves, route_entries
from ulastudy.plotting.theme import other_looks
from ulastudy.plotting.words import between, joined, place, slope_label

_STEP_NAMES = {"auto": r"the study's $\eta$", "paper": r"the paper's $\eta$"}
_LOOKS = other_looks(list(_STEP_NAMES))
_X_LABEL = r"$1/\varepsilon$"


def overshoot(canvas: Canvas) -> Plate:
    gaps, splits = canvas.table("overshoot", "gap"), canvas.table("overshoot", "step_share")
    if gaps.empty:
        return canvas.all_censored("overshoot")
    target = (gaps if splits.empty else splits)["target"].iloc[0]
    gaps = gaps[gaps["target"] == target]
    splits = splits[(splits["target"] == target) & (splits["estimator"] == "ula")]
    where = heading(target, place({"d": gaps["d"].iloc[0]}))

    figure, (left, right) = canvas.panels(2, aspect=0.7, labelled=True)
    labels = _gaps(left, gaps.assign(x=1 / gaps["epsilon"]))
    finish(left, f"(a) {where}", _X_LABEL, "gap: parallel chains / one chain", log="x")
    write_labels(left, labels)
    labels = _factors(right, splits.assign(x=1 / splits["epsilon"]))
    finish(right, "(b) Proposition 2, for one chain", _X_LABEL, "prescribed / needed", log="xy")
    write_labels(right, labels)
    ratio = canvas.datasets["overshoot"].attrs["eta_ratio"]
    rules = {
        rf"the study's $\eta\leq{ratio:g}\,\varepsilon$": _LOOKS["auto"],
        r"the paper's $\eta=\alpha^3\varepsilon^2/(2700\,\beta^2d^2)$": _LOOKS["paper"],
    }
    canvas.legend(figure, rules | route_entries(gaps))
    canvas.conclude(figure, _conclusion(gaps, splits))
    caption = (
        f"The step size of Propositions 2 and 3 against the study's, on {target}. (a) The gap at "
        "each. (b) The gradients that Proposition 2 prescribes, over those that one chain needs "
        "at each step size. The factor between the two curves is the step size's share. "
        f"{intervals_sentence(gaps)} {canvas.censored('overshoot')}"
    )
    return Plate(figure, pd.concat([gaps, splits]), caption)


def _gaps(axes: Axes, gaps: pd.DataFrame) -> list[Label]:
    labels = [rule(axes, 1, "equal cost")]
    for eta_rule, rows in gaps.groupby("eta_rule", sort=False):
        look = _LOOKS[eta_rule]
        route_curves(axes, rows, "x", "gap", **look)
        text = joined(_STEP_NAMES[str(eta_rule)], slope_label(rows["slope_epsilon_limit"].iloc[0]))
        labels += at_end(rows, "x", "gap", text, look["color"])
    return labels


def _factors(axes: Axes, splits: pd.DataFrame) -> list[Label]:
    """On a log scale, the two factors are the heights of the two shaded bands."""
    if splits.empty:
        return []
    last = splits.loc[splits["x"].idxmax()].to_dict()
    labels = []
    for name, eta_rule, floor, factor in (
        ("overshoot", "auto", splits["rest"], "the step size's share"),
        ("rest", "paper", pd.Series(1.0, splits.index), "the rest"),
    ):
        colour = _LOOKS[eta_rule]["color"]
        curve(axes, splits, "x", name, color=colour)
        corners = [*splits["x"], *splits["x"][::-1]], [*splits[name], *floor[::-1]]
        axes.fill(*corners, color=colour, alpha=0.12, linewidth=0)
        middle = (last[name] * floor[splits["x"].idxmax()]) ** 0.5
        axes.text(last["x"], middle, f"{factor}  ", color=colour, ha="right", va="center")
        labels += at_end(splits, "x", name, f"at {_STEP_NAMES[eta_rule]}", colour)
    return labels


def _conclusion(gaps: pd.DataFrame, splits: pd.DataFrame) -> str:
    if splits.empty:
        return f"The gap is {between(gaps['gap'])}, but no cell has it at both step sizes."
    return (
        f"Proposition 2 prescribes {between(splits['overshoot'], 1)} times the gradients needed. "
        f"At its own step size, the factor is {between(splits['rest'])}."
    )
