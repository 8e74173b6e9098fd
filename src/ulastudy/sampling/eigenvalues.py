"""The ends of the spectrum of many symmetric matrices, of which a study has millions."""

import math

import numpy as np

from ulastudy.common.arrays import Array, aligned_bytes
from ulastudy.sampling.eigenvalue_loops import WIDTH
from ulastudy.sampling.kernel import load_kernel

_LARGEST_D = 128  # beyond, a batch leaves the cache and LAPACK is as quick
_WORTH_A_CALL = 2**16  # entries, beside which the cost of a call is small
_FEWEST = WIDTH // 8  # matrices, below which LAPACK is quicker than a batch that is nearly empty


def full_batch(d: int) -> int:
    """How many matrices are worth collecting for one call."""
    return WIDTH * max(1, _WORTH_A_CALL // (WIDTH * d * d)) if d <= _LARGEST_D else 1


def extreme_eigenvalues(symmetric: Array) -> Array:
    """The least and the greatest, as a new first axis. They err by under 10⁻⁵ of the norm."""
    d = symmetric.shape[-1]
    matrices = np.ascontiguousarray(symmetric, float).reshape(-1, d, d)
    suits = d <= _LARGEST_D and len(matrices) >= _FEWEST and np.isfinite(matrices).all()
    kernel = load_kernel("extremes") if suits else None
    if kernel is None:
        return np.moveaxis(np.linalg.eigvalsh(symmetric)[..., [0, -1]], -1, 0)
    room = [aligned_bytes(4 * WIDTH * entries) for entries in (d * d, d, d, 1)]
    room[0][...] = 0  # so that unused places hold no number that is slow to compute with
    ends = np.empty((math.ceil(len(matrices) / WIDTH), 2, WIDTH))
    addresses = [each.ctypes.data for each in room]
    source, target = matrices.ctypes.data, ends.ctypes.data
    for batch, first in enumerate(range(0, len(matrices), WIDTH)):
        count = min(WIDTH, len(matrices) - first)
        out = target + batch * ends.strides[0]
        kernel(source + first * matrices.strides[0], count, d, *addresses, out)
    by_end = ends.swapaxes(0, 1).reshape(2, -1)[:, : len(matrices)]
    return by_end.reshape(2, *symmetric.shape[:-2])


def operator_norms(symmetric: Array) -> Array:
    """As `operator_norm`, to the precision above."""
    return np.asarray(np.abs(extreme_eigenvalues(symmetric)).max(axis=0))
