"""The array type and small array tools, among them the norm in which errors are measured."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CACHE_LINE = 64  # bytes


def operator_norm(symmetric: Array) -> Array:
    """Largest absolute eigenvalue over the last two axes."""
    eigenvalues = np.linalg.eigvalsh(symmetric)
    norm: Array = np.maximum(-eigenvalues[..., 0], eigenvalues[..., -1])
    return norm


def outer(vectors: Array) -> Array:
    """v vᵀ for each vector v along the last axis."""
    product: Array = vectors[..., :, None] * vectors[..., None, :]
    return product


def noise_floor(estimates: Array, generator: np.random.Generator) -> float:
    """A 95% bound on the operator-norm error of the mean of independent matrices (axis 0).

    Flipping the signs of the centred matrices at random imitates that error.
    """
    count = len(estimates)
    signs = generator.choice([-1.0, 1.0], (100, count))
    imitations = np.tensordot(signs, estimates - estimates.mean(axis=0), 1) / (count - 1)
    return float(np.quantile(operator_norm(imitations), 0.95))


def aligned_bytes(size: int) -> Array:
    """Uninitialised memory that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size]
