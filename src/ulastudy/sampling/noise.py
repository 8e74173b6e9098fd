"""Random streams, each named by the values that it serves."""

import hashlib
import json
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ulastudy.arrays import Array


class Stream:
    """Randomness that depends on its labels alone, such as (seed, target, d, η, estimator)."""

    def __init__(self, *labels: str | float | None) -> None:
        self._labels = labels

    def child(self, *labels: str | float | None) -> "Stream":
        """An independent stream."""
        return Stream(*self._labels, *labels)

    def _seed(self, purpose: str) -> int:
        return int.from_bytes(hashlib.sha256(json.dumps([self._labels, purpose]).encode()).digest())

    @cached_property
    def generator(self) -> np.random.Generator:
        """For every draw but the bulk Gaussian noise."""
        return np.random.Generator(np.random.SFC64(self._seed("generator")))

    @cached_property
    def lanes(self) -> Array:
        """The SFC64 state of each lane: three uniform words and a counter."""
        from ulastudy.sampling.box_muller import LANES

        words = np.random.PCG64(self._seed("lanes")).random_raw(3 * LANES)
        return np.concatenate([words, np.ones(LANES, np.uint64)])

    @cached_property
    def _kernel(self) -> Callable[[Array, Array, np.float32], None]:
        # Numba takes half a second to load, which jobs that draw no such noise need not pay.
        from ulastudy.sampling.box_muller import fill_normal

        return fill_normal

    def fill_normal(self, out: Array, scale: float = 1.0) -> Array:
        """Overwrite the contiguous array `out` with independent N(0, scale²) draws."""
        self._kernel(self.lanes, out.reshape(-1, copy=False), np.float32(scale))
        return out

    def normal(self, shape: tuple[int, ...], dtype: DTypeLike, scale: float = 1.0) -> Array:
        return self.fill_normal(np.empty(shape, dtype), scale)
