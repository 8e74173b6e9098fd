"""A user's Matplotlib settings do not reach our figures."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT

from ulastudy.plotting.draw import draw_figures
from ulastudy.plotting.style import Figures

DATASET = ROOT / "results/published/burn_in.nc"
SETTINGS = {
    "text.usetex": True,
    "savefig.bbox": "tight",
    "savefig.transparent": True,
    "font.weight": "bold",
    "mathtext.default": "regular",
    "axes.prop_cycle": "cycler(color=['red'])",
    "axes.xmargin": 0.3,
    "axes.formatter.use_locale": True,
    "figure.dpi": 50,
    "pdf.compression": 0,
    "timezone": "Asia/Tokyo",
    "interactive": True,
}
MATPLOTLIBRC = "backend: cairo\n" + "".join(f"{key}: {value}\n" for key, value in SETTINGS.items())
DRAW = """
import sys
from ulastudy.plotting.draw import draw_figures
from ulastudy.plotting.style import Figures
from pathlib import Path
module = "ulastudy.experiments.burn_in.figures"
draw_figures(module, ["burn_in"], [Path(sys.argv[1])], Figures(), Path("figures"))
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    draw_figures("ulastudy.experiments.burn_in.figures", ["burn_in"], [DATASET], Figures(), folder)
    return contents(folder)


@pytest.mark.parametrize(
    ("file", "encoding", "variables"),
    [
        ("matplotlibrc", "utf-8", {"MPLBACKEND": "not_installed"}),
        ("matplotlibrc", "utf-16", {"MPLBACKEND": "module://absent"}),
        ("mine/matplotlibrc", "utf-8", {"MPLCONFIGDIR": "mine"}),
        ("mine/style", "utf-8", {"MATPLOTLIBRC": "mine/style", "LC_ALL": "absent"}),
    ],
)
def test_files_and_variables(file, encoding, variables, plain, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / file).write_text(MATPLOTLIBRC, encoding)
    inherited = {name: text for name, text in os.environ.items() if name != "MPLBACKEND"}
    subprocess.check_call(
        [sys.executable, "-c", DRAW, DATASET], cwd=tmp_path, env=inherited | variables
    )
    assert contents(tmp_path / "figures") == plain
