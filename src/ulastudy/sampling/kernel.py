"""The kernels as machine code, compiled once per processor and then loaded without Numba.

Numba's own cache needs Numba, whose start-up takes longer than most jobs' sampling.
"""

import ctypes
import errno
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ulastudy.common.storage import replacing

Kernel = Callable[..., None]
SYMBOL = "kernel"

# The types of each kernel's arguments, where * marks a pointer. `step_loops.noise_or_step` has one
# kernel for each dtype of the chains, and `eigenvalue_loops.extremes` has one.
ARGUMENTS = {
    dtype: ["uint64*", "uint32*", f"{dtype}*", "int64", "float32", *[dtype] * 3, *[f"{dtype}*"] * 3]
    for dtype in ("float32", "float64")
} | {"extremes": ["float64*", "int64", "int64", *["float32*"] * 4, "float64*"]}

_C_TYPES: dict[str, Any] = {
    "int64": ctypes.c_int64,
    "float32": ctypes.c_float,
    "float64": ctypes.c_double,
}
_SOURCES = (
    *("box_muller.py", "step.py", "step_loops.py"),
    *("eigenvalue_loops.py", "compiler.py", "kernel.py"),
)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


@cache
def load_kernel(name: str) -> Kernel | None:
    """One of `ARGUMENTS`, or None if it cannot be had here."""
    try:
        return _executable(_machine_code(name), name)
    except Exception as error:  # a broken compiler can raise anything
        _say_once(
            f"Sampling is slower, because its loops could not be compiled ({error}). "
            "The numbers are the same up to rounding. To mend it, reinstall numba and llvmlite."
        )
        return None


@cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _processor() -> dict[str, str]:
    import llvmlite.binding as llvm

    return {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}


def this_machine() -> Any:
    """LLVM's code generator for this processor."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(**_processor(), opt=3, jit=True)


def _executable(code: bytes, name: str) -> Kernel:
    import llvmlite.binding as llvm

    llvm.check_jit_execution()  # a security policy may forbid it
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    arguments = (_C_TYPES.get(each, ctypes.c_void_p) for each in ARGUMENTS[name])
    signature = ctypes.CFUNCTYPE(None, *arguments)
    kernel: Any = signature(engine.get_function_address(SYMBOL))
    kernel.engine = engine  # owns the executable memory
    return kernel  # type: ignore[no-any-return]


def _key(name: str) -> str:
    """Names all that the machine code depends on."""
    import llvmlite.binding as llvm

    system = _processor(), llvm.get_process_triple(), llvm.llvm_version_info
    versions = version("numba"), version("llvmlite"), sys.version_info[:2]
    sources = [Path(__file__).with_name(file).read_bytes() for file in _SOURCES]
    return hashlib.sha256(repr((name, system, versions, sources)).encode()).hexdigest()[:32]


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _cache_file(key: str) -> Path:
    try:
        return user_cache_path("ulastudy") / f"{key}.kernel"
    except RuntimeError as error:
        raise OSError(errno.ENOENT, "No home folder") from error


def _machine_code(name: str) -> bytes:
    """A cache file is a checksum and then the code, which would crash the process if damaged."""
    key = _key(name)
    with suppress(OSError):
        stored = _cache_file(key).read_bytes()
        checksum, code = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
        if checksum == _checksum(key, code):
            return code
    code = _compile(name)
    try:
        with replacing(_cache_file(key)) as temporary:
            temporary.write_bytes(_checksum(key, code) + code)
    except OSError as error:
        _say_once(
            "Each job starts seconds slower, because the compiled loops cannot be stored "
            f"({error.strerror}). To mend it, set XDG_CACHE_HOME to a writable folder."
        )
    return code


def _compile(name: str) -> bytes:
    """In a fresh process and an empty folder, so that no setting of Numba changes the code.

    Numba takes its settings from NUMBA_* variables and from ./.numba_config.yaml.
    """
    environment = {key: text for key, text in os.environ.items() if not key.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "kernel.o")
        command = [sys.executable, "-m", "ulastudy.sampling.compiler", name, str(output)]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
        )
        if done.returncode != 0:
            last_line = done.stderr.strip().rpartition("\n")[2]
            raise RuntimeError(last_line or f"the compiler ended with status {done.returncode}")
        return output.read_bytes()
