"""What either route says about one cell at one ε."""

import math
from typing import Any, NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.cell import Route
from ulastudy.complexity.step_sizes import StepSize

RESAMPLES = 500  # enough to place the ends of a 95% interval to a twentieth of its width


def spread_out(few: Array, generator: np.random.Generator) -> Array:
    """From an estimate and a few resamples (rows) to many, with Student's tails: they are few."""
    deviations = few[1:] - few[0]
    weights = generator.standard_normal((RESAMPLES, len(deviations)))
    scales = np.sqrt(generator.chisquare(len(deviations), (RESAMPLES, 1)))
    return np.vstack([few[0], few[0] + weights @ deviations / scales])


class Optimum(NamedTuple):
    """The least cost of one estimator."""

    status: Status
    cost: Array  # draw 0 is the estimate, and the rest are its resamples
    burn_in: float
    size: float


def no_optimum(status: Status) -> Optimum:
    return Optimum(status, np.full(RESAMPLES + 1, math.nan), math.nan, math.nan)


class Answer(NamedTuple):
    route: Route
    step_size: StepSize
    bias: float  # ‖Cov π_η − Cov π‖
    plateau: float  # the burn-in from which parallel chains are stationary
    optima: dict[str, Optimum]  # by the arm's name

    @property
    def status(self) -> Status:
        """Of the gap: the first reason why one chain or parallel chains have no cost."""
        statuses = self.optima["ula"].status, self.optima["ep"].status
        if Status.DIVERGED in statuses:
            return Status.DIVERGED
        return next((status for status in statuses if status is not Status.OK), Status.OK)

    def refused(self, status: Status) -> "Answer":
        return self._replace(optima=dict.fromkeys(self.optima, no_optimum(status)))

    def to_arrays(self) -> dict[str, Any]:
        statuses, costs, burn_ins, sizes = zip(*self.optima.values(), strict=True)
        return {
            "words": [self.route, self.step_size.rule],
            "numbers": [self.step_size.value, self.bias, self.plateau],
            "arms": list(self.optima),
            "statuses": [status.name for status in statuses],
            "costs": costs,
            "optima": np.column_stack([burn_ins, sizes]),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Answer":
        route, rule = arrays["words"].tolist()
        step_size, bias, plateau = arrays["numbers"].tolist()
        optima = {
            str(arm): Optimum(
                Status[arrays["statuses"][k]], arrays["costs"][k], *arrays["optima"][k]
            )
            for k, arm in enumerate(arrays["arms"])
        }
        return cls(route, StepSize(step_size, rule), bias, plateau, optima)
