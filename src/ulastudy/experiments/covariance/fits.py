"""How the gap and the costs scale with 1/ε and d."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.datasets.regression import regress
from ulastudy.datasets.tidy import dataset_from


class Point(NamedTuple):
    """A cell with a result. Costs are by draw."""

    target: str
    step_rule: str
    d: int
    epsilon: float
    step_size: float
    single: Array
    parallel: Array


def fit_dataset(points: list[Point]) -> xr.Dataset:
    """response = intercept + slope_epsilon · log(1/ε) + slope_d · log d.

    Each step-size rule is fitted apart, because the gap's level depends on η/ε. For the log costs
    and the log Langevin times η·cost, the slopes are exponents.
    """
    groups, rows = defaultdict[tuple[str, str], list[Point]](list), []
    for point in points:
        groups[point.target, point.step_rule].append(point)
    for (target, rule), group in groups.items():
        d, epsilon, eta, single, parallel = (
            np.array(x) for x in list(zip(*group, strict=True))[2:]
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            responses = {
                "gap": parallel / single,
                "log_cost_ula": np.log(single),
                "log_cost_ep": np.log(parallel),
                "log_time_ula": np.log(eta[:, None] * single),
                "log_time_ep": np.log(eta[:, None] * parallel),
            }
        regressors = {"slope_epsilon": -np.log(epsilon), "slope_d": np.log(d)}
        for name, values in responses.items():
            rows.append(
                {"target": target, "step_rule": rule, "response": name}
                | regress(values, regressors)
            )
    return dataset_from(rows, ["target", "step_rule", "response"])
