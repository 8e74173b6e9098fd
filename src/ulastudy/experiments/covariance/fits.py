"""How the gap and the costs scale with 1/ε and d."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.datasets.straight import StraightPart
from ulastudy.datasets.tidy import Measured, Row, dataset_from


class Point(NamedTuple):
    """A cell with a result. Costs are by draw."""

    target: str
    step_rule: str
    d: int
    epsilon: float
    step_size: float
    single: Array
    parallel: Array
    settling_time: float = math.nan
    correlation_time: float = math.nan


_RESPONSES: dict[str, Callable[[Point], Array]] = {
    "gap": lambda point: point.parallel / point.single,
    "log_cost_ula": lambda point: np.log(point.single),
    "log_cost_ep": lambda point: np.log(point.parallel),
    "log_time_ula": lambda point: np.log(point.step_size * point.single),
    "log_time_ep": lambda point: np.log(point.step_size * point.parallel),
}
_NO_FIT: Row = {
    "cells": 0,
    "residual": math.nan,
    **dict.fromkeys(["intercept", "slope_epsilon", "slope_d"], Measured()),
    **dict.fromkeys(["slope_epsilon_predicted", "slope_d_predicted", "relaxation_rate"], math.nan),
    **dict.fromkeys(["epsilon_from", "epsilon_to", "d_from", "d_to", "bent"], math.nan),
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
    """All over the range in which the gap is straight.

    For the log costs and the log Langevin times η·cost, the slopes are exponents.
    """
    if not points:
        return dict.fromkeys(_RESPONSES, _NO_FIT)
    with np.errstate(divide="ignore", invalid="ignore"):
        responses = {name: np.array([*map(of, points)]) for name, of in _RESPONSES.items()}
    epsilon, d = np.array([(point.epsilon, point.d) for point in points]).T
    part = StraightPart(responses["gap"], epsilon, d)
    shared = _NO_FIT | part.extent
    fits = {name: shared | part.slopes(draws) for name, draws in responses.items()}
    fits["gap"] |= _predictions(points, part)
    return fits


def _predictions(points: list[Point], part: StraightPart) -> Row:
    """The slopes of t(ε)/τ, in the same cells. No cost or gap enters them."""
    settling = np.array([point.settling_time for point in points])
    gaps = part.exact_slopes(settling / [point.correlation_time for point in points])
    time_per_decay = part.exact_slopes(settling)["slope_epsilon"]
    # Unless η shrinks with ε, its bias takes a changing share of ε, which tilts the gap too.
    shrinks = points[0].step_rule.startswith(("proportional", "paper"))
    return {
        "slope_epsilon_predicted": gaps["slope_epsilon"] if shrinks else math.nan,
        "slope_d_predicted": gaps["slope_d"],
        "relaxation_rate": 1 / time_per_decay if time_per_decay > 0 else math.nan,
    }
