"""Result files: flat NetCDF with its provenance, and CSV."""

import hashlib
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from ulastudy.errors import InputError
from ulastudy.storage import PathLike, replacing
from ulastudy.study.model import Study

FORMAT_VERSION = 1
_PACKAGES = "ulastudy", "numpy", "numba", "scipy", "xarray"
_STAMPS = {"format_version", "study", "seed", "versions"}

# HDF5 may hang on a damaged file, or give wrong numbers, so ours end in a checksum that other
# readers ignore. This attribute announces it, and stands in the file as plain text.
_CHECKSUM_NOTE = "the last 32 bytes of the original file are the SHA-256 of the rest"

# HDF5, which lies under NetCDF, fails where the file system has no locks, as on many clusters.
# They protect nothing here, since a file gets its name only when it is whole.
_LOCKING = "HDF5_USE_FILE_LOCKING"
os.environ.setdefault(_LOCKING, "FALSE")


def write_dataset(path: PathLike, dataset: xr.Dataset, study: Study) -> None:
    """No timestamp is recorded, so a rerun gives the same bytes."""
    stamped = dataset.assign_attrs(
        format_version=FORMAT_VERSION,
        study=study.record(),
        seed=str(study.seed),
        versions=_versions(),
        checksum=_CHECKSUM_NOTE,
    )
    large = (
        name for name, values in dataset.items() if values.dtype.kind == "f" and values.size > 500
    )
    encoding = {name: {"zlib": True, "complevel": 4} for name in large}
    with replacing(path) as temporary:
        options: dict[str, Any] = {"path": temporary, "engine": "netcdf4", "encoding": encoding}
        try:
            stamped.to_netcdf(**options)
        except PermissionError:  # which is also how NetCDF reports a lock that failed
            if not _written_without_locks(stamped, options):
                raise
        with temporary.open("rb+") as file:
            file.write(hashlib.file_digest(file, "sha256").digest())


def _versions() -> str:
    installed = []
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # sampling also runs without Numba
            installed.append(f"{name} {version(name)}")
    return ", ".join(installed)


def _written_without_locks(dataset: xr.Dataset, options: dict[str, Any]) -> bool:
    """Write in a fresh process: HDF5 reads its setting once, maybe before this module was loaded.

    Writing to memory would need no lock either, but it loses the order of the variables.
    """
    program = (
        "import pickle, sys; data, options = pickle.load(sys.stdin.buffer); "
        "data.to_netcdf(**options)"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", program],
        input=pickle.dumps((dataset, options)),
        env=os.environ | {_LOCKING: "FALSE"},
        capture_output=True,
    )
    return done.returncode == 0


def read_dataset(path: PathLike) -> xr.Dataset:
    content = Path(path).read_bytes()
    try:
        dataset = _parse(content)
    except Exception as error:  # what is raised depends on where the damage lies
        raise InputError(
            f"{path} is damaged, or was not written by ulastudy. If it is a result, delete it and "
            "run or publish the study again; otherwise move it to another folder"
        ) from error
    if not dataset.attrs.keys() >= _STAMPS:
        raise InputError(f"{path} was not written by ulastudy; move it to another folder")
    if dataset.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release; upgrade ulastudy to read it")
    return dataset


def _parse(content: bytes) -> xr.Dataset:
    """HDF5 needs no lock to read from memory."""
    import netCDF4  # only now, after its locks were turned off

    has_checksum = _CHECKSUM_NOTE.encode() in content
    if has_checksum and content[-32:] != hashlib.sha256(content[:-32]).digest():
        raise ValueError("the checksum does not match")
    file = netCDF4.Dataset("in memory", memory=content)
    dataset = xr.load_dataset(xr.backends.NetCDF4DataStore(file))  # type: ignore[no-untyped-call]
    dataset.attrs.pop("checksum", None)  # it is true of the file, not of the dataset
    return dataset


def write_csv(path: PathLike, table: pd.DataFrame) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark, which pandas skips."""
    with replacing(path) as temporary:
        table.to_csv(temporary, index=False, float_format="%.10g", encoding="utf-8-sig")
