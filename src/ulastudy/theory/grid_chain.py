"""Laws of one-dimensional ULA without sampling: its transition kernel on an even grid."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import softmax

from ulastudy.common.arrays import Array

_KERNEL_REACH = 9  # standard deviations; the mass beyond is 10⁻¹⁹


@dataclass(frozen=True)
class GridLaw:
    """Masses on an even grid, each read as spread evenly over its own interval."""

    points: Array
    masses: Array

    @property
    def _edges(self) -> Array:
        spacing = self.points[1] - self.points[0]
        return np.asarray(np.append(self.points, self.points[-1] + spacing) - spacing / 2)

    @property
    def blur(self) -> float:
        """The variance that spreading each mass over its interval adds to `variance`."""
        return float(self.points[1] - self.points[0]) ** 2 / 12

    @property
    def variance(self) -> float:
        return float(self.masses @ (self.points - self.masses @ self.points) ** 2)

    def survival(self, radii: Array) -> Array:
        """P(|X| > r). Each tail is summed from its far end, so tiny values stay accurate."""
        below = np.cumulative_sum(self.masses, include_initial=True)
        above = np.cumulative_sum(self.masses[::-1], include_initial=True)[::-1]
        return np.asarray(
            np.interp(-radii, self._edges, below) + np.interp(radii, self._edges, above)
        )

    def wasserstein(self, other: "GridLaw") -> float:
        """W₂, which in one dimension is the L² distance between the quantile functions.

        Both are linear between the levels below, so two Gauss points a piece are exact.
        """
        # Without the masses so small that the slope of a quantile function would overflow.
        masses = (np.where(law.masses > 1e-100, law.masses, 0) for law in (self, other))
        passed = [np.cumulative_sum(each, include_initial=True) for each in masses]
        passed = [each / each[-1] for each in passed]
        levels = np.union1d(*passed)
        widths = np.diff(levels)
        nodes = levels[:-1] + widths * (0.5 + np.array([[-0.5], [0.5]]) / math.sqrt(3))
        apart = np.interp(nodes, passed[0], self._edges) - np.interp(nodes, passed[1], other._edges)
        return math.sqrt((apart**2).mean(axis=0) @ widths)


def gibbs_law(potential: Callable[[Array], Array], points: Array) -> GridLaw:
    """π ∝ exp(−f) on the grid."""
    return GridLaw(points, softmax(-potential(points[:, None])))


class GridChain:
    """Recursion (1) of Paper A on [−reach, reach], with optional Gaussian gradient noise.

    Nodes are at most `spacing` apart, and close enough to resolve one step's noise.
    """

    def __init__(
        self,
        gradient: Callable[[Array], Array],
        step_size: float,
        reach: float,
        spacing: float,
        gradient_variance: float = 0.0,
    ) -> None:
        self._gradient, self._step_size = gradient, step_size
        self._deviation = math.sqrt(2 * step_size + step_size**2 * gradient_variance)
        self._spacing = min(spacing, self._deviation / 2)
        self._centre = math.ceil(reach / self._spacing)
        self.points = self._spacing * np.arange(-self._centre, self._centre + 1)
        self._kernel = self._transitions(self.points)

    def _transitions(self, origins: Array) -> sparse.csr_array:
        """One row of probabilities for each origin. Steps off the grid stop at its ends."""
        means = origins - self._step_size * self._gradient(origins[:, None])[:, 0]
        width = math.ceil(_KERNEL_REACH * self._deviation / self._spacing)
        nodes = np.rint(means / self._spacing).astype(int)[:, None] + np.arange(-width, width + 1)
        distances = (nodes * self._spacing - means[:, None]) / self._deviation
        rows = np.broadcast_to(np.arange(len(origins))[:, None], nodes.shape)
        columns = np.clip(nodes + self._centre, 0, len(self.points) - 1)
        weights = softmax(-(distances**2) / 2, axis=1)
        shape = len(origins), len(self.points)
        return sparse.csr_array((weights.ravel(), (rows.ravel(), columns.ravel())), shape)

    def stationary(self) -> GridLaw:
        """π_η, the fixed point of the kernel."""
        # Fixing the central mass leaves an M-matrix system, whose tails keep relative accuracy.
        others = np.delete(np.arange(len(self.points)), self._centre)
        system = sparse.eye_array(len(others)) - self._kernel[others][:, others].T
        inflow = self._kernel[[self._centre]].toarray()[0, others]
        masses = np.insert(spsolve(system.tocsc(), inflow, "NATURAL"), self._centre, 1)
        return GridLaw(self.points, masses / masses.sum())

    def iterates(self, start: float, steps: list[int]) -> list[GridLaw]:
        """The law of X_i from X₀ = start, for each i ≥ 1 of the increasing list `steps`."""
        masses = self._transitions(np.array([start])).toarray()[0]
        forward = self._kernel.T.tocsr()
        laws = []
        for stride in np.diff(steps, prepend=1):
            for _ in range(stride):
                masses = forward @ masses
            laws.append(GridLaw(self.points, masses))
        return laws
