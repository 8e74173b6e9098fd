"""The start-up bias, from fresh chains on the noise of settled ones."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.interpolate import CubicSpline

from ulastudy.common.arrays import Array
from ulastudy.common.progress import Progress
from ulastudy.complexity.limit.measured.coupled import CoupledChains, at_step_size
from ulastudy.complexity.limit.measured.design import COALESCED, GROUPS, START_UP_SPACING, Design
from ulastudy.complexity.limit.measured.frame import pack
from ulastudy.sampling.noise import Stream

_PATIENCE = 2  # times the expected run, after which the chains stop even if they are still apart


def measure_start_up(design: Design, stream: Stream, progress: Progress) -> dict[str, Array]:
    """How the moments of X_k differ from those of π_η, by group, time and step size.

    The two populations coalesce, so the noise in their difference fades with the bias. A mirrored
    copy of each meets the opposite noise, which cancels most of what is left.
    """
    step_sizes, width = design.step_pair, design.start_up_chains
    chains = CoupledChains(design, step_sizes, width, stream, progress)
    chains.warm_up()
    fresh = [design.dynamics.start((width,), stream)] * len(step_sizes)
    chains.add_copy([position[0] for position in chains.positions], sign=-1)
    chains.add_copy(fresh, sign=1)
    chains.add_copy(fresh, sign=-1)

    times, means, covariances, taken = [], [], [], 0
    for step in _recorded_steps(design, step_sizes[-1]):
        chains.advance(step - taken)
        taken = step
        differences = [_differences(chains.whitened(level)) for level in range(len(step_sizes))]
        times.append(step * step_sizes[-1])
        means.append(np.stack([mean for mean, _ in differences], axis=1))
        covariances.append(np.stack([covariance for _, covariance in differences], axis=1))
        if chains.distance(0, 2) < COALESCED:
            break
    return {
        "start_up_times": np.array(times),
        "start_up_means": np.stack(means, axis=1),
        "start_up_covariances": np.stack(covariances, axis=1),
    }


def _recorded_steps(design: Design, step_size: float) -> Iterator[int]:
    """Evenly spaced, but closer at first, when the stiff directions move."""
    spacing = design.steps(START_UP_SPACING, step_size)
    last = design.steps(_PATIENCE * design.start_up_run, step_size)
    step = 0
    while step <= last:
        yield step
        step += min(max(1, step), spacing)


def _differences(copies: Array) -> tuple[Array, Array]:
    """The fresh chains' mean and packed covariance less the settled ones', in each group."""
    d = copies.shape[-1]
    # Axes: settled or fresh, group, the group's chains and their mirror images, coordinate.
    grouped = copies.reshape(2, -1, GROUPS, d).swapaxes(1, 2).astype(float, order="C")
    means = grouped.mean(axis=2)
    centred = grouped - means.mean(axis=1)[:, None, None]
    settled, fresh = pack(centred.mT @ centred) / centred.shape[2]
    return means[1] - means[0], (fresh - settled).astype(np.float32)


def decay_per_step(step_size: float, variance: float) -> float:
    """By how much, on a log scale, one step shrinks a Gaussian's mean along its widest axis."""
    return -math.log1p(-step_size / variance)


class StartUp:
    """E X_k − E π_η and the packed Cov X_k − Cov π_η, whitened, at any step size.

    Step sizes are compared at equal *decay*, k times `decay_per_step`. That leaves little to depend
    on η, and a line through the two measured step sizes describes it.
    """

    def __init__(self, measurement: dict[str, Array], weights: Array) -> None:
        self._step_sizes = measurement["step_pair"]
        times, variance = measurement["start_up_times"], measurement["variances"][0]
        self.decays, coarse_decays = (
            times / step_size * decay_per_step(step_size, variance)
            for step_size in self._step_sizes
        )
        self._curves = []
        for name in ("start_up_means", "start_up_covariances"):
            fine, coarse = np.einsum("g,gtle->lte", weights, measurement[name])
            self._curves.append((fine, CubicSpline(coarse_decays, coarse)(self.decays)))

    def curves(self, step_size: float) -> list[Array]:
        """The mean's and the covariance's bias at each of `decays`."""
        return [at_step_size(step_size, self._step_sizes, *pair) for pair in self._curves]
