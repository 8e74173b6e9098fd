"""The arithmetic of the noise: SFC64 lanes that run side by side, and the Box–Muller transform.

The three formulas take single numbers in the compiled kernel, and whole arrays in
`fill_normal_with_numpy`. Library calls would stop the kernel's loops from vectorising, so the
logarithm, sine and cosine are short series.
"""

import math
from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint64 as u64

from ulastudy.common.arrays import Array

LANES = 256
ROUND = 2 * LANES  # normals from one word of each lane

_SQRT_HALF_BITS = 0x3F3504F3
_TILE = 64 * ROUND  # spreads the cost of NumPy's calls, while its temporaries stay in cache


def sfc64_step(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any, Any]:
    """The next a, b, c and counter, and the random word that the step gives."""
    word = a + b + counter
    rotated = (c << u64(24)) | (c >> u64(40))
    return b ^ (b >> u64(11)), c + (c << u64(3)), rotated + word, counter + u64(1), word


def radius(bits: Any) -> Any:
    """√(−2 log u) for u = (bits + ½)/2³², so the tails end at 6.76."""
    uniform = f32(f32(bits) * f32(2.0**-32) + f32(2.0**-33)).view(i32)
    exponent = i32(i32(uniform - i32(_SQRT_HALF_BITS)) >> i32(23))
    mantissa = i32(uniform - i32(exponent << i32(23))).view(f32)  # between √½ and √2
    s = (f32(1) - mantissa) / (f32(1) + mantissa)
    q = s * s
    series = s * (f32(4) + q * (f32(4 / 3) + q * (f32(4 / 5) + q * f32(4 / 7))))  # 4 artanh s
    return f32(np.sqrt(series - f32(exponent) * f32(2 * math.log(2))))


def direction(bits: Any) -> tuple[Any, Any]:
    """Cosine and sine of a uniform angle, doubled from its half, where the series are short."""
    x = f32(i32(bits)) * f32(math.pi * 2.0**-32)
    q = x * x
    sine = f32(1 / 120) + q * (f32(-1 / 5040) + q * (f32(1 / 362880) - q * f32(1 / 39916800)))
    sine = x * (f32(1) + q * (f32(-1 / 6) + q * sine))
    cosine = f32(-1 / 720) + q * (f32(1 / 40320) + q * (f32(-1 / 3628800) + q * f32(1 / 479001600)))
    cosine = f32(1) + q * (f32(-1 / 2) + q * (f32(1 / 24) + q * cosine))
    return cosine * cosine - sine * sine, f32(2) * sine * cosine


def fill_normal_with_numpy(lanes: Array, out: Array, scale: float) -> None:
    """The compiled kernel's numbers, up to rounding, for where it cannot be had."""
    flat = out.reshape(-1)
    a, b, c, counter = lanes[:4]
    for start in range(0, flat.size, _TILE):
        tile = flat[start : start + _TILE]
        words = np.empty((math.ceil(tile.size / ROUND), LANES), u64)
        for row in words:
            a, b, c, counter, row[:] = sfc64_step(a, b, c, counter)
        halves = words.view(np.uint32)
        length = f32(scale) * radius(halves[:, :LANES])
        cosine, sine = direction(halves[:, LANES:])
        tile[:] = np.hstack([length * cosine, length * sine]).ravel()[: tile.size]
    lanes[:4] = a, b, c, counter
