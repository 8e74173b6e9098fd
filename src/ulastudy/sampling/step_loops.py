"""The compiled loops that draw noise and take steps.

Loads at varying offsets would stop the loops from vectorising, so the state is one array.
"""

from typing import Any

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.sampling.box_muller import LANES, ROUND, direction, radius, sfc64_step
from ulastudy.sampling.step import ula_step


def next_words(state: Array) -> None:
    """One SFC64 output per lane. `state` holds every lane's a, then b, c, counter and output."""
    for lane in range(LANES):
        a, b, c, counter, word = sfc64_step(
            state[lane], state[LANES + lane], state[2 * LANES + lane], state[3 * LANES + lane]
        )
        state[lane] = a
        state[LANES + lane] = b
        state[2 * LANES + lane] = c
        state[3 * LANES + lane] = counter
        state[4 * LANES + lane] = word


def one_round(state: Array, halves: Array, out: Array, scale: np.float32) -> None:
    next_words(state)
    for i in range(LANES):
        out[i] = scale * radius(halves[i])
    for i in range(LANES):
        length = out[i]
        cosine, sine = direction(halves[LANES + i])
        out[i], out[LANES + i] = length * cosine, length * sine


def noise_or_step(
    state: Array,
    halves: Array,
    spare: Array,
    size: int,
    scale: np.float32,
    step_size: Any,
    linear: Any,
    weight: Any,
    position: Array,
    bend: Array,
    out: Array,
) -> None:
    """Fill `out` with N(0, scale²), or with a ULA step on that noise if `step_size` is not 0.

    All arrays are bare pointers. `halves` is the state's latest words, seen as 32-bit numbers. The
    rest of the last round is discarded. The gradient comes in the parts of a `SplitGradient`.
    """
    for start in range(0, size, ROUND):
        one_round(state, halves, spare, scale)
        count = min(ROUND, size - start)
        if step_size:
            for i in range(count):
                slope = linear * position[start + i] + weight * bend[start + i]
                out[start + i] = ula_step(position[start + i], slope, step_size, spare[i])
        else:
            for i in range(count):
                out[start + i] = spare[i]
