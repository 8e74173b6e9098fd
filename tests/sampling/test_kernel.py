"""The noise survives a damaged cache, any settings of Numba, and the lack of a compiler."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from ulastudy.sampling import kernel
from ulastudy.sampling.noise import Stream

DRAW = """
import json, sys
from ulastudy.sampling.noise import Stream
stream = Stream("job")
draws = [stream.normal((700,), dtype).tolist() for dtype in sys.argv[1:]]
print(json.dumps(draws))
assert "numba" not in sys.modules
"""


def job(folder, *dtypes, **variables):
    """What a fresh process draws and says, with its cache in `folder`."""
    done = subprocess.run(
        [sys.executable, "-c", DRAW, *dtypes],
        cwd=folder,
        env=os.environ | {"XDG_CACHE_HOME": str(folder), "HOME": str(folder)} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def expected(*dtypes):
    stream = Stream("job")
    return [stream.normal((700,), dtype).tolist() for dtype in dtypes]


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """The list of compilations by a stand-in for the compiler, with the cache in `tmp_path`."""
    calls = []

    def compile_(dtype):
        calls.append(dtype)
        return f"machine code for {dtype} outputs".encode()

    monkeypatch.setattr(kernel, "_compile", compile_)
    monkeypatch.setattr(kernel, "user_cache_path", lambda name: tmp_path / name)
    kernel._say_once.cache_clear()
    return calls


def test_a_truncated_cache_is_rebuilt_and_numbas_settings_do_not_change_it(tmp_path):
    assert job(tmp_path, "float32") == (expected("float32"), "")
    (file,) = tmp_path.rglob("*.kernel")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])

    (tmp_path / ".numba_config.yaml").write_text("loop_vectorize: 0\n")
    settings = {"NUMBA_OPT": "0", "NUMBA_CPU_NAME": "generic", "NUMBA_DISABLE_JIT": "1"}
    assert job(tmp_path, "float32", **settings) == (expected("float32"), "")
    assert file.read_bytes() == whole


def test_every_truncation_and_every_changed_byte_is_noticed(builds, tmp_path):
    code = kernel._machine_code("float32")
    (file,) = tmp_path.rglob("*.kernel")
    whole = file.read_bytes()
    damaged = [whole[:size] for size in range(len(whole))]
    damaged += [whole[:k] + bytes([whole[k] ^ 1]) + whole[k + 1 :] for k in range(len(whole))]
    for content in damaged:
        file.write_bytes(content)
        assert kernel._machine_code("float32") == code
        assert file.read_bytes() == whole


def test_another_kernels_file_is_not_loaded(builds, tmp_path):
    codes = {dtype: kernel._machine_code(dtype) for dtype in ("float32", "float64")}
    first, second = tmp_path.rglob("*.kernel")
    first.write_bytes(second.read_bytes())
    assert {dtype: kernel._machine_code(dtype) for dtype in codes} == codes


def test_the_cache_serves_until_numbas_version_changes(builds, monkeypatch):
    kernel._machine_code("float32")
    kernel._machine_code("float32")
    assert len(builds) == 1
    installed = kernel.version
    monkeypatch.setattr(kernel, "version", lambda name: "9" if name == "numba" else installed(name))
    kernel._machine_code("float32")
    assert len(builds) == 2


@pytest.mark.parametrize("obstacle", ["a file in the folder's place", "unwritable", "no home"])
def test_an_unusable_cache_costs_only_time(obstacle, builds, tmp_path, monkeypatch, caplog):
    def no_home(name):
        raise RuntimeError("could not determine the home directory")

    if obstacle == "no home":
        monkeypatch.setattr(kernel, "user_cache_path", no_home)
    elif obstacle == "unwritable":
        (tmp_path / "ulastudy").mkdir(mode=0o500)
        if os.access(tmp_path / "ulastudy", os.W_OK):
            pytest.skip("this user may write anywhere")
    else:
        (tmp_path / "ulastudy").write_text("mine")
    for dtype in "float32", "float64":
        assert dtype.encode() in kernel._machine_code(dtype)
    assert caplog.text.count("slower") == 1


@pytest.mark.parametrize(
    ("package", "fault", "cause"),
    [
        ("numba", "raise ImportError('needs an older NumPy')", "needs an older NumPy"),
        ("numba", "import os; os._exit(139)", "status 139"),
        ("llvmlite", "raise OSError('cannot load the library')", "cannot load the library"),
    ],
)
def test_a_broken_compiler_costs_only_time(package, fault, cause, tmp_path):
    (tmp_path / f"{package}.py").write_text(fault)  # the working folder comes first in imports
    draws, said = job(tmp_path, "float32", "float64", "float32")
    np.testing.assert_allclose(draws, expected("float32", "float64", "float32"), rtol=0, atol=6e-6)
    assert said.count("slower") == 1
    assert cause in said
