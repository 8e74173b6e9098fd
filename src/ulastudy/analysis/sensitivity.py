"""What the gap depends on: the step size, and the distance of a cold start."""

import math

import numpy as np
import xarray as xr

from ulastudy.analysis.complexity import read_cell
from ulastudy.analysis.errors import cell_dataset
from ulastudy.analysis.tidy import dataset_from
from ulastudy.experiments.store import Store
from ulastudy.study.design import Design
from ulastudy.targets.base import Offset

_KEPT = [
    "target",
    "d",
    "status",
    "gap",
    "cost_ula",
    "cost_ep",
    "m_ula",
    "m_ep",
    "eta_used",
    "step_rule",
    "replicates",
]


def sensitivity(design: Design, store: Store) -> xr.Dataset:
    section, rows = design.study.sensitivity, []
    assert section is not None
    for comparison in design.sensitivity:
        (reading,) = read_cell(
            cell_dataset(comparison, store), comparison.epsilons, section.relative
        )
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
    return dataset.assign_attrs(epsilon=section.epsilon)


def _reversal(gaps: xr.DataArray) -> float:
    """The distance at which the gap first falls through 1, interpolated in log(1 + distance)."""
    values, position = gaps.values, np.log1p(gaps["offset"].values)
    for at in np.flatnonzero((values[:-1] >= 1) & (values[1:] < 1)):
        return math.expm1(np.interp(1, values[[at + 1, at]], position[[at + 1, at]]))
    return math.nan
