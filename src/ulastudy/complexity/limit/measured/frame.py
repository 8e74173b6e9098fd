"""The coordinates in which measurements are kept, and the packing of symmetric matrices."""

import math
from typing import NamedTuple, Self

import numpy as np

from ulastudy.common.arrays import Array


class Frame(NamedTuple):
    """The principal axes of Cov π, widest first.

    Measurements are *whitened*: taken along these axes, in units of their standard deviations. So
    float32 holds them well, whatever the target's scale and condition number.
    """

    axes: Array  # by column
    variances: Array

    @classmethod
    def of(cls, covariance: Array) -> Self:
        variances, axes = np.linalg.eigh(covariance)
        return cls(axes[:, ::-1], variances[::-1])

    def whiten(self, points: Array) -> Array:
        """From the target's working frame, in the points' own dtype."""
        whitened: Array = points @ (self.axes / np.sqrt(self.variances)).astype(points.dtype)
        return whitened


def pack(symmetric: Array) -> Array:
    """The lower triangles, row by row, so that the entries of the widest axes come first."""
    rows, columns = np.tril_indices(symmetric.shape[-1])
    return symmetric[..., rows, columns]


def unpack(packed: Array) -> Array:
    """The inverse of `pack`."""
    d = math.isqrt(2 * packed.shape[-1])
    rows, columns = np.tril_indices(d)
    places = np.empty((d, d), int)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return packed.take(places, axis=-1)
