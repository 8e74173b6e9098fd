"""The discretisation bias, from chains at five step sizes on the same Brownian paths."""

from contextlib import suppress

import numpy as np
from scipy.interpolate import make_interp_spline

from ulastudy.common.arrays import Array
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import Progress
from ulastudy.complexity.limit.measured.coupled import CoupledChains
from ulastudy.complexity.limit.measured.design import DISCRETISATION_RUN, GROUPS, Design
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream


def measure_discretisation(design: Design, stream: Stream, progress: Progress) -> dict[str, Array]:
    """Cov π_η by group and step size. The largest step is left out if it proves unstable."""
    with suppress(DivergenceError):
        return _stationary_covariances(design, design.step_sizes, stream, progress)
    return _stationary_covariances(design, design.step_sizes[:-1], stream, progress)


def _stationary_covariances(
    design: Design, step_sizes: list[float], stream: Stream, progress: Progress
) -> dict[str, Array]:
    d = design.dynamics.target.d
    chains = CoupledChains(design, step_sizes, design.discretisation_chains, stream, progress)
    chains.warm_up()
    sums = [Sums.zeros(GROUPS, d) for _ in step_sizes]
    for _ in range(design.steps(DISCRETISATION_RUN, step_sizes[-1])):
        chains.advance(1)
        for level, total in enumerate(sums):
            total.add(chains.whitened(level).reshape(-1, GROUPS, d))
    return {
        "stationary_step_sizes": np.array(step_sizes),
        "stationary_covariances": np.stack([total.moments()[1] for total in sums], axis=1),
    }


class Discretisation:
    """Cov π_η − Cov π, whitened, at any step size up to the largest measured.

    The bias is not linear in η, but a Gaussian's precision P(η) = (Cov π_η)⁻¹ is. So what is
    interpolated is the slope (P(η) − P(0))/η, and a parabola through the three smallest step
    sizes carries P to η = 0.

    That parabola errs by about a third of its difference from the next one. A resample moves by
    `doubt` times this, so that intervals cover it too.
    """

    def __init__(self, measurement: dict[str, Array], weights: Array, doubt: float) -> None:
        step_sizes = measurement["stationary_step_sizes"]
        covariances = np.tensordot(weights, measurement["stationary_covariances"], 1)
        precisions = np.linalg.inv(covariances)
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
