"""What the paper's step size does to the gap and to the overshoot, in words."""

import math
from collections.abc import Iterator

import pandas as pd
import xarray as xr

from ulastudy.common.wording import from_to, interval, number, span, whole
from ulastudy.datasets.routes import by_route
from ulastudy.datasets.tidy import Datasets, Row, table_of
from ulastudy.experiments.findings import Finding, Rank, Table
from ulastudy.experiments.trends import Side, measured, side_of

TITLE = "The paper's own step size"
QUESTION = (
    "Propositions 2 and 3 prescribe a tiny step size and a number of gradients. Their overshoot is "
    "that number over what is needed at the study's step size. It is the product of two factors: "
    "the step size's share, which is how many times more is really needed at the paper's step "
    "size, and the rest, which is the slack of the bounds there."
)
PROPOSITIONS = {"ula": "Proposition 2", "ep": "Proposition 3"}
_CHEAPER = {Side.ABOVE: "one chain", Side.BELOW: "parallel chains"}
_COLUMNS = {"overshoot": "overshoot", "step_share": "step size's share", "rest": "the rest"}


def findings(datasets: Datasets) -> Iterator[Finding]:
    dataset = datasets["overshoot"]
    splits = table_of(dataset, "step_share")
    if splits.empty:
        text = "No cell has a result at both the study's step size and the paper's."
        yield Finding(text, "overshoot", Rank.LEADING)
    for place, (target, own) in enumerate(splits.groupby("target", sort=False)):
        where = f"On {target} at d = {whole(own['d'].iloc[0])}"
        # The figure shows the first target, and the terminal has room for no more.
        leads = place == 0
        for estimator, rows in own.groupby("estimator", sort=False):
            rank = Rank.ANSWER if leads and estimator == "ula" else Rank.DETAIL
            yield Finding(_split(where, PROPOSITIONS[str(estimator)], rows), "overshoot", rank)
        for text in _gaps(where, dataset.sel(target=[target]), own["epsilon"].max()):
            yield Finding(text, "overshoot", Rank.LEADING if leads else Rank.DETAIL)


def _split(where: str, proposition: str, rows: pd.DataFrame) -> str:
    epsilons = from_to(number(rows["epsilon"].max()), number(rows["epsilon"].min()))
    return (
        f"{where} and ε = {epsilons}, {proposition} prescribes {span(rows['overshoot'], 2)} times "
        f"the gradients needed. Its step size accounts for a factor of "
        f"{span(rows['step_share'], 2)}, and the rest is {span(rows['rest'], 2)}."
    )


def _gaps(where: str, dataset: xr.Dataset, epsilon: float) -> Iterator[str]:
    """Of one target: at its largest ε, and then the slopes."""
    cells = table_of(dataset.sel(epsilon=[epsilon]), "gap")
    if len(cells) < dataset.sizes["eta_rule"]:
        return
    own, paper = cells.to_dict("records")
    text = (
        f"{where} and ε = {number(epsilon)}, the gap is {interval(paper, 'gap')} at the paper's "
        f"step size and {interval(own, 'gap')} at the study's ({by_route(cells)})."
    )
    text += _turn(own, paper)
    slope = "slope_epsilon_limit"
    if not math.isnan(own[slope] + paper[slope]):
        epsilons = (number(paper[f"epsilon_{end}_limit"]) for end in ("from", "to"))
        text += (
            f" By the limit law over ε = {from_to(*epsilons)}, its slopes in log(1/ε) are "
            f"{interval(paper, slope)} and {interval(own, slope)}."
        )
    yield text


def _turn(own: Row, paper: Row) -> str:
    sides = [side_of(measured(row, "gap"), 1) for row in (own, paper)]
    if set(sides) != set(_CHEAPER):
        return ""
    return f" So the paper's step size turns the verdict in favour of {_CHEAPER[sides[1]]}."


def tables(datasets: Datasets) -> Iterator[Table]:
    rows = [
        {"target": row["target"], "ε": row["epsilon"], "recipe": PROPOSITIONS[row["estimator"]]}
        | {heading: number(row[name], 2) for name, heading in _COLUMNS.items()}
        for row in table_of(datasets["overshoot"], "step_share").to_dict("records")
    ]
    note = "The overshoot is the step size's share times the rest."
    yield Table("The overshoot and its two factors", note, pd.DataFrame(rows))
