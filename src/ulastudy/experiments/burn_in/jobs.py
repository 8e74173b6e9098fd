"""ULA on the ridge, reduced to the pair (y, |z|) so that any dimension costs the same."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.progress import progress_bar
from ulastudy.runner.job import Job
from ulastudy.runner.store import Store
from ulastudy.sampling.cost import Forecast
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.step import ula_step
from ulastudy.targets.ridge import RidgeTarget

GROUPS = 32  # of independent chains, for resampling
_RECORD_EVERY = 0.02  # Langevin time


def reduced_step(target: RidgeTarget, pairs: Array, step_size: float, stream: Stream) -> Array:
    """One exact step of (y, |z|), for pairs of shape (2, chain).

    The gradient points along z. One of z's d − 1 noise coordinates does too, and the other d − 2
    add a χ² variable to |z|².
    """
    noise = stream.normal(pairs.shape, pairs.dtype, math.sqrt(2 * step_size))
    moved = ula_step(pairs.T, target.gradient, np.array(step_size), noise.T).T
    across = 4 * step_size * stream.generator.standard_gamma((target.d - 2) / 2, pairs.shape[1])
    moved[1] = np.sqrt(moved[1] ** 2 + across)
    return moved


@dataclass(frozen=True)
class RidgeRun(Job):
    """The ridge's variances along the trajectory from its mode, in one dimension."""

    d: int
    kappa: float
    step_size: float
    chains: int
    seed: int

    kind = "ridge"

    @property
    def label(self) -> str:
        return f"ridge_d{self.d}_eta{self.step_size!r}"

    @property
    def target(self) -> RidgeTarget:
        return RidgeTarget(self.d, self.kappa)

    def stream(self, *labels: str | float) -> Stream:
        return Stream(self.seed, "ridge", self.d, *labels)

    def identity(self) -> Any:
        return self.kappa, self.chains, self.seed

    def forecast(self) -> Forecast:
        steps = self.chains * 12 / self.step_size
        return Forecast(2.5e-8 * steps, disk=2e5, work=2 * steps, gradients=steps)

    def run(self, store: Store) -> dict[str, Any]:
        """E y, E y² and E z_j² by time and group.

        |z| is within 1 of its shell by time (log d)/4. The run lasts 7 longer, and its last 3 time
        units stand for π_η.
        """
        target, stream = self.target, self.stream("burn-in", self.step_size)
        stride = max(1, round(_RECORD_EVERY / self.step_size))
        records = math.ceil((math.log(target.d) / 4 + 7) / (stride * self.step_size))
        pairs, moments = (
            np.zeros((2, self.chains // GROUPS * GROUPS)),
            np.zeros((records + 1, 3, GROUPS)),
        )
        with progress_bar(self.label, records) as progress:
            for record in moments[1:]:
                for _ in range(stride):
                    pairs = reduced_step(target, pairs, self.step_size, stream)
                y, radius = pairs.reshape(2, GROUPS, -1)
                record[:] = y.mean(1), (y**2).mean(1), (radius**2).mean(1) / (target.d - 1)
                progress(1)
        times = stride * self.step_size * np.arange(records + 1)
        return {"times": times, "moments": moments, "stationary": times >= times[-1] - 3}
