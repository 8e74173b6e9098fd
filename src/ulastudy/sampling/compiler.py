"""The kernel's loops, which draw noise and take steps, and the program that compiles them.

`kernel.py` runs it as `python -m ulastudy.sampling.compiler DTYPE OBJECT_FILE`.
Loads at varying offsets would stop the loops from vectorising, so the state is one array.
"""

import sys
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numba import cfunc, types
from numba.extending import register_jitable

from ulastudy.common.arrays import Array
from ulastudy.sampling.box_muller import LANES, ROUND, direction, radius, sfc64_step
from ulastudy.sampling.kernel import SYMBOL, this_machine
from ulastudy.sampling.step import ula_step

_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}


def _next_words(state: Array) -> None:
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


def _one_round(state: Array, halves: Array, out: Array, scale: np.float32) -> None:
    _next_words(state)
    for i in range(LANES):
        out[i] = scale * radius(halves[i])
    for i in range(LANES):
        length = out[i]
        cosine, sine = direction(halves[LANES + i])
        out[i], out[LANES + i] = length * cosine, length * sine


def _kernel(
    state: Array,
    halves: Array,
    spare: Array,
    size: int,
    scale: np.float32,
    step_size: Any,
    position: Array,
    slope: Array,
    out: Array,
) -> None:
    """Fill `out` with N(0, scale²), or with a ULA step on that noise if `step_size` is not 0.

    All arrays are bare pointers. `halves` is the state's latest words, seen as 32-bit numbers. The
    rest of the last round is discarded.
    """
    for start in range(0, size, ROUND):
        _one_round(state, halves, spare, scale)
        count = min(ROUND, size - start)
        if step_size:
            for i in range(count):
                out[start + i] = ula_step(
                    position[start + i], slope[start + i], step_size, spare[i]
                )
        else:
            for i in range(count):
                out[start + i] = spare[i]


def _machine_code(dtype: str) -> bytes:
    """An object file that holds `_kernel` as a C function, for outputs of the named dtype."""
    for part in sfc64_step, radius, direction, ula_step, _next_words, _one_round:
        register_jitable(forceinline=True, **_OPTIONS)(part)
    number = getattr(types, dtype)
    array, state, halves = map(types.CPointer, (number, types.uint64, types.uint32))
    signature = types.void(state, halves, array, types.int64, types.float32, number, *[array] * 3)
    function = cfunc(signature, **_OPTIONS)(_kernel)
    module = llvm.parse_assembly(function.inspect_llvm())
    module.get_function(function.native_name).name = SYMBOL
    return bytes(this_machine().emit_object(module))


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(_machine_code(sys.argv[1]))
