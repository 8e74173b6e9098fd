"""The top eigenvalue of a d × d Gaussian symmetric matrix with one direction louder than the rest.

Entries have variance 1/d, or 2/d on the diagonal, and the first row and column are then multiplied
by √ℓ. The ratio ℓ is that direction's *loudness*.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ulastudy.common.arrays import Array

# A quieter direction hardly counts. A louder one demands over 16 times the size that the bulk
# does, which no shorter burn-in repays.
_LOUDNESSES = np.geomspace(1 / 8, 64, 37)
_ROWS = 6  # times d^(1/3): the top eigenvector has a weight below 10⁻⁵ in later rows
_BRACKET = 32.0  # an eigenvalue lies within this factor of the formula's
_BISECTIONS = 16  # which leave a relative error of 10⁻⁴


def edge_formula(loudness: Array) -> Array:
    """The top eigenvalue as d → ∞: the semicircle's edge, or from ℓ = 2 on an outlier.

    The outlier z solves z = ℓ·g(z), for the semicircle's Stieltjes transform g.
    """
    audible = np.maximum(loudness, 2)
    return np.asarray(audible / np.sqrt(audible - 1))


@dataclass(frozen=True)
class Edges:
    """Draws of the top eigenvalue at a finite d, as multiples of `edge_formula`."""

    factors: Array  # (loudness, side, draw); side 0 is for the matrix, and 1 for its negative

    @classmethod
    def draw(cls, d: int, draws: int, generator: np.random.Generator) -> Self:
        """From the tridiagonal model, which has exactly the matrix's eigenvalues.

        Reflections that leave the first axis alone make the matrix tridiagonal, with χ variables
        of d − 1, d − 2, … degrees of freedom beside a normal diagonal.
        """
        rows = min(d, math.ceil(_ROWS * d ** (1 / 3)))
        diagonal = generator.normal(0, math.sqrt(2 / d), (rows, 1, draws)) * [[1], [-1]]
        squares = generator.chisquare(d - np.arange(1, rows)[:, None], (rows - 1, draws)) / d
        loudness = _LOUDNESSES[:, None, None]
        factors, reach = np.ones((len(loudness), 2, draws)), _BRACKET
        for _ in range(_BISECTIONS):
            reach = math.sqrt(reach)
            too_high = _bounds(factors * edge_formula(loudness), loudness, diagonal, squares)
            factors *= np.where(too_high, 1 / reach, reach)
        return cls(factors)

    def resample(self, generator: np.random.Generator) -> Self:
        draws = self.factors.shape[-1]
        return type(self)(self.factors[..., generator.integers(draws, size=draws)])

    def top(self, loudness: Array, side: int) -> Array:
        """The top eigenvalue for each of these loudnesses: (loudness, draw)."""
        place = np.interp(np.log(loudness), np.log(_LOUDNESSES), np.arange(len(_LOUDNESSES)))
        below = np.minimum(place.astype(int), len(_LOUDNESSES) - 2)
        share = (place - below)[:, None]
        factors = (1 - share) * self.factors[below, side] + share * self.factors[below + 1, side]
        return np.asarray(factors * edge_formula(loudness)[:, None])


def _bounds(level: Array, loudness: Array, diagonal: Array, squares: Array) -> Array:
    """Whether all eigenvalues are below `level`: whether level·I − matrix has positive pivots."""
    pivot = level - diagonal[-1]
    least = pivot
    for row in range(len(squares) - 1, 0, -1):
        pivot = level - diagonal[row] - squares[row] / pivot
        least = np.minimum(least, pivot)
    return np.asarray((least > 0) & (level / loudness - diagonal[0] - squares[0] / pivot > 0))
