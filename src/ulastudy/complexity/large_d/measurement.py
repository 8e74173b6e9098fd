"""A reduced chain's `BulkLaw` at any step size, at a cost that does not depend on it.

Three ensembles run on the same noise, so that their differences are known to a small share of
themselves, however small they are:

- *fresh* chains start at the mode, with u where the wanted step size η puts it;
- *settled* chains are the same, but have long forgotten their start;
- *unbiased* chains have too, with u where the diffusion puts it.

They run at two or more moderate step sizes, again on the same noise. All that is left of the step
size's effect is then smooth and does not grow with d, so a straight line carries it to η and to 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid, simpson
from scipy.interpolate import make_interp_spline
from scipy.linalg import block_diag

from ulastudy.common.arrays import Array, operator_norm, outer
from ulastudy.complexity.large_d.law import BULK_RESAMPLES, FADED, BulkLaw
from ulastudy.complexity.large_d.reduced import ReducedChain
from ulastudy.sampling.noise import Stream

GROUPS = 32  # of independent chains, which are resampled whole
SMALLEST_EPSILON = 1e-6  # further down, a few rare chains carry all of the start-up bias
_COARSE_STEP = 0.04  # with its half, it gives the slope of the bias in η to about 1%
_STEPS_PER_RECORD = 2  # of the coarsest step size
_SETTLING_TIME = 6.0  # over 5 relaxation times, on both targets
_LEAST_TIME = 6.0  # for which the ensembles are compared; also the longest lag that matters
_BATCH = 2**16  # numbers that take a step together, so that they stay in the cache
_FRESH, _SETTLED, _UNBIASED = range(3)


@dataclass(frozen=True)
class Measurement:
    """Means by group, with the axes (step size, time, …, group, …)."""

    chain: ReducedChain
    step_size: float
    step_sizes: Array  # at which the chains ran, rising
    times: Array
    means: Array  # of the special coordinates: (…, ensemble, group, direction)
    squares: Array  # of their products, and the bulk's variance: (…, ensemble, group, row, column)
    responses: Array  # what is left of a small push along the bulk at time 0: (…, group)

    def laws(self, generator: np.random.Generator) -> list[BulkLaw]:
        """The measured law, then its bootstrap resamples."""
        resampled = generator.multinomial(GROUPS, np.full(GROUPS, 1 / GROUPS), BULK_RESAMPLES)
        return [self.law(counts) for counts in (np.ones(GROUPS), *resampled)]

    def law(self, counts: Array) -> BulkLaw:
        """The law when each group is counted this many times."""
        weights = counts / counts.sum()
        covariances = _covariances(self.means, self.squares, weights)
        at_step_size = _carry(self.step_sizes, covariances, self.step_size)
        at_zero = _carry(self.step_sizes, covariances, 0.0)
        bias = (at_step_size[:, _SETTLED] - at_zero[:, _UNBIASED]).mean(axis=0)
        start_up = at_step_size[:, _FRESH] - at_step_size[:, _SETTLED]
        response = _carry(self.step_sizes, self.responses @ weights, self.step_size)
        exact = self.chain.covariance
        long_run = _long_run(exact + bias, self.times, response) / self.step_size
        return BulkLaw(self.chain.d, self.step_size, exact, bias, self.times, start_up, long_run)


def measure(
    chain: ReducedChain, step_size: float, epsilon: float, n_chains: int, stream: Stream
) -> Measurement:
    """Run the ensembles until the start-up bias has faded beside ε ≥ `SMALLEST_EPSILON`."""
    coarsest = max(step_size, _COARSE_STEP)
    halvings = math.ceil(math.log2(2 * coarsest / _COARSE_STEP))
    step_sizes = coarsest / 2.0 ** np.arange(halvings, -1, -1)
    displacements = np.array([chain.displacement(each) for each in step_sizes])
    wanted = step_size * float(_carry(step_sizes, displacements / step_sizes, step_size))
    n_chains = n_chains // GROUPS * GROUPS
    levels = [_Level(chain, each, wanted, n_chains) for each in step_sizes]
    interval = _STEPS_PER_RECORD * coarsest

    def advance() -> None:
        """From one record to the next. A step's noise is the sum of two halved steps' noises."""
        shape = (_STEPS_PER_RECORD * 2**halvings, len(chain.mode), n_chains)
        noises = stream.normal(shape, np.float32, math.sqrt(2 * step_sizes[0])).astype(float)
        for level in levels:
            level.advance(noises, stream)
            noises = noises[::2] + noises[1::2]

    for _ in range(math.ceil(_SETTLING_TIME / interval)):
        advance()
    for level in levels:
        level.add_fresh_chains()
    while True:
        latest = [level.record(interval) for level in levels]
        elapsed = (len(levels[0].records) - 1) * interval
        if elapsed >= _LEAST_TIME and max(latest) < FADED * epsilon:
            break
        advance()
    means, squares, responses = (
        np.array([[record[part] for record in level.records] for level in levels])
        for part in range(3)
    )
    times = interval * np.arange(means.shape[1])
    return Measurement(chain, step_size, step_sizes, times, means, squares, responses)


class _Level:
    """The ensembles at one step size."""

    def __init__(
        self, chain: ReducedChain, step_size: float, displacement: float, n_chains: int
    ) -> None:
        self._chain, self._step_size, self._displacement = chain, step_size, displacement
        self._state = np.tile(chain.typical[:, None, None], (1, 2, n_chains))
        self._steps = 0  # that the fresh chains have taken
        self._response = np.ones(1)
        self.records: list[tuple[Array, Array, Array]] = []

    def add_fresh_chains(self) -> None:
        self._state = np.insert(self._state, _FRESH, self._chain.mode[:, None], axis=1)
        self._steps = 0

    def _offsets(self) -> Array:
        """Of the ensembles that exist so far."""
        chain, step_size = self._chain, self._step_size
        lags = [chain.lag(step_size, step) for step in (self._steps, math.inf, math.inf)]
        displacements = np.array([self._displacement, self._displacement, 0])
        offsets = displacements + lags - chain.displacement(step_size)
        return np.asarray(offsets[-self._state.shape[1] :, None])

    def advance(self, noises: Array, stream: Stream) -> None:
        """One step for each of the noises."""
        width = _BATCH // self._state[..., 0].size
        for noise in noises:
            offsets = self._offsets()
            for first in range(0, noise.shape[-1], width):
                batch = np.s_[..., first : first + width]
                self._state[batch] = self._chain.step(
                    self._state[batch], self._step_size, offsets, noise[batch], stream
                )
            self._steps += 1

    def record(self, interval: float) -> float:
        """Note the moments that hold until `interval` later. Returns the start-up bias's norm."""
        special, bulk = self._chain.observe(self._state)
        grouped = special.reshape(len(special), 3, GROUPS, -1).transpose(1, 2, 0, 3)
        products = grouped @ grouped.mT / grouped.shape[-1]
        squares = np.pad(products, [(0, 0), (0, 0), (0, 1), (0, 1)])
        squares[..., -1, -1] = bulk.reshape(3, GROUPS, -1).mean(axis=-1)
        means = np.pad(grouped.mean(axis=-1), [(0, 0), (0, 0), (0, 1)])

        settled = [_SETTLED]
        curvatures = self._chain.bulk_curvatures(self._state[:, settled], self._offsets()[settled])
        response = np.broadcast_to(self._response, curvatures.shape).mean(axis=(0, 1))
        self.records.append((means, squares, response.reshape(GROUPS, -1).mean(axis=-1)))
        steps = round(interval / self._step_size)
        self._response = self._response * (1 - self._step_size * curvatures) ** steps

        covariances = _covariances(means, squares, np.full(GROUPS, 1 / GROUPS))
        return float(operator_norm(covariances[_FRESH] - covariances[_SETTLED]))


def _covariances(means: Array, squares: Array, weights: Array) -> Array:
    """Over all groups, each with its weight."""
    return np.asarray(np.einsum("g,...gij->...ij", weights, squares) - outer(weights @ means))


def _carry(step_sizes: Array, values: Array, step_size: float) -> Array:
    """Values by step size (axis 0), at another, along the line through the two nearest.

    The line is drawn against η/(2 − η), in which a standard Gaussian's variance is exactly linear.
    """
    line = make_interp_spline(step_sizes / (2 - step_sizes), values, k=1)
    return np.asarray(line(step_size / (2 - step_size)))


def _long_run(covariance: Array, times: Array, response: Array) -> Array:
    """∫ C(t)·c(t) dt over all lags t, for the autocovariance C and its last entry c.

    By the fluctuation–dissipation theorem, c is proportional to the response that is still to
    come. The special directions count for little here, and relax as a Gaussian's would.
    """
    last_rate = math.log(response[-2] / response[-1]) / (times[-1] - times[-2])
    passed = cumulative_trapezoid(response, times, initial=0)
    bulk = covariance[-1, -1] * (1 - passed / (passed[-1] + response[-1] / last_rate))
    variances, axes = np.linalg.eigh(covariance[:-1, :-1])
    special = variances[:, None] * np.exp(-times / variances[:, None])
    integrals = 2 * simpson(np.vstack([special, bulk]) * bulk, x=times)
    return np.asarray(block_diag(axes * integrals[:-1] @ axes.T, integrals[-1]))
