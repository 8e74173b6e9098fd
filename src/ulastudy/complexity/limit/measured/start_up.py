"""The start-up bias, from fresh chains on the noise of settled ones."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.interpolate import CubicSpline

from ulastudy.common.arrays import Array, operator_norm, outer
from ulastudy.common.progress import Progress
from ulastudy.complexity.limit.measured.coupled import CoupledChains, at_step_size
from ulastudy.complexity.limit.measured.frame import Frame, pack, unpack
from ulastudy.complexity.limit.measured.sizing import COALESCED, GROUPS, START_UP_SPACING, Sizing
from ulastudy.sampling.noise import Stream

_PATIENCE = 2  # times the expected run, after which the chains stop even if they are still apart
_ROUNDING_FLOOR = 30 * COALESCED  # a distance below which only float32 can stop chains from meeting
_AIMED_EPSILON = 1e-3  # of ‖Cov‖: the least ε for whose sake further rounds are run
_AIMED_NOISE = 0.05  # of ε: noise that adds at most about 2% of error to a cost


def measure_start_up(
    sizing: Sizing, spare_gradients: float, stream: Stream, progress: Progress
) -> dict[str, Array]:
    """How the moments of X_k differ from those of π_η, by group, time and step size.

    While gradients are to spare, further rounds of chains are averaged in. Each round ends at the
    last time that is still too noisy.
    """
    chains = CoupledChains(sizing, sizing.step_pair, sizing.start_up_chains, stream, progress)
    chains.warm_up()
    steps = list(_recorded_steps(sizing, sizing.step_pair[-1]))
    means, covariances = _round(chains, sizing, steps, stream)
    steps = steps[: means.shape[1]]
    most_gradients, rounds = chains.gradients + spare_gradients, np.ones(len(steps))
    while chains.gradients < most_gradients:
        noisy = np.flatnonzero(_too_noisy(covariances, sizing, chains.frame))
        if not len(noisy):
            break
        more_means, more_covariances = _round(chains, sizing, steps[: noisy[-1] + 1], stream)
        reached = slice(more_means.shape[1])
        rounds[reached] += 1
        for average, more in (means, more_means), (covariances, more_covariances):
            average[:, reached] += (more - average[:, reached]) / rounds[reached, None, None]
    return {
        "start_up_times": np.array(steps) * sizing.step_pair[-1],
        "start_up_means": means,
        "start_up_covariances": covariances,
    }


def _round(
    chains: CoupledChains, sizing: Sizing, steps: list[int], stream: Stream
) -> tuple[Array, Array]:
    """Start fresh chains beside the settled ones, and record the differences until they coalesce.

    The noise in the differences fades as they do. A mirrored copy of each population meets the
    opposite noise, which cancels most of what is left.
    """
    levels = range(len(chains.step_sizes))
    fresh = [sizing.dynamics.start((sizing.start_up_chains,), stream)] * len(levels)
    chains.add_copy([position[0] for position in chains.positions], sign=-1)
    chains.add_copy(fresh, sign=1)
    chains.add_copy(fresh, sign=-1)

    means, covariances, taken, distance = [], [], 0, math.inf
    for step in steps:
        chains.advance(step - taken)
        taken = step
        differences = [_differences(chains.whitened(level)) for level in levels]
        means.append(np.stack([mean for mean, _ in differences], axis=1))
        covariances.append(np.stack([covariance for _, covariance in differences], axis=1))
        earlier, distance = distance, chains.distance(0, 2)
        if distance < COALESCED or earlier <= distance < _ROUNDING_FLOOR:
            break
    chains.drop_copies()
    return np.stack(means, axis=1), np.stack(covariances, axis=1)


def _too_noisy(covariances: Array, sizing: Sizing, frame: Frame) -> Array:
    """Whether the noise at each time is large beside the least ε that such a burn-in serves."""
    units = outer(np.sqrt(frame.variances / frame.variances[0]))
    # The noise is largest at η = 0, the farthest from the measured step sizes.
    fine, coarse = np.moveaxis(covariances, 2, 0)
    by_group = units * unpack(at_step_size(0, np.array(sizing.step_pair), fine, coarse))
    bias = by_group.mean(axis=0)
    noise = np.sqrt(np.mean(operator_norm(by_group - bias) ** 2, axis=0) / (GROUPS - 1))
    least_epsilon = np.maximum(_AIMED_EPSILON, largest_to_come(operator_norm(bias)))
    return np.asarray(noise > _AIMED_NOISE * least_epsilon)


def largest_to_come(norms: Array) -> Array:
    """At each time, the largest of the norms from then on."""
    return np.maximum.accumulate(norms[::-1])[::-1]


def _recorded_steps(sizing: Sizing, step_size: float) -> Iterator[int]:
    """Evenly spaced, but closer at first, when the stiff directions move."""
    spacing = sizing.steps(START_UP_SPACING, step_size)
    last = sizing.steps(_PATIENCE * sizing.start_up_run, step_size)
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


class StartUpBias:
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
