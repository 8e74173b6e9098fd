"""Biases measured with chains that share their noise, which cancels most of the sampling error."""

import math
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array, noise_floor, operator_norm
from ulastudy.sampling.chains import Chains
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.step import ula_step

_COALESCED = 0.003  # the distance left between coupled chains, in standard deviations of π
_REFINEMENT = 8  # fine steps per ULA step, when measuring the discretisation bias
_GROUPS = 16  # independent estimates of that bias, whose spread gives its error
_SNAPSHOTS = 64  # per relaxation time; iterates that are closer together add nothing
_PLATEAU_BIAS = 0.01  # of the room: far less than replicates can resolve
_GONE = 1e-9  # of ‖Cov π‖: an exact start-up bias below any ε that can be afforded
_FIRST_HORIZON = 6  # relaxation times ‖Cov π‖/η, in which e⁻⁶ falls just below _COALESCED


class StartUp(NamedTuple):
    """How the law of X_i approaches π_η."""

    steps: list[int]
    covariance_bias: list[float]  # ‖Cov X_i − Cov π_η‖
    mean_bias: list[float]  # |E X_i − E_{π_η} X|²

    def plateau(self, room: float, with_mean: bool = False) -> int:
        """The burn-in m from which X_{m+1} is stationary for good, to 1% of `room`.

        That is what the discretisation bias leaves of ε. A mean that is still moving harms only
        estimators that average over time.
        """
        bias = np.add(self.covariance_bias, self.mean_bias if with_mean else 0)
        unsettled = np.flatnonzero(bias[:-1] > _PLATEAU_BIAS * room)
        return self.steps[unsettled[-1] + 1 if len(unsettled) else 0] - 1

    def unseen_rise(self, left: int, right: int) -> float:
        """How far the covariance's bias climbs between two burn-ins, above its value at both."""
        steps, bias = np.array(self.steps), np.array(self.covariance_bias)
        between = bias[(left + 1 < steps) & (steps < right + 1)].max(initial=0)
        return float(between - np.interp([left + 1, right + 1], steps, bias).max())

    def left_after(self, burn_in: int) -> float:
        """The sum of both biases over all iterates after m: n times a single chain's own bias."""
        widths = np.diff(np.maximum(self.steps, burn_in), prepend=burn_in)
        return float(widths @ np.add(self.covariance_bias, self.mean_bias))


def probe_steps(horizon: int) -> list[int]:
    """Steps from 1 to the horizon, 16 to an octave."""
    count = math.ceil(16 * math.log2(horizon)) + 1
    return sorted({round(step) for step in np.geomspace(1, float(horizon), count).tolist()})


def probe_width(d: int) -> int:
    """Coupled chains: well over d, so that their covariance has full rank."""
    return max(256, 4 * d)


def exact_start_up(dynamics: Dynamics) -> StartUp:
    law = dynamics.exact_law
    assert law is not None

    def mean_bias(step: int) -> float:
        return float(law.mean(step) @ law.mean(step))

    horizon = 2
    while law.start_up_bias(horizon) + mean_bias(horizon) > _GONE * dynamics.variance:
        horizon *= 2
    steps = probe_steps(horizon)
    return StartUp(steps, list(map(law.start_up_bias, steps)), list(map(mean_bias, steps)))


def _moments(position: Array) -> tuple[Array, Array]:
    sums = Sums.zeros(1, position.shape[-1])
    sums.add(position[:, None].astype(float))
    mean, covariance = sums.moments()
    return mean[0], covariance[0]


def _mirrored_pair(dynamics: Dynamics, start: Array, stream: Stream, horizon: int) -> list[Chains]:
    """Two copies of a population that meet opposite noise, which cancels more error still."""
    return [Chains(dynamics, start, stream.child("round", horizon), flip) for flip in (False, True)]


def coupled_start_up(
    dynamics: Dynamics, stream: Stream, most_steps: float
) -> tuple[StartUp, Array] | None:
    """The start-up curve and draws from π_η, or None if that takes more than `most_steps`.

    Fresh chains share their noise with chains that have already run for one horizon. If they
    coalesce within another, the old ones were stationary, and the difference between the two
    populations is the bias. If not, the horizon doubles.
    """
    horizon = max(2, math.ceil(_FIRST_HORIZON * dynamics.variance / dynamics.step_size))
    width = probe_width(dynamics.target.d)
    if horizon > most_steps:
        return None
    old = Chains(dynamics, dynamics.start((width,), stream), stream).advance(horizon)
    while horizon <= most_steps:
        old_pair = _mirrored_pair(dynamics, old, stream, horizon)
        fresh_pair = _mirrored_pair(dynamics, dynamics.start((width,), stream), stream, horizon)
        start_up = StartUp(probe_steps(horizon), [], [])
        for stride in np.diff(start_up.steps, prepend=0).tolist():
            old = np.vstack([chains.advance(stride) for chains in old_pair])
            fresh = np.vstack([chains.advance(stride) for chains in fresh_pair])
            old_mean, old_covariance = _moments(old)
            mean, covariance = _moments(fresh)
            start_up.covariance_bias.append(float(operator_norm(covariance - old_covariance)))
            start_up.mean_bias.append(float(np.sum((mean - old_mean) ** 2)))
        apart = np.linalg.norm(old - fresh.astype(float), 2) ** 2 / len(old)
        old = old[:width]
        if apart < _COALESCED**2 * dynamics.variance:
            return start_up, old
        horizon *= 2
    return None


def discretisation_bias(
    dynamics: Dynamics, stationary: Array, stream: Stream, relaxation: int
) -> tuple[Array, float]:
    """Cov π_η − Cov π and its error, from chains at η and η/8 on the same Brownian path.

    The bias is of first order in η, so their difference is 7/8 of it. `relaxation` is a number of
    steps in which the chains forget their start.
    """
    d = dynamics.target.d
    coarse = fine = stationary[: len(stationary) // _GROUPS * _GROUPS]
    gradient = dynamics.gradient(stream)
    small = dynamics.step_size / _REFINEMENT
    coarse_size, fine_size = np.array(dynamics.step_size, fine.dtype), np.array(small, fine.dtype)
    coarse_sums, fine_sums = Sums.zeros(_GROUPS, d), Sums.zeros(_GROUPS, d)
    with np.errstate(over="ignore", invalid="ignore"):
        for step in range(2 * relaxation):
            increments = stream.normal((_REFINEMENT, *fine.shape), fine.dtype, math.sqrt(2 * small))
            coarse = ula_step(coarse, gradient(coarse), coarse_size, increments.sum(axis=0))
            for noise in increments:
                fine = ula_step(fine, gradient(fine), fine_size, noise)
            if step >= relaxation // 2 and step % max(1, relaxation // _SNAPSHOTS) == 0:
                coarse_sums.add(coarse.reshape(-1, _GROUPS, d))
                fine_sums.add(fine.reshape(-1, _GROUPS, d))
    biases = (coarse_sums.moments()[1] - fine_sums.moments()[1]) * _REFINEMENT / (_REFINEMENT - 1)
    bias = biases.mean(axis=0)
    # The last eighth is extrapolated, and terms of higher order can change it by a share ηβ.
    extrapolation = min(1, dynamics.step_size * dynamics.target.beta) / _REFINEMENT
    return bias, noise_floor(biases, stream.generator) + extrapolation * float(operator_norm(bias))
