"""What the gap depends on: the step size, and the distance of a cold start."""

import math

import numpy as np
import xarray as xr

from ulastudy.datasets.tidy import dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance import variables as covariance
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.complexities import read_cell
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.sensitivity import findings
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


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    findings=findings.findings,
    title=findings.TITLE,
    question=findings.QUESTION,
)
