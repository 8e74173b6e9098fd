"""Drawing an experiment's figures into a folder."""

import json
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ulastudy.common.storage import replacing, write_text
from ulastudy.datasets.netcdf import read_datasets, write_csv
from ulastudy.plotting.defaults import matplotlib_defaults
from ulastudy.plotting.style import Figures

if TYPE_CHECKING:
    from ulastudy.plotting.canvas import Plate


def draw_figures(
    module: str, names: Iterable[str], files: list[Path], style: Figures, folder: Path
) -> None:
    """Each figure is the function of its name in `module`. It needs only the datasets' files."""
    datasets = read_datasets(files)
    targets = json.loads(next(iter(datasets.values())).attrs["study"])["targets"]
    with matplotlib_defaults():
        import matplotlib

        from ulastudy.plotting.canvas import Canvas, theme

        matplotlib.rcParams.update(theme(style.font_size))  # type: ignore[arg-type]
        canvas = Canvas(datasets, style, targets)
        for name in names:
            _save(getattr(import_module(module), name)(canvas), folder / name)


def _save(plate: "Plate", stem: Path) -> None:
    for suffix, metadata in (".png", {}), (".pdf", {"CreationDate": None}):
        with replacing(stem.with_suffix(suffix)) as temporary:
            plate.figure.savefig(temporary, metadata=metadata)
        plate.figure.set_layout_engine("none")  # it is laid out now, which is most of the cost
    write_csv(stem.with_suffix(".csv"), plate.data)
    write_text(stem.with_suffix(".txt"), plate.caption + "\n")
