"""How far the limit law's gap and costs lie from the simulated ones."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ulastudy.common.status import Status
from ulastudy.common.wording import counted, span
from ulastudy.complexity.limit.law import LARGEST_EPSILON, law_holds
from ulastudy.datasets.claims import Claims, Statement
from ulastudy.datasets.tidy import Datasets, Measured, Row, dataset_from, table_of
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.agreement.settings import Agreement, Pair
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance.complexities import costs_of
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.findings import Finding, Rank
from ulastudy.runner.store import Store

_QUANTITIES = {"gap": "gap", "cost_ula": "cost of one chain", "cost_ep": "cost of parallel chains"}
_VALID = f"share <= {LARGEST_EPSILON * (1 + 1e-9)}"
_STATEMENTS = [
    Statement(
        f"Limit law, {words}",
        "|log(law / simulation)|, against the law's interval",
        f"{name}_miss",
        _VALID,
    )
    for name, words in _QUANTITIES.items()
]
_VARIABLES: Meanings = {
    "point": "running number of the cell, through all of a target's dimensions, ε and step sizes",
    "share": "ε over ‖Cov π‖",
    **{
        f"{name}_ratio": f"{words} by the limit law, over the simulated one"
        for name, words in _QUANTITIES.items()
    },
    **{f"{name}_miss": f"size of the logarithm of {name}_ratio" for name in _QUANTITIES},
    **{
        f"{name}_miss_bound": "reach of the law's own 95% interval, on that scale"
        for name in _QUANTITIES
    },
}


def datasets(section: Agreement, cells: list[Pair], store: Store) -> Named:
    rows = [row for pair in cells for row in _rows(pair, store)]
    for target in {row["target"] for row in rows}:
        for point, row in enumerate(row for row in rows if row["target"] == target):
            row["point"] = point
    yield "agreement", dataset_from(rows, ["target", "point"])


def _rows(pair: Pair, store: Store) -> Iterator[Row]:
    """One for each ε at which both routes have an answer."""
    found = CellResults(pair.comparison, store)
    for typed, solution in pair.solutions.items():
        simulated, by_law = found.simulated(typed), solution.answer(store)
        if simulated.status is not Status.OK or by_law.status is not Status.OK:
            continue
        row: Row = {
            "target": found.subject.name,
            "d": found.subject.d,
            "epsilon": typed,
            "eta": simulated.step_size.value,
            "share": found.absolute(typed) / found.reference.norm,
            "replicates": found.cell.replicates,
        }
        with np.errstate(divide="ignore", invalid="ignore"):
            both = ((costs[1] / costs[0], *costs) for costs in map(costs_of, (simulated, by_law)))
            for name, truth, law in zip(_QUANTITIES, *both, strict=True):
                row |= _compared(name, Measured.resampled(law[0] / truth), Measured.resampled(law))
        yield row


def _compared(name: str, ratio: Measured, law: Measured) -> Row:
    """The ratio's interval is the simulation's alone; the law's own is what it is held to."""
    miss, *ends = (abs(math.log(each)) if each else math.inf for each in ratio)
    least = 0 if ratio.low <= 1 <= ratio.high else min(ends)
    reach = math.log(law.value / law.low if ratio.value > 1 else law.high / law.value)
    return {
        f"{name}_ratio": ratio,
        f"{name}_miss": Measured(miss, least, max(ends)),
        f"{name}_miss_bound": reach,
    }


def _findings(datasets: Datasets) -> Iterator[Finding]:
    table = table_of(datasets["agreement"], "gap_ratio")
    if table.empty:
        text = "No cell has a gap on both routes, so the limit law was not checked."
        yield Finding(text, "agreement", Rank.LEADING)
        return
    in_use = np.array([law_holds(share, 1) for share in table["share"]])
    if in_use.any():
        yield Finding(_ratios(table[in_use], "used"), "agreement", Rank.LEADING)
    if not in_use.all():
        rank = Rank.DETAIL if in_use.any() else Rank.LEADING
        yield Finding(_ratios(table[~in_use], "not used"), "agreement", rank)


def _ratios(cells: pd.DataFrame, use: str) -> str:
    return (
        f"At ε/‖Cov π‖ = {span(cells['share'], 2)}, where it is {use}, the limit law gives "
        f"{span(cells['gap_ratio'])} times the simulated gap in {counted(len(cells), 'cell')}."
    )


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    [Claims("ours", "agreement", _STATEMENTS)],
    _findings,
    title="Can the limit law be trusted?",
    question="Small errors are too costly to simulate, so their gaps come from the limit law. "
    "Wherever a cell has both routes, we divide the law's answer by the simulated one. A perfect "
    "law would give 1, up to the noise of the simulation.",
)
