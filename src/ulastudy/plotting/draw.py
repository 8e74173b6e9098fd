"""Drawing an experiment's figures into a folder."""

import io
import json
import os
from collections.abc import Iterable
from contextlib import chdir
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from PIL import Image

from ulastudy.common.storage import replacing, write_text
from ulastudy.datasets.netcdf import read_datasets, write_csv
from ulastudy.plotting.style import Figures

if TYPE_CHECKING:
    from ulastudy.plotting.canvas import Plate


def draw_figures(
    module: str, names: Iterable[str], files: list[Path], style: Figures, folder: Path
) -> None:
    """Each figure is the function of its name in `module`. It needs only the datasets' files."""
    datasets = read_datasets(files)
    targets = json.loads(next(iter(datasets.values())).attrs["study"])["targets"]
    matplotlib = matplotlib_as_shipped()
    from ulastudy.plotting.canvas import Canvas
    from ulastudy.plotting.theme import theme

    matplotlib.rcdefaults()  # in case something imported it earlier
    canvas = Canvas(datasets, style, targets)
    with matplotlib.rc_context(theme(style.font_size)):
        for name in names:
            _save(getattr(import_module(module), name)(canvas), folder / name)


def matplotlib_as_shipped() -> ModuleType:
    """Without the settings that the user keeps for figures of their own.

    A plain import fails on an unknown MPLBACKEND, or on a matplotlibrc that is not UTF-8. The one
    in the working folder hides all others, so the import happens beside Matplotlib's own.
    """
    os.environ.pop("MPLBACKEND", None)
    package = find_spec("matplotlib")
    assert package is not None
    with chdir(Path(str(package.origin)).with_name("mpl-data")):
        return import_module("matplotlib")


def _save(plate: "Plate", stem: Path) -> None:
    picture = io.BytesIO()
    plate.figure.savefig(picture, format="png", pil_kwargs={"compress_level": 0})
    with replacing(stem.with_suffix(".png")) as temporary, Image.open(picture) as image:
        # A palette makes the file a third of the size, and the eye sees no difference.
        small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        small.save(temporary, dpi=image.info["dpi"])
    plate.figure.set_layout_engine("none")  # it is laid out now, which is most of the cost
    with replacing(stem.with_suffix(".pdf")) as temporary:
        plate.figure.savefig(temporary, metadata={"CreationDate": None})
    write_csv(stem.with_suffix(".csv"), plate.data)
    write_text(stem.with_suffix(".txt"), plate.caption + "\n")
