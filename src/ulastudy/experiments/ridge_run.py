"""ULA on the ridge, reduced to the pair (y, |z|) so that any dimension costs the same."""

import math
from typing import Any

import numpy as np

from ulastudy.arrays import Array
from ulastudy.experiments.progress import progress_bar
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.step import ula_step
from ulastudy.study.tail_cells import RidgeRun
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


def run_ridge(run: RidgeRun) -> dict[str, Any]:
    """E y, E y² and E z_j² by time and group.

    |z| is within 1 of its shell by time (log d)/4. The run lasts 7 longer, and its last 3 time
    units stand for π_η.
    """
    target, stream = run.subject.target, run.subject.stream("burn-in", run.step_size)
    assert isinstance(target, RidgeTarget)
    stride = max(1, round(_RECORD_EVERY / run.step_size))
    records = math.ceil((math.log(target.d) / 4 + 7) / (stride * run.step_size))
    pairs, moments = (
        np.zeros((2, run.chains // GROUPS * GROUPS)),
        np.zeros((records + 1, 3, GROUPS)),
    )
    with progress_bar(run.label, records) as progress:
        for record in moments[1:]:
            for _ in range(stride):
                pairs = reduced_step(target, pairs, run.step_size, stream)
            y, radius = pairs.reshape(2, GROUPS, -1)
            record[:] = y.mean(1), (y**2).mean(1), (radius**2).mean(1) / (target.d - 1)
            progress(1)
    times = stride * run.step_size * np.arange(records + 1)
    return {"times": times, "moments": moments, "stationary": times >= times[-1] - 3}
