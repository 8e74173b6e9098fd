"""The one compiled kernel: Gaussian noise from SFC64 lanes that run side by side.

Library calls and loads at varying offsets would stop the loops from vectorising, so the logarithm,
sine and cosine are short series, and the state is one array.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import cfunc, njit, types
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint64 as u64

from ulastudy.arrays import Array
from ulastudy.sampling.kernel import LANES, ROUND

_SQRT_HALF_BITS = 0x3F3504F3

_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}
Function = TypeVar("Function", bound=Callable[..., Any])


def _inlined(function: Function) -> Function:
    return cast(Function, njit(forceinline=True, **_OPTIONS)(function))


@_inlined
def _next_words(state: Array) -> None:
    """One SFC64 output per lane. `state` holds every lane's a, then b, c, counter and output."""
    for lane in range(LANES):
        a, b = state[lane], state[LANES + lane]
        c, counter = state[2 * LANES + lane], state[3 * LANES + lane]
        word = a + b + counter
        state[lane] = b ^ (b >> u64(11))
        state[LANES + lane] = c + (c << u64(3))
        state[2 * LANES + lane] = ((c << u64(24)) | (c >> u64(40))) + word
        state[3 * LANES + lane] = counter + u64(1)
        state[4 * LANES + lane] = word


@_inlined
def _radius(bits: np.uint32) -> f32:
    """√(−2 log u) for u = (bits + ½)/2³², so the tails end at 6.76."""
    uniform = f32(f32(bits) * f32(2.0**-32) + f32(2.0**-33)).view(i32)
    exponent = i32(i32(uniform - i32(_SQRT_HALF_BITS)) >> i32(23))
    mantissa = i32(uniform - i32(exponent << i32(23))).view(f32)  # between √½ and √2
    s = (f32(1) - mantissa) / (f32(1) + mantissa)
    q = s * s
    series = s * (f32(4) + q * (f32(4 / 3) + q * (f32(4 / 5) + q * f32(4 / 7))))  # 4 artanh s
    return f32(np.sqrt(series - f32(exponent) * f32(2 * math.log(2))))


@_inlined
def _direction(bits: np.uint32) -> tuple[f32, f32]:
    """Cosine and sine of a uniform angle, doubled from its half, where the series are short."""
    x = f32(i32(bits)) * f32(math.pi * 2.0**-32)
    q = x * x
    sine = f32(1 / 120) + q * (f32(-1 / 5040) + q * (f32(1 / 362880) - q * f32(1 / 39916800)))
    sine = x * (f32(1) + q * (f32(-1 / 6) + q * sine))
    cosine = f32(-1 / 720) + q * (f32(1 / 40320) + q * (f32(-1 / 3628800) + q * f32(1 / 479001600)))
    cosine = f32(1) + q * (f32(-1 / 2) + q * (f32(1 / 24) + q * cosine))
    return cosine * cosine - sine * sine, f32(2) * sine * cosine


@_inlined
def _one_round(state: Array, halves: Array, out: Array, start: int, scale: f32) -> None:
    _next_words(state)
    for i in range(LANES):
        out[start + i] = scale * _radius(halves[i])
    for i in range(LANES):
        radius, (cosine, sine) = out[start + i], _direction(halves[LANES + i])
        out[start + i], out[start + LANES + i] = radius * cosine, radius * sine


def _fill_normal(
    state: Array, halves: Array, spare: Array, out: Array, size: int, scale: f32
) -> None:
    """Fill `out` with N(0, scale²), discarding the rest of the last round.

    All arrays are bare pointers. `halves` is the state's latest words, seen as 32-bit numbers.
    """
    whole = size - size % ROUND
    for start in range(0, whole, ROUND):
        _one_round(state, halves, out, start, scale)
    if whole < size:
        _one_round(state, halves, spare, 0, scale)
        for i in range(size - whole):
            out[whole + i] = spare[i]


def compiled(dtype: str) -> Any:
    """The kernel as a C function for outputs of the named dtype."""
    pointers = map(types.CPointer, (types.uint64, types.uint32, *[getattr(types, dtype)] * 2))
    return cfunc(types.void(*pointers, types.int64, types.float32), **_OPTIONS)(_fill_normal)
