"""A user's Matplotlib settings do not reach our figures, and our figures leave them alone."""

import os
import subprocess
import sys

import matplotlib
import pytest
import seaborn as sns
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

import matplotlib
print(matplotlib.rcParams["font.weight"], matplotlib.get_backend(auto_select=False))
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def drawn(folder):
    draw_figures("ulastudy.experiments.burn_in.figures", ["burn_in"], [DATASET], Figures(), folder)
    return contents(folder)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return drawn(tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize(
    ("file", "encoding", "variables", "afterwards"),
    [
        ("matplotlibrc", "utf-8", {"MPLBACKEND": "not_installed"}, "bold cairo"),
        ("matplotlibrc", "utf-16", {"MPLBACKEND": "module://absent"}, "normal module://absent"),
        ("mine/matplotlibrc", "utf-8", {"MPLCONFIGDIR": "mine"}, "bold cairo"),
        ("mine/style", "utf-8", {"MATPLOTLIBRC": "mine/style", "LC_ALL": "absent"}, "bold cairo"),
    ],
)
def test_files_and_variables(file, encoding, variables, afterwards, plain, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / file).write_text(MATPLOTLIBRC, encoding)
    inherited = {name: text for name, text in os.environ.items() if name != "MPLBACKEND"}
    said = subprocess.check_output(
        [sys.executable, "-c", DRAW, DATASET], cwd=tmp_path, env=inherited | variables, text=True
    )
    assert contents(tmp_path / "figures") == plain
    assert said.strip() == afterwards


def test_settings_made_in_a_notebook(plain, tmp_path):
    with matplotlib.rc_context():
        sns.set_theme("poster", "darkgrid", color_codes=False)
        matplotlib.rcParams.update(SETTINGS)
        before = matplotlib.rcParams.copy()
        assert drawn(tmp_path) == plain
        assert [
            key for key in before if key != "backend" and before[key] != matplotlib.rcParams[key]
        ] == []
