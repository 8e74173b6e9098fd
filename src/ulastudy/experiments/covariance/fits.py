"""How the gap and the costs scale with 1/ε and d."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.datasets.regression import regress
from ulastudy.datasets.tidy import Row, dataset_from


class Point(NamedTuple):
    """A cell with a result. Costs are by draw."""

    target: str
    step_rule: str
    d: int
    epsilon: float
    step_size: float
    single: Array
    parallel: Array


_RESPONSES: dict[str, Callable[[Point], Array]] = {
    "gap": lambda point: point.parallel / point.single,
    "log_cost_ula": lambda point: np.log(point.single),
    "log_cost_ep": lambda point: np.log(point.parallel),
    "log_time_ula": lambda point: np.log(point.step_size * point.single),
    "log_time_ep": lambda point: np.log(point.step_size * point.parallel),
}


def fit_dataset(simulated: list[Point], by_law: list[Point]) -> xr.Dataset:
    """response = intercept + slope_epsilon · log(1/ε) + slope_d · log d.

    Each step-size rule is fitted apart, because the gap's level depends on η/ε. So is each route:
    the limit law's variables end in `_limit`.
    """
    rows = []
    for target, rule in dict.fromkeys((p.target, p.step_rule) for p in [*simulated, *by_law]):
        fits = {
            suffix: _fits([p for p in points if (p.target, p.step_rule) == (target, rule)])
            for suffix, points in (("", simulated), ("_limit", by_law))
        }
        for response in _RESPONSES:
            row: Row = {"target": target, "step_rule": rule, "response": response}
            for suffix, fit in fits.items():
                row |= {name + suffix: value for name, value in fit[response].items()}
            rows.append(row)
    return dataset_from(rows, ["target", "step_rule", "response"])


def _fits(points: list[Point]) -> dict[str, Row]:
    """For the log costs and the log Langevin times η·cost, the slopes are exponents."""
    regressors = {
        "slope_epsilon": -np.log([point.epsilon for point in points]),
        "slope_d": np.log([point.d for point in points]),
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            name: regress(np.array([response(point) for point in points]), regressors)
            for name, response in _RESPONSES.items()
        }
