"""Result files: flat NetCDF with its provenance, and CSV."""

import json
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Final

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import NetCDF4DataStore

from ulastudy.common.errors import InputError
from ulastudy.common.storage import PathLike, replacing
from ulastudy.datasets.sparse import Sparse

FORMAT_VERSION = 1
_PACKAGES = "ulastudy", "numpy", "numba", "scipy", "xarray"
_STAMPS = {"format_version", "study", "seed", "versions"}
_WORTH_COMPRESSING = 500  # values; for fewer, the index of the chunks outweighs the saving
_COMPRESSION: Final = 4  # zlib's level, from 1 to 9
_CHUNK_SIDE = 128  # a chunk is stored only if it holds a value, and is then compressed whole
_MOST_LOADED = 1e6  # values of one variable; a larger one stays compressed until it is asked for


def write_dataset(path: PathLike, dataset: xr.Dataset, record: str) -> None:
    """`record` is the study, as JSON. No timestamp is added, so a rerun gives the same bytes."""
    with replacing(path) as temporary:
        _write(temporary, dataset, record)


def write_sparse(path: PathLike, sparse: Sparse, record: str) -> None:
    """The file reads like any other, but is written one plane at a time."""
    with replacing(path) as temporary:
        _write(temporary, sparse.frame.drop_vars(sparse.tiles), record)
        for name in sparse.tiles:
            whole = sparse.frame[name]
            sides = [max(1, min(_CHUNK_SIDE, size)) for size in whole.shape[-2:]]
            with netCDF4.Dataset(temporary, "a") as file:  # closing it frees its cache of chunks
                variable = file.createVariable(
                    name,
                    whole.dtype,
                    list(map(str, whole.dims)),
                    compression="zlib",
                    complevel=_COMPRESSION,
                    chunksizes=[1] * (whole.ndim - 2) + sides,
                    fill_value=np.nan,
                )
                variable.setncatts(whole.attrs)
                for place, values in sparse.rectangles(name):
                    variable[place] = values


def _write(path: Path, dataset: xr.Dataset, record: str) -> None:
    stamped = dataset.assign_attrs(
        format_version=FORMAT_VERSION,
        study=record,
        seed=str(json.loads(record)["seed"]),
        versions=_versions(),
    )
    encoding = {
        name: {"zlib": True, "complevel": _COMPRESSION}
        for name, values in dataset.items()
        if _is_worth_compressing(values)
    }
    stamped.to_netcdf(path, engine="netcdf4", encoding=encoding)


def _is_worth_compressing(values: xr.DataArray) -> bool:
    """Every replicate's errors are noise, which takes seconds to shrink by a fifth."""
    many = values.dtype.kind == "f" and values.size > _WORTH_COMPRESSING
    return many and "replicate" not in values.dims


def _versions() -> str:
    installed = []
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # sampling also runs without Numba
            installed.append(f"{name} {version(name)}")
    return ", ".join(installed)


def read_dataset(path: PathLike) -> xr.Dataset:
    """Take a part of a large variable before its values: the whole may not fit in memory."""
    try:
        # From a copy in memory, since netCDF4 can crash when it has one file open several times.
        file = netCDF4.Dataset("in memory", memory=Path(path).read_bytes())
        dataset = xr.open_dataset(NetCDF4DataStore(file), cache=False)
        for variable in dataset.variables.values():
            if variable.size <= _MOST_LOADED:
                variable.load()
    except FileNotFoundError:
        raise InputError(f"{path} is missing; run or publish the study again") from None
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


def read_datasets(paths: Iterable[Path]) -> dict[str, xr.Dataset]:
    return {path.stem: read_dataset(path) for path in paths}


def write_csv(path: PathLike, table: pd.DataFrame) -> None:
    write_csv_in_parts(path, [table])


def write_csv_in_parts(path: PathLike, parts: Iterable[pd.DataFrame]) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark, which pandas skips."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        for k, part in enumerate(parts):
            part.to_csv(file, header=k == 0, index=False, float_format="%.10g")
