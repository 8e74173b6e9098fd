"""What Propositions 2 and 3 prescribe over what is needed, split at their step size."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ulastudy.common.status import Status
from ulastudy.complexity.cell import ESTIMATORS
from ulastudy.datasets.straight import StraightPart
from ulastudy.datasets.tidy import Measured, Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance import variables as covariance
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.complexities import Reading, costs_of, read_cell
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.overshoot import findings
from ulastudy.experiments.overshoot.settings import Overshoot
from ulastudy.runner.store import Store

_KEPT = ["target", "epsilon", "status", "route", "replicates", "eta_used", "step_rule"]
_KEPT += ["gap", "gap_limit", "cost_ula", "cost_ep"]
_EXTENT = "epsilon_from", "epsilon_to", "bent"
_VARIABLES: Meanings = {
    **covariance.VARIABLES,
    "eta_rule": "auto for the study's own step size, or paper for that of Propositions 2 and 3",
    "estimator": "ula for one chain (Proposition 2), or ep for parallel chains (Proposition 3)",
    "slope_epsilon": "slope of the gap in log(1/ε)",
    "prescribed": ("cost that the proposition prescribes", "gradients"),
    "overshoot": "prescribed cost over the cost needed at the study's step size",
    "step_share": "cost needed at the paper's step size over that at the study's",
    "rest": "prescribed cost over the cost needed at the paper's step size",
}


def datasets(section: Overshoot, cells: list[Comparison], store: Store) -> Named:
    rows = []
    pairs = defaultdict[tuple[str, float], dict[str, Reading]](dict)
    series = defaultdict[tuple[str, str], list[Reading]](list)
    for comparison in cells:
        (epsilon,), target = comparison.epsilons, comparison.cell.subject.name
        rule = "auto" if comparison.cell.eta_ratio else "paper"
        pairs[target, epsilon][rule] = reading = read_cell(CellResults(comparison, store), epsilon)
        series[target, rule].append(reading)
        row = reading.row()
        rows.append({name: row[name] for name in _KEPT} | {"eta_rule": rule})
    splits = (row for pair in pairs.values() for row in _splits(pair["auto"], pair["paper"]))
    slopes = (
        {"target": target, "eta_rule": rule} | _slope(readings)
        for (target, rule), readings in series.items()
    )
    dataset = dataset_from(rows, ["target", "epsilon", "eta_rule"])
    dataset = dataset.assign(dataset_from(splits, ["target", "epsilon", "estimator"]))
    dataset = dataset.assign(dataset_from(slopes, ["target", "eta_rule"]))
    dimensions = {each.cell.subject.name: each.cell.subject.d for each in cells}
    dataset["d"] = "target", list(dimensions.values())
    yield "overshoot", dataset.assign_attrs(delta=section.delta, eta_ratio=section.eta_ratio)


def _splits(own: Reading, paper: Reading) -> Iterator[Row]:
    """overshoot = step_share × rest, for each estimator."""
    for estimator in ESTIMATORS:
        prescribed = paper.facts[f"cost_{estimator}_paper"]
        needed, at_paper = (each.answer.optima[estimator].cost for each in (own, paper))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = {
                "overshoot": prescribed.value / needed,
                "step_share": at_paper / needed,
                "rest": prescribed.value / at_paper,
            }
        place = {name: own.facts[name] for name in ("target", "epsilon")} | {"estimator": estimator}
        measured = {name: Measured.resampled(draws) for name, draws in ratios.items()}
        yield place | {"prescribed": prescribed} | measured


def _slope(readings: list[Reading]) -> Row:
    """By the limit law, since the paper's step size leaves too few cells to simulation."""
    answered = [each for each in readings if each.by_law.status is Status.OK]
    if not answered:
        return {"slope_epsilon_limit": Measured()} | {f"{name}_limit": np.nan for name in _EXTENT}
    gaps = np.array(
        [parallel / single for single, parallel in (costs_of(r.by_law) for r in answered)]
    )
    epsilon, d = np.array([(each.facts["epsilon"], each.facts["d"]) for each in answered]).T
    part = StraightPart(gaps, epsilon, d)
    fit = part.slopes(gaps) | part.extent
    return {f"{name}_limit": fit[name] for name in ("slope_epsilon", *_EXTENT)}


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    findings=findings.findings,
    tables=findings.tables,
    title=findings.TITLE,
    question=findings.QUESTION,
)
