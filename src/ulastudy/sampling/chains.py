"""A batch of chains that advance together, in tiles that stay in cache."""

import math
from collections.abc import Iterable

import numpy as np

from ulastudy.common.arrays import CACHE_LINE, Array, aligned_bytes
from ulastudy.common.errors import DivergenceError
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.step import ula_step

TILE = 2**15  # numbers handled at once: enough to hide Python, few enough to stay in cache


def _rows_for(position: Array, count: int) -> Array:
    """Room for `count` positions, each on an odd number of whole cache lines.

    Rows a power of two apart evict each other, which doubles the time of a product along a path.
    """
    lines = math.ceil(position.nbytes / CACHE_LINE) | 1  # the next odd number, if it is even
    return aligned_bytes(count * lines * CACHE_LINE).view(position.dtype).reshape(count, -1)


class Chains:
    """Chains at `position`, of shape (chain, d). `mirrored` ones negate the stream's noise."""

    def __init__(
        self, dynamics: Dynamics, position: Array, stream: Stream, mirrored: bool = False
    ) -> None:
        self.position = position
        self._stream = stream
        self._gradient = dynamics.gradient(stream)
        self._step_size = np.array(dynamics.step_size, position.dtype)
        self._noise_scale = math.sqrt(2 * dynamics.step_size) * (-1 if mirrored else 1)
        self._tile_steps = max(1, TILE // position.size)
        self._rows = _rows_for(position, 2 * self._tile_steps)

    def _as_path(self, rows: Array) -> Array:
        return rows[:, : self.position.size].reshape(len(rows), *self.position.shape)

    def _walk(self, tiles: Iterable[Array]) -> None:
        """Take a step for each row of each tile. A row first holds the noise, then the iterate."""
        position, gradient, step_size = self.position, self._gradient, self._step_size
        with np.errstate(over="ignore", invalid="ignore"):
            for tile in tiles:
                for noise in self._as_path(self._stream.fill_normal(tile, self._noise_scale)):
                    position = ula_step(position, gradient, step_size, noise)
        if not np.isfinite(position).all():
            raise DivergenceError(f"a chain diverged at step size {float(step_size):g}")
        self.position = position.copy()

    def record(self, steps: int) -> Array:
        """Take `steps` steps and return the iterates, which the next call overwrites."""
        if len(self._rows) < steps:
            self._rows = _rows_for(self.position, steps)
        rows = self._rows[:steps]
        size = self._tile_steps
        self._walk(rows[start : start + size] for start in range(0, steps, size))
        return self._as_path(rows)

    def advance(self, steps: int) -> Array:
        """Take `steps` steps and return the last iterate."""
        size = self._tile_steps
        halves = self._rows[:size], self._rows[size : 2 * size]
        self._walk(halves[start // size % 2][: steps - start] for start in range(0, steps, size))
        return self.position
