"""Laws at any step size, built from one measurement."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ulastudy.common.arrays import Array, operator_norm, outer
from ulastudy.common.status import Status
from ulastudy.complexity.limit.demand import log_demands
from ulastudy.complexity.limit.law import FEW_RESAMPLES, Law, affordable_draws
from ulastudy.complexity.limit.measured.discretisation import Discretisation, noise_share
from ulastudy.complexity.limit.measured.fluctuation import Fluctuation
from ulastudy.complexity.limit.measured.frame import unpack
from ulastudy.complexity.limit.measured.sizing import GROUPS
from ulastudy.complexity.limit.measured.start_up import StartUpBias, decay_per_step, largest_to_come
from ulastudy.sampling.noise import Stream

_WINDOW_NODES = 128  # over the whole start-up, the midpoint rule then errs by about 0.2%
# Every larger m must succeed, so a chance rise of the measured bias at any later time raises the
# cost, and resamples share that rise. They cover it only while noise changes a size this little.
_MOST_SWAY = 0.1
_SWAY_DRAWS, _SWAY_QUANTILE = 128, 0.9  # a rough size will do, at a usual δ
_MOST_LEFT_OVER = 0.02  # the share of ε that the start-up bias may keep when its record ends


class _Sample(NamedTuple):
    """The three ingredients, from the groups of chains under one set of weights."""

    discretisation: Discretisation
    start_up: StartUpBias
    fluctuation: Fluctuation


class MeasuredIngredients:
    """What `measure` found. `stream` gives the resamples, and enough draws of G for `delta`."""

    def __init__(self, measurement: dict[str, Array], stream: Stream, delta: float = 0.1) -> None:
        self._measurement, self._stream, self._delta = measurement, stream, delta
        self.status = Status[str(measurement["status"])]

    @property
    def largest_step_size(self) -> float:
        """The largest η that has a law, if `status` is OK."""
        return float(self._measurement["stationary_step_sizes"][-1])

    def law(self, step_size: float) -> Law | Status:
        """The law at this step size, or the reason why there is none."""
        if self.status is not Status.OK:
            return self.status
        if step_size > self.largest_step_size:
            return Status.LAW_STEP
        return _MeasuredLaw(step_size, self._measurement["variances"], *self._samples)

    @cached_property
    def _samples(self) -> list[_Sample]:
        """The measurement itself, then its resamples."""
        measurement, generator = self._measurement, self._stream.child("laws").generator
        draws = affordable_draws(len(measurement["variances"]), self._delta)
        rank = min(measurement["block_pool"].shape)
        normals = generator.standard_normal((draws, rank), np.float32)
        smoothing = noise_share(measurement)

        def sample(weights: Array, doubt: float) -> _Sample:
            return _Sample(
                Discretisation(measurement, weights, smoothing, doubt),
                StartUpBias(measurement, weights),
                Fluctuation(measurement, weights, normals),
            )

        equal = np.full(GROUPS, 1 / GROUPS)
        return [sample(equal, doubt=0)] + [
            sample(generator.multinomial(GROUPS, equal) / GROUPS, generator.standard_normal())
            for _ in range(FEW_RESAMPLES)
        ]


class _MeasuredLaw(Law):
    """One sample's law, along the principal axes of Cov π."""

    def __init__(
        self, step_size: float, variances: Array, sample: _Sample, *resamples: _Sample
    ) -> None:
        self.step_size, self.covariance_norm = step_size, float(variances[0])
        self._sample, self._units = sample, outer(np.sqrt(variances))
        self._resamples = [_MeasuredLaw(step_size, variances, each) for each in resamples]
        self._decay_per_step = decay_per_step(step_size, self.covariance_norm)
        self.discretisation_bias = self._units * sample.discretisation.bias(step_size)
        self.horizon = float(math.ceil(sample.start_up.decays[-1] / self._decay_per_step))
        self.draws = sample.fluctuation.count
        self._means, self._covariances = sample.start_up.curves(step_size)
        # Interpolating the identity gives the weight of each recorded time.
        self._time_weights = CubicSpline(sample.start_up.decays, np.eye(len(self._means)))

    def start_up_bias(self, burn_in: float, length: float) -> Array:
        unsettled = min(length, self.horizon - burn_in)
        if unsettled <= 0:
            return np.zeros_like(self._units)
        # A short window's nodes are its very iterates.
        nodes = min(_WINDOW_NODES, math.ceil(unsettled))
        steps = burn_in + 0.5 + unsettled * (np.arange(nodes) + 0.5) / nodes
        weights = self._time_weights(steps * self._decay_per_step)
        means, share = weights @ self._means, unsettled / length
        covariance = unpack(weights.mean(axis=0) @ self._covariances)
        drift = means.T @ means / nodes - share * outer(means.mean(axis=0))
        return np.asarray(self._units * share * (covariance + drift))

    def fluctuations(self, burn_in: float, length: float, draws: slice) -> Array:
        whitened = unpack(self._sample.fluctuation.draws(self.step_size, length, draws))
        return np.asarray(self._units * whitened)

    def resamples(self) -> Sequence[Law]:
        return self._resamples

    def obstacle(self, epsilon: float) -> Status:
        status = super().obstacle(epsilon)
        if status is not Status.OK or not self._resamples:
            return status
        norms = operator_norm(self._units * unpack(self._covariances))
        if norms[-1] > _MOST_LEFT_OVER * epsilon:
            return Status.LAW_NOISY
        # While the start-up bias exceeds ε, no burn-in succeeds whatever the noise.
        # An optimum comes later still, when about half of ε is left for the fluctuation.
        first = np.flatnonzero((largest_to_come(norms) <= epsilon) & (norms <= epsilon / 2))[0]
        noisiest = int(first + self._noise[first:].argmax())
        return Status.LAW_NOISY if self._sway(epsilon, noisiest) > _MOST_SWAY else Status.OK

    def _errors(self, time: int | slice) -> Iterator[Array]:
        """How each resample's two biases together differ from these, at recorded times."""
        for each in self._resamples:
            start_up = self._units * unpack(each._covariances[time] - self._covariances[time])
            yield start_up + (each.discretisation_bias - self.discretisation_bias)

    @cached_property
    def _noise(self) -> Array:
        """The typical norm of those errors at each recorded time."""
        return np.asarray(np.mean([operator_norm(each) for each in self._errors(slice(None))], 0))

    def _sway(self, epsilon: float, time: int) -> float:
        """By how much the errors at this time typically change the log size of settled chains.

        Their norm cannot tell: one of 0.3ε doubles a size where a few directions decide it, and
        hardly moves it where many do.
        """
        log_sizes = []
        for error in (np.zeros_like(self._units), *self._errors(time)):
            demands = log_demands(self, epsilon, self.horizon, 1.0, _SWAY_DRAWS, error)
            if np.isinf(demands).any():
                return math.inf
            log_sizes.append(np.quantile(demands, _SWAY_QUANTILE))
        return float(np.sqrt(np.mean(np.subtract(log_sizes[1:], log_sizes[0]) ** 2)))
