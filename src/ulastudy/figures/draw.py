"""Drawing an experiment's figures into a folder."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import xarray as xr

from ulastudy.figures.defaults import matplotlib_defaults
from ulastudy.netcdf import write_csv
from ulastudy.storage import PathLike, replacing, write_text
from ulastudy.study.model import Figures
from ulastudy.study.outputs import OUTPUTS

if TYPE_CHECKING:
    from ulastudy.figures.canvas import Plate


def draw_figures(
    experiment: str, datasets: Mapping[str, xr.Dataset], style: Figures, folder: PathLike
) -> None:
    """It needs nothing but the datasets, which record the study that made them."""
    targets = json.loads(next(iter(datasets.values())).attrs["study"])["targets"]
    with matplotlib_defaults():
        import matplotlib

        from ulastudy.figures.canvas import Canvas, theme

        matplotlib.rcParams.update(theme(style.font_size))  # type: ignore[arg-type]
        canvas = Canvas(datasets, style, targets)
        module = import_module(f"ulastudy.figures.{experiment}")
        for name in OUTPUTS[experiment].figures:
            _save(getattr(module, name)(canvas), Path(folder, name))


def _save(plate: "Plate", stem: Path) -> None:
    for suffix, metadata in (".png", {}), (".pdf", {"CreationDate": None}):
        with replacing(stem.with_suffix(suffix)) as temporary:
            plate.figure.savefig(temporary, metadata=metadata)
        plate.figure.set_layout_engine("none")  # it is laid out now, which is most of the cost
    write_csv(stem.with_suffix(".csv"), plate.data)
    write_text(stem.with_suffix(".txt"), plate.caption + "\n")
