"""What the step size and a distant start do to the gap, in words."""

import math
from collections.abc import Iterator

import pandas as pd

from ulastudy.common.wording import interval, number, whole
from ulastudy.datasets.routes import by_route
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.experiments.findings import Finding, Rank

TITLE = "What the gap depends on"
QUESTION = (
    "A gap is measured at one step size and from one start. Here we vary each in turn: the step "
    "size from a start at the mode, and then the start's distance from the mode."
)


def findings(datasets: Datasets) -> Iterator[Finding]:
    dataset = datasets["sensitivity"]
    largest = float(dataset["eta_ratio"].max())
    cells = table_of(dataset, "gap")
    if cells.empty:
        yield Finding("No step size and no start gave a gap.", "sensitivity", Rank.LEADING)
    for target, rows in cells.groupby("target", sort=False):
        where = f"On {target} at d = {whole(rows['d'].iloc[0])} and "
        where += f"ε = {number(dataset.attrs['epsilon'])}"
        from_mode, by_start = rows[rows["offset"] == 0], rows[rows["eta_ratio"] == largest]
        if len(from_mode):
            gaps = _ends(from_mode, "eta_over_epsilon", "at η = {}·ε")
            text = f"{where}, the gap is {gaps} ({by_route(from_mode)})."
            yield Finding(text, "sensitivity", Rank.LEADING)
        if (by_start["offset"] > 0).any():
            gaps = _ends(by_start, "offset", "from a start at distance {}")
            step = f"η = {number(by_start['eta_over_epsilon'].iloc[-1])}·ε"
            text = f"{where}, the gap is {gaps} ({by_route(by_start)}, {step})."
            if not math.isnan(reversal := rows["reverses_at"].iloc[0]):
                text += f" It falls through 1 near a distance of {number(reversal, 1)}."
            yield Finding(text, "sensitivity", Rank.DETAIL if len(from_mode) else Rank.LEADING)


def _ends(rows: pd.DataFrame, axis: str, place: str) -> str:
    """The gap at the first and the last value of `axis`, which fills the blank in `place`."""
    ends = rows.iloc[[0, -1] if len(rows) > 1 else [0]].to_dict("records")
    return " and ".join(f"{interval(end, 'gap')} {place.format(number(end[axis]))}" for end in ends)
