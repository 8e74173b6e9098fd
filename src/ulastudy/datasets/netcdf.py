"""Result files: flat NetCDF with its provenance, and CSV."""

import json
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pandas as pd
import xarray as xr

from ulastudy.common.errors import InputError
from ulastudy.common.storage import PathLike, replacing

FORMAT_VERSION = 1
_PACKAGES = "ulastudy", "numpy", "numba", "scipy", "xarray"
_STAMPS = {"format_version", "study", "seed", "versions"}
_WORTH_COMPRESSING = 500  # values; for fewer, the index of the chunks outweighs the saving


def write_dataset(path: PathLike, dataset: xr.Dataset, record: str) -> None:
    """`record` is the study, as JSON. No timestamp is added, so a rerun gives the same bytes."""
    stamped = dataset.assign_attrs(
        format_version=FORMAT_VERSION,
        study=record,
        seed=str(json.loads(record)["seed"]),
        versions=_versions(),
    )
    encoding = {
        name: {"zlib": True, "complevel": 4}
        for name, values in dataset.items()
        if values.dtype.kind == "f" and values.size > _WORTH_COMPRESSING
    }
    with replacing(path) as temporary:
        stamped.to_netcdf(temporary, engine="netcdf4", encoding=encoding)


def _versions() -> str:
    installed = []
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # sampling also runs without Numba
            installed.append(f"{name} {version(name)}")
    return ", ".join(installed)


def read_dataset(path: PathLike) -> xr.Dataset:
    try:
        dataset = xr.load_dataset(path, engine="netcdf4")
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
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark, which pandas skips."""
    with replacing(path) as temporary:
        table.to_csv(temporary, index=False, float_format="%.10g", encoding="utf-8-sig")
