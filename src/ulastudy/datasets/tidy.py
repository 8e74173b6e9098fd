"""Rows of results into labelled arrays, by one naming rule: x, x_low, x_high and x_bound."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.theory.bound import Bound

Row = dict[str, Any]
Datasets = Mapping[str, xr.Dataset]


class Measured(NamedTuple):
    """A value with its 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def resampled(cls, draws: Array) -> "Measured":
        """The percentile interval. Draw 0 is the sample itself; the rest are resamples of it."""
        defined = draws[1:][~np.isnan(draws[1:])]
        if math.isnan(draws[0]) or not len(defined):
            return cls()
        low, high = np.quantile(defined, [0.025, 0.975], method="inverted_cdf")
        return cls(draws[0], min(low, draws[0]), max(high, draws[0]))

    @classmethod
    def within(cls, value: float, error: float) -> "Measured":
        """For a norm, which cannot be negative."""
        return cls(value, max(0, value - error), value + error)


def _holds_words(values: Iterable[object]) -> bool:
    return any(isinstance(value, str) for value in values)


def dataset_from(rows: Iterable[Row], dimensions: list[str]) -> xr.Dataset:
    """Numbers are NaN where no row gives them. Two rows at one point are an error.

    The reasons why a `Bound` does not apply gather in its variable's `not_applicable` attribute.
    """
    flat = []
    reasons: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        plain = dict(row)
        for name, value in row.items():
            if isinstance(value, Measured):
                plain[name], plain[f"{name}_low"], plain[f"{name}_high"] = value
            elif isinstance(value, Bound):
                plain[name] = value.value
                reasons[name] |= {value.reason} - {""}
        flat.append(plain)
    table = pd.DataFrame(flat, columns=None if flat else dimensions)
    repeated = table.loc[table.duplicated(dimensions), dimensions]
    if len(repeated):
        point = repeated.to_dict("records")[0]
        raise ValueError(f"two rows lie at {point}; add a dimension that tells them apart")
    axes = {}
    for name in dimensions:
        seen = table[name].unique().tolist()
        axes[name] = np.array(seen if _holds_words(seen) else sorted(seen))
    at = tuple(pd.Index(axis).get_indexer(table[name]) for name, axis in axes.items())
    shape = [len(axis) for axis in axes.values()]
    dataset = xr.Dataset(coords=axes)
    for name, column in table.drop(columns=dimensions).items():
        if _holds_words(column):
            blank = Status.NOT_RUN.value if "status" in name else ""
            values = np.full(shape, blank, object)
            values[at] = [str(value) for value in column.fillna(blank)]
            values = values.astype(str)
        else:
            values = np.full(shape, np.nan)
            values[at] = column
        notes = {"not_applicable": "; ".join(sorted(reasons[name]))} if reasons[name] else {}
        dataset[name] = dimensions, values, notes
    return dataset


def table_of(dataset: xr.Dataset, having: str) -> pd.DataFrame:
    """The points at which the variable `having` is present, with all that shares its dimensions."""
    if having not in dataset:
        return pd.DataFrame(columns=[*dataset.dims, *dataset])
    values = dataset[having]
    present = values.notnull() if values.dtype.kind == "f" else values != Status.NOT_RUN.value
    at = dict(zip(values.dims, np.nonzero(np.atleast_1d(present.values)), strict=False))
    others = [name for name in dataset if set(dataset[name].dims) <= set(values.dims)]
    points = dataset[others].isel({name: xr.Variable("row", index) for name, index in at.items()})
    columns = [*(name for name in values.dims if name in points.coords), *others]
    count = int(present.sum())
    return pd.DataFrame({name: np.broadcast_to(points[name].values, count) for name in columns})
