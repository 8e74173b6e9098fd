"""Figures and the report survive the thinnest studies."""

import pandas as pd
import pytest
from helpers import run_in_process
from PIL import Image

from ulastudy.experiments.covariance.drawing.cells import epsilon_words
from ulastudy.plotting.style import Figures
from ulastudy.study.catalogue import EXPERIMENTS

TARGETS = {"a": {"family": "gaussian"}, "b": {"family": "logcosh", "beta": 2}}
ONE_POINT = {"d": 1, "eta": 0.1, "m": 0, "n": 2, "N": 2}
STUDIES = {
    "one value per axis": {
        "covariance": {"replicates": 30, "grid": ONE_POINT | {"epsilon": 0.3}},
        "overshoot": {"d": 1, "epsilon": 1e-3, "targets": "b"},
        "decomposition": {},
        "concentration": {},
        "ingredients": {"d": 1, "eta_beta": 0.5, "offset": 0, "steps": 1, "targets": "b"},
        "burn_in": {"d": 4, "eta": 0.1, "chains": 1024},
        "sensitivity": {"d": 1, "epsilon": 0.4, "eta_ratio": 0.5, "offset": 0, "replicates": 200},
        "tails": {"chains": 40, "slopes": 1, "grid": {"d": 1, "t": 1, "delta": 0.5}},
        "figures": {"width": 3.3, "font_size": 9, "targets": "b"},
    },
    "all censored": {
        "covariance": {"budget": 1, "grid": {"d": [2, 4], "epsilon": [0.1, 5]}},
        "decomposition": {},
        "concentration": {},
        "overshoot": {"budget": 1, "epsilon": 0.4},
        "frontier": {"budget": 1},
        "sensitivity": {"budget": 1},
        "tails": {"chains": 4000, "budget": 1, "slopes": 1, "grid": {"d": 1}},
    },
    "no epsilon": {
        "covariance": {"replicates": 30, "grid": ONE_POINT | {"n": [2, 9], "m": [0, 3]}}
    },
}


def test_a_relative_epsilon_is_labelled_both_ways():
    relative = epsilon_words(pd.Series({"epsilon": 0.4, "epsilon_absolute": 0.025}))
    assert relative.split()[1:] == ["=", r"0.4$\|\mathrm{Cov}\|$", "=", "0.025"]
    assert "Cov" not in epsilon_words(pd.Series({"epsilon": 0.4, "epsilon_absolute": 0.4}))


@pytest.mark.parametrize("name", STUDIES)
def test_every_figure_and_the_report_are_written(name, tmp_path):
    results = run_in_process(tmp_path, targets=TARGETS, **STUDIES[name])
    style = Figures(**STUDIES[name].get("figures", {}))
    for experiment in (each for each in EXPERIMENTS if each.name() in STUDIES[name]):
        for figure in experiment.figures:
            with Image.open(results / f"figures/{figure}.png") as image:
                assert image.width == round(160 * style.width)
            data = pd.read_csv(results / f"figures/{figure}.csv")
            assert len(data)
            assert set(data.get("target", ())) <= set(style.targets or TARGETS)
            assert "nan" not in (results / f"figures/{figure}.txt").read_text().split()
    assert ("Censored" in (results / "summary.txt").read_text()) == (name != "no epsilon")
