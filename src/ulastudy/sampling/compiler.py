"""The program that compiles a kernel.

`kernel.py` runs it as `python -m ulastudy.sampling.compiler NAME OBJECT_FILE`.
"""

import inspect
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from numba import cfunc, types
from numba.extending import register_jitable

from ulastudy.sampling import eigenvalue_loops, step_loops
from ulastudy.sampling.kernel import ARGUMENTS, SYMBOL, this_machine

_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}


def _numba_type(name: str) -> Any:
    number = getattr(types, name.removesuffix("*"))
    return types.CPointer(number) if name.endswith("*") else number


def _machine_code(name: str) -> bytes:
    """An object file that holds the named kernel as a C function."""
    for module in eigenvalue_loops, step_loops:
        for _, part in inspect.getmembers(module, inspect.isfunction):
            register_jitable(forceinline=True, **_OPTIONS)(part)
    loops = eigenvalue_loops.extremes if name == "extremes" else step_loops.noise_or_step
    function = cfunc(types.void(*map(_numba_type, ARGUMENTS[name])), **_OPTIONS)(loops)
    compiled = llvm.parse_assembly(function.inspect_llvm())
    compiled.get_function(function.native_name).name = SYMBOL
    return bytes(this_machine().emit_object(compiled))


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(_machine_code(sys.argv[1]))
