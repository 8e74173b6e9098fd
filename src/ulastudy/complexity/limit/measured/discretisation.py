"""The discretisation bias, from chains at several step sizes on the same Brownian paths."""

import numpy as np
from scipy.interpolate import make_interp_spline

from ulastudy.common.arrays import Array, outer
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import Progress
from ulastudy.complexity.limit.measured.coupled import CoupledChains
from ulastudy.complexity.limit.measured.sizing import DISCRETISATION_RUN, GROUPS, Sizing
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream


def measure_discretisation(sizing: Sizing, stream: Stream, progress: Progress) -> dict[str, Array]:
    """Cov π_η by group and step size. The largest is left out if it is unstable and can be."""
    try:
        return _stationary_covariances(sizing, sizing.step_sizes, stream, progress)
    except DivergenceError:
        if sizing.step_sizes[-1] in sizing.step_pair:
            raise
        return _stationary_covariances(sizing, sizing.step_sizes[:-1], stream, progress)


def _stationary_covariances(
    sizing: Sizing, step_sizes: list[float], stream: Stream, progress: Progress
) -> dict[str, Array]:
    d = sizing.dynamics.target.d
    chains = CoupledChains(sizing, step_sizes, sizing.discretisation_chains, stream, progress)
    chains.warm_up()
    sums = [Sums.zeros(GROUPS, d) for _ in step_sizes]
    for _ in range(sizing.steps(DISCRETISATION_RUN, step_sizes[-1])):
        chains.advance(1)
        for level, total in enumerate(sums):
            total.add(chains.whitened(level).reshape(-1, GROUPS, d))
    return {
        "stationary_step_sizes": np.array(step_sizes),
        "stationary_covariances": np.stack([total.moments()[1] for total in sums], axis=1),
    }


def _precisions(measurement: dict[str, Array], weights: Array) -> Array:
    """(Cov π_η)⁻¹, whitened, at each step size."""
    return np.linalg.inv(np.tensordot(weights, measurement["stationary_covariances"], 1))


def _off_parabola(step_sizes: Array, precisions: Array) -> Array:
    """How far each precision lies from one parabola in η that is fitted to them all.

    The slopes between neighbours are about equally noisy, so a line is fitted to those.
    """
    widths, middles = np.diff(step_sizes), (step_sizes[1:] + step_sizes[:-1]) / 2
    slopes = np.diff(precisions, axis=0) / widths[:, None, None]
    line = np.vander(middles / middles[-1], 2)
    off_line = slopes - np.tensordot(line @ np.linalg.pinv(line), slopes, 1)
    return np.cumulative_sum(widths[:, None, None] * off_line, axis=0, include_initial=True)


def noise_share(measurement: dict[str, Array]) -> float:
    """The share of the precisions' departure from a parabola that is noise, by the jackknife."""
    step_sizes, units = measurement["stationary_step_sizes"], outer(measurement["variances"])
    units = np.sqrt(units / units.max()) / step_sizes[:, None, None] * step_sizes[0]
    departures = np.array(
        [
            units * _off_parabola(step_sizes, _precisions(measurement, all_but_one))
            for all_but_one in (1 - np.eye(GROUPS)) / (GROUPS - 1)
        ]
    )
    noise = (GROUPS - 1) * departures.var(axis=0).sum()
    return float(min(1, noise / np.sum(departures.mean(axis=0) ** 2)))


class Discretisation:
    """Cov π_η − Cov π, whitened, at any step size up to the largest measured.

    The bias is not linear in η, but a Gaussian's precision P(η) = (Cov π_η)⁻¹ is. So what is
    interpolated is the slope (P(η) − P(0))/η, and a parabola through the three smallest step
    sizes carries P to η = 0.

    That parabola errs by about a third of its difference from the next one. A resample moves by
    `doubt` times this, so that intervals cover it too.

    Carrying P to η = 0 multiplies its noise. So the share `smoothing` of its departure from a
    single parabola is removed first, which should be `noise_share`.
    """

    def __init__(
        self, measurement: dict[str, Array], weights: Array, smoothing: float, doubt: float
    ) -> None:
        step_sizes = measurement["stationary_step_sizes"]
        precisions = _precisions(measurement, weights)
        precisions -= smoothing * _off_parabola(step_sizes, precisions)
        first, second = (
            make_interp_spline(step_sizes[three], precisions[three], k=2)
            for three in (slice(0, 3), slice(1, 4))
        )
        self._precision, initial_slope = (
            first(0, nu=order) + doubt * (first(0, nu=order) - second(0, nu=order)) / 3
            for order in (0, 1)
        )
        slopes = (precisions - self._precision) / step_sizes[:, None, None]
        self._slope = make_interp_spline([0, *step_sizes], [initial_slope, *slopes], k=1)

    def bias(self, step_size: float) -> Array:
        """P(η)⁻¹ − P(0)⁻¹, as a product that loses no digits at a tiny η."""
        change = step_size * self._slope(step_size)
        bias = -np.linalg.inv(self._precision + change) @ change @ np.linalg.inv(self._precision)
        return np.asarray((bias + bias.T) / 2)
