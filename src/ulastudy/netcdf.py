"""Result files: flat NetCDF with its provenance, and CSV."""

from importlib.metadata import version

import pandas as pd
import xarray as xr

from ulastudy.errors import InputError
from ulastudy.storage import PathLike, replacing
from ulastudy.study.model import Study

FORMAT_VERSION = 1
_PACKAGES = "ulastudy", "numpy", "numba", "scipy", "xarray"


def write_dataset(path: PathLike, dataset: xr.Dataset, study: Study) -> None:
    """No timestamp is recorded, so a rerun gives the same bytes."""
    stamped = dataset.assign_attrs(
        format_version=FORMAT_VERSION,
        study=study.record(),
        seed=str(study.seed),
        versions=", ".join(f"{name} {version(name)}" for name in _PACKAGES),
    )
    large = (
        name for name, values in dataset.items() if values.dtype.kind == "f" and values.size > 500
    )
    encoding = {name: {"zlib": True, "complevel": 4} for name in large}
    with replacing(path) as temporary:
        stamped.to_netcdf(temporary, engine="netcdf4", encoding=encoding)


def read_dataset(path: PathLike) -> xr.Dataset:
    dataset = xr.load_dataset(path, engine="netcdf4")
    if dataset.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release; upgrade ulastudy to read it")
    return dataset


def write_csv(path: PathLike, table: pd.DataFrame) -> None:
    with replacing(path) as temporary:
        table.to_csv(temporary, index=False, float_format="%.10g")
