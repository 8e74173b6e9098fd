"""The noise kernel's loops, and the program that compiles them with Numba.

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


def _one_round(state: Array, halves: Array, out: Array, start: int, scale: np.float32) -> None:
    _next_words(state)
    for i in range(LANES):
        out[start + i] = scale * radius(halves[i])
    for i in range(LANES):
        length = out[start + i]
        cosine, sine = direction(halves[LANES + i])
        out[start + i], out[start + LANES + i] = length * cosine, length * sine


def _fill_normal(
    state: Array, halves: Array, spare: Array, out: Array, size: int, scale: np.float32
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


def _machine_code(dtype: str) -> bytes:
    """An object file that holds `_fill_normal` as a C function, for outputs of the named dtype."""
    for part in sfc64_step, radius, direction, _next_words, _one_round:
        register_jitable(forceinline=True, **_OPTIONS)(part)
    output = getattr(types, dtype)
    pointers = map(types.CPointer, (types.uint64, types.uint32, output, output))
    function = cfunc(types.void(*pointers, types.int64, types.float32), **_OPTIONS)(_fill_normal)
    module = llvm.parse_assembly(function.inspect_llvm())
    module.get_function(function.native_name).name = SYMBOL
    return bytes(this_machine().emit_object(module))


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(_machine_code(sys.argv[1]))
