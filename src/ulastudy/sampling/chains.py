"""A batch of chains that advance together."""

import math
from collections.abc import Iterable, Iterator
from itertools import cycle, islice

import numpy as np

from ulastudy.common.arrays import Array, aligned_bytes
from ulastudy.common.errors import DivergenceError
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream

TILE = 2**15  # numbers handled at once: enough to hide Python, few enough to stay in cache


def empty_path(steps: int, position: Array) -> Array:
    """Room for so many positions."""
    return aligned_bytes(steps * position.nbytes).view(position.dtype).reshape(-1, *position.shape)


class Chains:
    """Chains at `position`, of shape (chain, d). `mirrored` ones negate the stream's noise."""

    def __init__(
        self, dynamics: Dynamics, position: Array, stream: Stream, mirrored: bool = False
    ) -> None:
        self.position, self._dynamics = np.array(position, order="C"), dynamics
        self._noise_scale = math.sqrt(2 * dynamics.step_size) * (-1 if mirrored else 1)
        self.draw_from(stream)

    def draw_from(self, stream: Stream) -> None:
        """All randomness of the following steps comes from this stream."""
        gradient, step_size = self._dynamics.gradient(stream), self._dynamics.step_size
        self._step = stream.stepper(self.position, gradient, step_size, self._noise_scale)

    def fill(self, path: Iterable[Array]) -> None:
        """Take a step for each array of `path`, and write the new position there."""
        self.position = self._walk(path).copy()

    def advance(self, steps: int) -> Array:
        """Take `steps` steps and return the last iterate."""
        return next(self.iterates([steps]))

    def iterates(self, strides: Iterable[int]) -> Iterator[Array]:
        """The position after each of these numbers of steps. The next steps overwrite it."""
        places = cycle(empty_path(2, self.position))
        for stride in strides:
            self.position = self._walk(islice(places, stride))
            yield self.position

    def _walk(self, path: Iterable[Array]) -> Array:
        position, step = self.position, self._step
        with np.errstate(over="ignore", invalid="ignore"):
            for following in path:
                step(position, following)
                position = following
        if not np.isfinite(position).all():
            raise DivergenceError(f"a chain diverged at step size {self._dynamics.step_size:g}")
        return position
