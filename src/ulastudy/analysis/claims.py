"""The claims table: each statement's tightest case in the data, and a verdict."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from ulastudy.analysis.statements import STATEMENTS, Statement
from ulastudy.analysis.tidy import Row, table_of

COLUMNS = [
    "paper",
    "statement",
    "quantity",
    "verdict",
    "slack",
    "measured",
    "low",
    "high",
    "bound",
    "cases",
    "tightest_case",
]
_FALSE_ALARM = 0.001  # per statement, shared among its cases
_ROUNDING = 1e-9


def claims_table(datasets: Mapping[str, xr.Dataset]) -> pd.DataFrame:
    checked = (s for s in STATEMENTS if s.measured in datasets.get(s.dataset, ()))
    rows = (judge(statement, datasets[statement.dataset]) for statement in checked)
    return pd.DataFrame([row for row in rows if row], columns=COLUMNS)


def judge(statement: Statement, dataset: xr.Dataset) -> Row | None:
    """Slack is bound over measurement. None if the study measured no case of the statement.

    "violated" needs an excess beyond Monte Carlo error, with the 95% intervals widened for the
    number of cases. "tight" means that some case's widened interval contains its bound.
    """
    name, bound = statement.measured, statement.bound or f"{statement.measured}_bound"
    table = table_of(dataset, name)
    table = table.query(statement.where) if statement.where else table
    if table.empty:
        return None
    row: Row = {key: getattr(statement, key) for key in ("paper", "statement", "quantity")}
    table = table.dropna(subset=bound)
    if table.empty:
        reason = dataset[bound].attrs.get("not_applicable", "outside the hypotheses")
        return row | {"verdict": f"not applicable: {reason}", "cases": 0}

    value, limit = table[name], table[bound]
    low, high = (table.get(f"{name}_{end}", value) for end in ("low", "high"))
    widening = ndtri(1 - _FALSE_ALARM / len(table)) / ndtri(0.975)
    margin = _ROUNDING * limit.abs()
    violated = np.isinf(value) | (value - widening * (value - low) > limit + margin)
    tight = value + widening * (high - value) > limit + margin
    slack = (limit / value).fillna(math.inf)
    worst = (slack[violated] if violated.any() else slack).idxmin()
    # A running number says nothing to a reader, but ε tells apart the cells that share an η.
    axes = [axis for axis in dataset[name].dims if axis not in {"point", "case"}]
    if "point" in dataset[name].dims and "epsilon" in table and table["epsilon"].notna()[worst]:
        axes.append("epsilon")
    return row | {
        "verdict": "violated" if violated.any() else "tight" if tight.any() else "holds",
        "slack": slack[worst],
        "measured": value[worst],
        "low": low[worst],
        "high": high[worst],
        "bound": limit[worst],
        "cases": len(table),
        "tightest_case": ", ".join(f"{axis}={table[axis][worst]}" for axis in axes),
    }
