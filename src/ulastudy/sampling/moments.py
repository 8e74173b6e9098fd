"""Running sums, from which sample means and covariances follow without storing a path."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array, outer
from ulastudy.common.errors import DivergenceError

_NARROWEST_PRODUCT = 16  # BLAS wastes most of its time on fewer columns


def block_draws(d: int) -> int:
    """Draws to multiply at once in the chains' own dtype: enough to outweigh a d × d sum."""
    return min(2048, max(256, 6 * d))


def _products(draws: Array, together: int) -> Array:
    """Σxxᵀ for each replicate, from one product for each group of replicates."""
    count, replicates, d = draws.shape
    columns = draws.reshape(count, -1, together * d).swapaxes(0, 1)
    products = (columns.mT @ columns).reshape(-1, together, d, together, d)
    return np.asarray(np.einsum("gaiaj->gaij", products).reshape(replicates, d, d))


class Estimate(NamedTuple):
    """Every replicate's sample moments at one grid point."""

    burn_in_index: int
    size_index: int
    mean: Array  # (replicate, d)
    covariance: Array  # (replicate, d, d)


@dataclass
class Sums:
    """Σx and Σxxᵀ for each replicate, in float64 and about the mode."""

    count: int
    first: Array
    second: Array

    @classmethod
    def zeros(cls, replicates: int, d: int) -> "Sums":
        return cls(0, np.zeros((replicates, d)), np.zeros((replicates, d, d)))

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.count + other.count, self.first + other.first, self.second + other.second)

    def add(self, draws: Array) -> None:
        """Include draws of shape (draw, replicate, d)."""
        count, replicates, d = draws.shape
        # In low dimension, multiply several replicates as one and keep the diagonal blocks.
        together = max(1, _NARROWEST_PRODUCT // d)
        grouped = replicates - replicates % together
        with np.errstate(over="ignore", invalid="ignore"):
            if grouped:
                self.second[:grouped] += _products(draws[:, :grouped], together)
            if grouped < replicates:
                self.second[grouped:] += _products(draws[:, grouped:], replicates - grouped)
            self.first += (np.ones(count, draws.dtype) @ draws.reshape(count, -1)).reshape(-1, d)
        self.count += count

    def moments(self) -> tuple[Array, Array]:
        """The sample mean and covariance of Paper A's (2), with divisor `count`."""
        if not np.isfinite(self.second).all():
            raise DivergenceError("a chain grew too large for its moments to be summed")
        mean = self.first / self.count
        return mean, self.second / self.count - outer(mean)
