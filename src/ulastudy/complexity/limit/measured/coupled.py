"""Chains at several step sizes that follow the same Brownian paths."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import Progress
from ulastudy.complexity.limit.measured.frame import Frame
from ulastudy.complexity.limit.measured.sizing import WARM_UP, Sizing
from ulastudy.sampling.chains import TILE
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.step import ula_step


class CoupledChains:
    """`width` chains at each of `step_sizes`, which double, from the same draws of N(x*, Cov π).

    `positions` has one array of shape (copy, chain, d) for each step size. There is one copy at
    first. Every copy meets the same noise, times its sign.
    """

    def __init__(
        self,
        sizing: Sizing,
        step_sizes: Sequence[float],
        width: int,
        stream: Stream,
        progress: Progress,
    ) -> None:
        self.step_sizes, self.frame = step_sizes, Frame.of(sizing.reference.covariance)
        self._design, self._stream, self._progress = sizing, stream, progress
        dtype = replace(sizing.dynamics, step_size=step_sizes[0]).dtype
        normals = stream.generator.standard_normal((1, width, sizing.dynamics.target.d))
        start = (normals * np.sqrt(self.frame.variances)) @ self.frame.axes.T
        self.positions: list[Array] = [start.astype(dtype) for _ in step_sizes]
        self._signs = np.ones((1, 1, 1), dtype)
        self.gradients = 0  # taken so far

    def warm_up(self) -> None:
        """Run until the chains are stationary."""
        self.advance(self._design.steps(WARM_UP, self.step_sizes[-1]))

    def add_copy(self, positions: Sequence[Array], sign: int) -> None:
        """One more copy, from positions of shape (chain, d) for each step size."""
        self._signs = np.append(self._signs, [[[sign]]], axis=0).astype(self._signs.dtype)
        self.positions = [
            np.concatenate([old, new[None]], dtype=old.dtype)
            for old, new in zip(self.positions, positions, strict=True)
        ]

    def drop_copies(self) -> None:
        """Keep only the first copy."""
        self._signs = self._signs[:1]
        self.positions = [position[:1] for position in self.positions]

    def advance(self, steps: int) -> None:
        """Take `steps` of the largest steps. A chain that diverges is left as it is."""
        levels = len(self.step_sizes)
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(steps):
                self._step(levels - 1)
        copies, width, _ = self.positions[0].shape
        gradients = steps * copies * width * (2**levels - 1)
        self.gradients += gradients
        self._progress(gradients)

    def _step(self, level: int) -> Array:
        """Take one step at this level, on the noise of two at the level below. Return the noise."""
        position, step_size = self.positions[level], self.step_sizes[level]
        if level == 0:
            noise = self._stream.normal(
                position.shape[1:], position.dtype, math.sqrt(2 * step_size)
            )
        else:
            noise = self._step(level - 1) + self._step(level - 1)
        moved, d = self._signs * noise, position.shape[-1]
        rows, moved_rows = position.reshape(-1, d), moved.reshape(-1, d)
        gradient, size = self._design.dynamics.target.gradient, np.array(step_size, position.dtype)
        # In tiles, because a user's gradient may hold a large array for each point.
        for start in range(0, len(rows), TILE // d):
            tile = slice(start, start + TILE // d)
            ula_step(rows[tile], gradient(rows[tile]), size, moved_rows[tile])
        self.positions[level] = moved
        return noise

    def whitened(self, level: int) -> Array:
        """The positions at one step size, whitened."""
        if not np.isfinite(self.positions[level]).all():
            raise DivergenceError(f"a chain diverged at step size {self.step_sizes[level]:g}")
        return self.frame.whiten(self.positions[level])

    def distance(self, first: int, second: int) -> float:
        """How far apart two copies are where they differ most, in units of √‖Cov π‖."""
        copies = self.whitened(0)
        apart = (copies[first] - copies[second].astype(float)) * np.sqrt(self.frame.variances)
        return float(np.linalg.norm(apart, 2)) / math.sqrt(len(apart) * self.frame.variances[0])


def at_step_size(step_size: float, step_pair: Array, fine: Array, coarse: Array) -> Array:
    """The line through what was measured at two step sizes."""
    share = (step_size - step_pair[0]) / (step_pair[1] - step_pair[0])
    return np.asarray(fine + share * (coarse - fine))
