"""Result files without locks, and files that are damaged or not ours."""

import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, call, environment
from hypothesis import given
from hypothesis import strategies as st

from ulastudy.common.errors import InputError
from ulastudy.datasets import netcdf
from ulastudy.datasets.netcdf import read_dataset, write_dataset

PUBLISHED = ROOT / "results/published"
NO_LOCKS = """
#include <errno.h>
int flock(int file, int operation) { errno = ENOLCK; return -1; }
"""


@pytest.fixture(scope="module")
def without_locks(tmp_path_factory):
    """An environment in which every lock fails, as on an NFS mount with no lock service."""
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("library") / "no_locks.so"
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(build, input=NO_LOCKS, text=True, check=True)
    variables = {"LD_PRELOAD": str(library)}
    plain = [sys.executable, "-c", "import netCDF4; netCDF4.Dataset('plain.nc', 'w')"]
    env = environment() | variables
    done = subprocess.run(plain, cwd=library.parent, env=env, capture_output=True)
    assert b"Permission denied" in done.stderr
    return variables


def test_a_study_runs_and_is_published_without_locks(without_locks, tmp_path):
    (tmp_path / "study.yaml").write_text("name: s\nburn_in: {d: 4, eta: 0.1, chains: 1024}\n")
    run = "--cores", 2, "--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml"
    call("snakemake", *run, cwd=tmp_path, variables=without_locks)
    call("ulastudy", "publish", "results/s", "copy", cwd=tmp_path, variables=without_locks)
    assert read_dataset(tmp_path / "copy/burn_in.nc").d == 4


@given(fraction=st.floats(0, 0.99))
def test_a_truncated_file_is_named_with_the_mend(tmp_path_factory, fraction):
    whole, path = (PUBLISHED / "fits.nc").read_bytes(), tmp_path_factory.mktemp("cut") / "fits.nc"
    path.write_bytes(whole[: int(fraction * len(whole))])
    with pytest.raises(InputError, match=r"fits\.nc is damaged.*delete it and run"):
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
    write_dataset(tmp_path / "a.nc", xr.Dataset(), '{"seed": 1}')
    assert read_dataset(tmp_path / "a.nc").versions == "ulastudy 1, numpy 1, scipy 1, xarray 1"


READ_AGAIN = """
import gc, sys
from ulastudy.datasets.netcdf import read_dataset
def read():
    dataset = read_dataset(sys.argv[1])
    assert dataset.large.isel(name=1, x=5) == 1
    return dataset
first, second = read(), read()
del second; gc.collect()
third = read()
del first; gc.collect()
read()
"""


def test_a_large_file_can_be_open_several_times(tmp_path):
    """In a process of its own, because the fault was a crash."""
    large = {"large": (("name", "x"), np.ones((2, 10**6), np.float32))}
    write_dataset(tmp_path / "a.nc", xr.Dataset(large, {"name": ["a", "b"]}), '{"seed": 1}')
    subprocess.run([sys.executable, "-c", READ_AGAIN, tmp_path / "a.nc"], check=True)
