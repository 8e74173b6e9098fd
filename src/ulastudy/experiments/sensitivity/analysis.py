"""What the gap depends on: the step size, and the distance of a cold start."""

import math
from collections.abc import Iterator

import numpy as np
import xarray as xr

from ulastudy.common.wording import span
from ulastudy.datasets.routes import by_route
from ulastudy.datasets.tidy import Datasets, dataset_from, table_of
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance import variables as covariance
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.complexities import read_cell
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.findings import Finding, Rank
from ulastudy.experiments.sensitivity.settings import Sensitivity
from ulastudy.runner.store import Store
from ulastudy.targets.base import Offset

_KEPT = ["target", "d", "status", "gap", "cost_ula", "cost_ep", "m_ula", "m_ep", "eta_used"]
_KEPT += ["step_rule", "replicates", "route", "gap_limit"]
_VARIABLES: Meanings = {
    **covariance.VARIABLES,
    "eta_ratio": "η/ε, as typed in the study file",
    "eta_over_epsilon": "η/ε, after any cap or halving",
    "offset": ("distance |x₀ − x*| of the start", "x"),
    "reverses_at": ("distance of the start at which the gap first falls through 1", "x"),
}


def datasets(section: Sensitivity, cells: list[Comparison], store: Store) -> Named:
    rows = []
    for comparison in cells:
        reading = read_cell(CellResults(comparison, store), section.epsilon)
        start, row = comparison.cell.subject.family.start, reading.row()
        offset = start.offset[0] if isinstance(start, Offset) else 0.0
        rows.append(
            {name: row[name] for name in _KEPT}
            | {"eta_ratio": comparison.cell.eta_ratio, "offset": offset}
            | {"eta_over_epsilon": row["eta_used"] / row["epsilon_absolute"]}
        )
    dataset = dataset_from(rows, ["target", "eta_ratio", "offset"])
    by_start = dataset["gap"].isel(eta_ratio=-1)
    dataset["reverses_at"] = "target", [_reversal(gaps.dropna("offset")) for gaps in by_start]
    yield "sensitivity", dataset.assign_attrs(epsilon=section.epsilon)


def _reversal(gaps: xr.DataArray) -> float:
    """The distance at which the gap first falls through 1, interpolated in log(1 + distance)."""
    values, position = gaps.values, np.log1p(gaps["offset"].values)
    for at in np.flatnonzero((values[:-1] >= 1) & (values[1:] < 1)):
        return math.expm1(np.interp(1, values[[at + 1, at]], position[[at + 1, at]]))
    return math.nan


def _findings(datasets: Datasets) -> list[Finding]:
    return [Finding(text, rank=Rank.LEADING) for text in _sentences(datasets)]


def _sentences(datasets: Datasets) -> Iterator[str]:
    largest = float(datasets["sensitivity"]["eta_ratio"].max())
    for target, rows in table_of(datasets["sensitivity"], "gap").groupby("target", sort=False):
        views = [
            (rows[rows["offset"] == 0], "eta_over_epsilon", "η/ε"),
            (rows[rows["eta_ratio"] == largest], "offset", "|x₀ − x*|"),
        ]
        parts = []
        for part, axis, label in (view for view in views if len(view[0]) > 1):
            ends = part.iloc[[0, -1]].to_dict("records")
            parts.append(
                " and ".join(f"{end['gap']:.2f} at {label} = {end[axis]:.3g}" for end in ends)
            )
        if not math.isnan(reversal := rows["reverses_at"].iloc[0]):
            parts.append(f"it falls through 1 near |x₀ − x*| = {reversal:.0e}")
        gaps = "; ".join(parts) or span(rows["gap"])
        yield f"{target}, {by_route(rows)}: the gap is {gaps}."


ANALYSIS = Analysis(datasets, _VARIABLES, findings=_findings)
