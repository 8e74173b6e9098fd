"""Random streams, each named by the values that it serves."""

import ctypes
import hashlib
import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ulastudy.common.arrays import Array, aligned_bytes
from ulastudy.common.calculus import Gradient, SplitGradient
from ulastudy.sampling.box_muller import LANES, fill_normal_with_numpy
from ulastudy.sampling.kernel import load_kernel
from ulastudy.sampling.step import ula_step

_DTYPE_NAMES = {np.dtype(name): name for name in ("float32", "float64")}

Stepper = Callable[[Array, Array], None]  # from a position, into the second array


def _address(array: Any) -> int:
    """Three times as quick as `array.ctypes.data`. It refuses an array that is not contiguous."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array))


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
        """Rows a, b, c and the counter of each SFC64 lane, then room for the kernel's own use."""
        state = aligned_bytes(7 * 8 * LANES).view(np.uint64).reshape(7, LANES)
        state[3] = 1
        state[:3] = np.random.PCG64(self._seed("lanes")).random_raw((3, LANES))
        return state

    @cached_property
    def _addresses(self) -> tuple[int, int, int]:
        """Of the state, its latest words, and a spare round."""
        return self.lanes.ctypes.data, self.lanes[4].ctypes.data, self.lanes[5:].ctypes.data

    def fill_normal(self, out: Array, scale: float = 1.0) -> Array:
        """Overwrite `out` with independent N(0, scale²) draws."""
        if not out.flags.carray:
            raise ValueError("noise needs a contiguous, writable array")
        kernel = load_kernel(_DTYPE_NAMES[out.dtype])
        if kernel is None:
            fill_normal_with_numpy(self.lanes, out, scale)
        else:
            kernel(*self._addresses, out.size, scale, 0, 0, 0, None, None, out.ctypes.data)
        return out

    def stepper(self, like: Array, gradient: Gradient, step_size: float, scale: float) -> Stepper:
        """Takes ULA steps on this stream's noise, between contiguous arrays that are `like` this.

        The kernel draws the noise, joins the gradient's parts and steps, all in one pass.
        """
        kernel, shape, dtype = load_kernel(_DTYPE_NAMES[like.dtype]), like.shape, like.dtype
        split = gradient if isinstance(gradient, SplitGradient) else SplitGradient(0, 1, gradient)
        constants = *self._addresses, like.size, scale, step_size, split.linear, split.weight

        def step(position: Array, out: Array) -> None:
            part = gradient(position) if kernel is None else split.bend(position)
            if not position.shape == part.shape == out.shape == shape:
                raise ValueError(f"a gradient has the shape {part.shape} instead of {shape}")
            if kernel is None:
                ula_step(position, part, dtype.type(step_size), self.fill_normal(out, scale))
            else:
                part = np.ascontiguousarray(part, dtype)
                kernel(*constants, _address(position), _address(part), _address(out))

        return step

    def normal(self, shape: tuple[int, ...], dtype: DTypeLike, scale: float = 1.0) -> Array:
        return self.fill_normal(np.empty(shape, dtype), scale)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh: it must never write to this stream's addresses."""
        return type(self), self._labels
