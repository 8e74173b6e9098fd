"""The claims table: each statement's tightest case in the data, and a verdict."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from ulastudy.datasets.tidy import Datasets, Row, table_of

COLUMNS = ["paper", "statement", "quantity", "verdict", "slack", "measured", "low", "high", "bound"]
COLUMNS += ["cases", "tightest_case"]
_FALSE_ALARM = 0.001  # per statement, shared among its cases
_ROUNDING = 1e-9


class Statement(NamedTuple):
    """A paper's claim, as "this variable is at most that one"."""

    statement: str  # starts with a word, since spreadsheets read "(5)" as −5
    quantity: str
    measured: str
    where: str = ""  # a pandas query that picks the statement's cases
    bound: str = ""  # by default, `<measured>_bound`


class Claims(NamedTuple):
    """The statements of one paper that one dataset checks."""

    paper: str
    dataset: str
    statements: list[Statement]


class Verdict(StrEnum):
    HOLDS = "holds"
    TIGHT = "tight"
    VIOLATED = "violated"
    NOT_APPLICABLE = "not applicable"


def claims_table(groups: Iterable[Claims], datasets: Datasets) -> pd.DataFrame:
    """A row for each statement that was measured. `reason` says why one does not apply."""
    rows = []
    for paper, name, statements in groups:
        for statement in statements:
            if statement.measured in datasets[name] and (row := judge(statement, datasets[name])):
                rows.append({"paper": paper} | row)
    return pd.DataFrame(rows, columns=[*COLUMNS, "reason"])


def as_shown(claims: pd.DataFrame) -> pd.DataFrame:
    """With each reason beside its verdict."""
    pairs = zip(claims["verdict"], claims["reason"], strict=True)
    verdicts = [str(verdict) if pd.isna(why) else f"{verdict}: {why}" for verdict, why in pairs]
    return claims.assign(verdict=verdicts)[COLUMNS]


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
    row: Row = {"statement": statement.statement, "quantity": statement.quantity}
    table = table.dropna(subset=bound)
    if table.empty:
        reason = dataset[bound].attrs.get("not_applicable", "outside the hypotheses")
        return row | {"verdict": Verdict.NOT_APPLICABLE, "reason": reason, "cases": 0}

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
    verdict = Verdict.TIGHT if tight.any() else Verdict.HOLDS
    return row | {
        "verdict": Verdict.VIOLATED if violated.any() else verdict,
        "slack": slack[worst],
        "measured": value[worst],
        "low": low[worst],
        "high": high[worst],
        "bound": limit[worst],
        "cases": len(table),
        "tightest_case": ", ".join(f"{axis}={table[axis][worst]}" for axis in axes),
    }
