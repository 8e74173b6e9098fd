"""Result files without locks, and files that are damaged or not ours."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError

import pytest
import xarray as xr
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from ulastudy import netcdf
from ulastudy.errors import InputError
from ulastudy.netcdf import read_dataset, write_dataset
from ulastudy.study.loading import load_study

PUBLISHED = ROOT / "results/published"
SMOKE = ROOT / "config/smoke.yaml"
NO_LOCKS = """
#include <errno.h>
int flock(int file, int operation) { errno = ENOLCK; return -1; }
"""
COPY = """
import sys
from ulastudy.netcdf import read_dataset, write_dataset
from ulastudy.study.loading import load_study
write_dataset(sys.argv[2], read_dataset(sys.argv[1]), load_study(sys.argv[3]))
"""


@pytest.fixture(scope="module")
def without_locks(tmp_path_factory):
    """An environment in which every lock fails, as on an NFS mount with no lock service."""
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("library") / "no_locks.so"
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(build, input=NO_LOCKS, text=True, check=True)
    environment = os.environ | {"LD_PRELOAD": str(library)}
    environment.pop("HDF5_USE_FILE_LOCKING", None)
    plain = [sys.executable, "-c", "import netCDF4; netCDF4.Dataset('plain.nc', 'w')"]
    done = subprocess.run(plain, cwd=library.parent, env=environment, capture_output=True)
    assert b"Permission denied" in done.stderr
    return environment


@pytest.mark.parametrize("first", ["", "import netCDF4"])
def test_files_are_the_same_without_locks(first, without_locks, written, tmp_path):
    source = PUBLISHED / "complexity.nc"
    copy = [sys.executable, "-c", first + COPY, source, tmp_path / "copy.nc", SMOKE]
    subprocess.run(copy, env=without_locks, check=True)
    assert (tmp_path / "copy.nc").read_bytes() == written.read_bytes()


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("written") / "whole.nc"
    write_dataset(path, read_dataset(PUBLISHED / "complexity.nc"), load_study(SMOKE))
    return path


def test_xarray_reads_our_files_as_we_do(written):
    for path in written, *PUBLISHED.glob("*.nc"):
        ours, plain = read_dataset(path), xr.load_dataset(path)
        plain.attrs.pop("checksum", None)
        xr.testing.assert_identical(ours, plain)
        assert list(ours.variables) == list(plain.variables)


DAMAGE = {
    "cut off": lambda rest: b"",
    "zeros to the end": lambda rest: bytes(len(rest)),
    "one block lost": lambda rest: b"\xff" * 512 + rest[512:],
    "one bit flipped": lambda rest: bytes([rest[0] ^ 1]) + rest[1:],
}


@pytest.mark.parametrize("kind", DAMAGE)
@given(fraction=st.floats(0, 1))
def test_a_damaged_file_is_named_with_the_mend(kind, written, fraction):
    whole, path = written.read_bytes(), written.with_name("errors.nc")
    start = int(fraction * (len(whole) - 1))
    path.write_bytes(whole[:start] + DAMAGE[kind](whole[start:]))
    with pytest.raises(InputError, match=r"errors\.nc is damaged.*delete it and run"):
        read_dataset(path)


@pytest.mark.parametrize("notes", [{}, {"format_version": "1.0"}, {"format_version": 1}])
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_file_of_the_users_is_named_with_the_mend(notes, kind, tmp_path):
    times = xr.Dataset({"t": ("t", [1.0], {"units": "days since the start"})}, attrs=notes)
    times.to_netcdf(tmp_path / "mine.nc", format=kind)
    with pytest.raises(InputError, match=r"mine\.nc .* move it to another folder"):
        read_dataset(tmp_path / "mine.nc")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    read_dataset(PUBLISHED / "fits.nc").assign_attrs(format_version=99).to_netcdf(tmp_path / "a.nc")
    with pytest.raises(InputError, match=r"a\.nc .* upgrade"):
        read_dataset(tmp_path / "a.nc")


def test_results_are_written_where_numba_is_not_installed(tmp_path, monkeypatch):
    def version(name):
        if name == "numba":
            raise PackageNotFoundError(name)
        return "1"

    monkeypatch.setattr(netcdf, "version", version)
    write_dataset(tmp_path / "a.nc", xr.Dataset(), load_study(SMOKE))
    assert read_dataset(tmp_path / "a.nc").versions == "ulastudy 1, numpy 1, scipy 1, xarray 1"
