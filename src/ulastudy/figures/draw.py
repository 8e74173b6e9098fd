"""Drawing an experiment's figures into a folder."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

import matplotlib
import xarray as xr

from ulastudy.figures.canvas import Canvas, Plate, theme
from ulastudy.netcdf import write_csv
from ulastudy.storage import PathLike, replacing, write_text
from ulastudy.study.model import Figures
from ulastudy.study.outputs import OUTPUTS


def draw_figures(
    experiment: str, datasets: Mapping[str, xr.Dataset], style: Figures, folder: PathLike
) -> None:
    """It needs nothing but the datasets, which record the study that made them."""
    targets = json.loads(next(iter(datasets.values())).attrs["study"])["targets"]
    canvas, module = (
        Canvas(datasets, style, targets),
        import_module(f"ulastudy.figures.{experiment}"),
    )
    with matplotlib.rc_context(theme(style.font_size)):  # type: ignore[arg-type]
        for name in OUTPUTS[experiment].figures:
            _save(getattr(module, name)(canvas), Path(folder, name))


def _save(plate: Plate, stem: Path) -> None:
    for suffix, metadata in (".png", {}), (".pdf", {"CreationDate": None}):
        with replacing(stem.with_suffix(suffix)) as temporary:
            plate.figure.savefig(temporary, metadata=metadata)
        plate.figure.set_layout_engine("none")  # it is laid out now, which is most of the cost
    write_csv(stem.with_suffix(".csv"), plate.data)
    write_text(stem.with_suffix(".txt"), plate.caption + "\n")
