"""The noise kernel as machine code, compiled once per processor and then loaded without Numba.

Numba's own cache needs Numba, whose start-up takes longer than most jobs' sampling.
"""

import ctypes
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ulastudy.storage import replacing

LANES = 256
ROUND = 2 * LANES  # normals from one word of each lane

_SYMBOL = "fill_normal"
_SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, ctypes.c_int64, ctypes.c_float)


def _machine_code(dtype: str, llvm: Any, machine: Any) -> bytes:
    from ulastudy.sampling.box_muller import compiled

    function = compiled(dtype)
    module = llvm.parse_assembly(function.inspect_llvm())
    module.get_function(function.native_name).name = _SYMBOL
    return bytes(machine.emit_object(module))


@cache
def load_kernel(dtype: str) -> Callable[[int, int, int, int, int, float], None]:
    """`box_muller._fill_normal`, which takes the addresses of its arrays."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    host = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        **host, opt=3, jit=True
    )

    source = [
        Path(__file__).with_name(name).read_bytes() for name in ("kernel.py", "box_muller.py")
    ]
    key = hashlib.sha256(
        repr((dtype, host, machine.triple, llvm.llvm_version_info, source)).encode()
    )
    path = user_cache_path("ulastudy") / f"{key.hexdigest()[:32]}.o"
    if path.exists():
        code = path.read_bytes()
    else:
        code = _machine_code(dtype, llvm, machine)
        with suppress(OSError), replacing(path) as temporary:  # a read-only home only costs time
            temporary.write_bytes(code)

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    kernel: Any = _SIGNATURE(engine.get_function_address(_SYMBOL))
    kernel.engine = engine  # owns the executable memory
    return kernel  # type: ignore[no-any-return]
