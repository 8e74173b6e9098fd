"""The headline says where each curve lies, and its words stay clear of each other."""

import json
from itertools import combinations, product

import matplotlib as mpl
import numpy as np
import pytest
import xarray as xr
from helpers import ROOT
from matplotlib.text import Text

from ulastudy.datasets.netcdf import read_datasets
from ulastudy.datasets.tidy import Measured, dataset_from
from ulastudy.experiments.covariance.figures import complexity, gap
from ulastudy.plotting.canvas import Canvas
from ulastudy.plotting.style import Figures
from ulastudy.plotting.theme import theme

NOTES = {"delta": 0.1, "eta_rule": "0.5·ε", "epsilon_unit": "1"}
POSTERIOR = {"posterior": ([31], [0.4, 0.01])}
PRODUCT = [2, 8], [0.4, 0.01, 1e-6]


def made_up_cell(target, d, epsilon):
    """All targets have the same gap, so their labels all want the same place."""
    value, cost = np.log(d / epsilon) / 2, d / epsilon**3
    return {
        "target": target,
        "d": d,
        "epsilon": epsilon,
        "epsilon_absolute": epsilon,
        "eta_used": epsilon / 2,
        "step_rule": "capped" if target in POSTERIOR else "proportional",
        "route": "simulation" if epsilon > 0.1 else "limit",
        "status": "ok",
        "replicates": 100,
        "gap": Measured(value, 0.9 * value, 1.1 * value),
        "gap_predicted": np.log(48 * d / epsilon),
        **dict.fromkeys(["cost_ula", "cost_ep", "cost_ula_paper", "cost_ep_paper"], cost),
    }


def plate_of(draw, grids, **style):
    rows = [made_up_cell(name, *cell) for name, axes in grids.items() for cell in product(*axes)]
    found = dataset_from(rows, ["target", "d", "epsilon"]).assign_attrs(NOTES)
    targets = {name: {"start": "mode"} for name in grids}
    canvas = Canvas({"complexity": found, "fits": xr.Dataset()}, Figures(**style), targets)
    with mpl.rc_context(theme(canvas.style.font_size)):
        plate = draw(canvas)
        plate.figure.draw_without_rendering()
    return plate


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("width", [3, 7])
def test_crowded_labels_meet_neither_each_other_nor_a_panel_nor_the_edge(width):
    names = ["a$b_^$", *(f"{'long_' * 12}{k}" for k in range(10))]
    figure = plate_of(gap, dict.fromkeys(names, PRODUCT) | POSTERIOR, width=width).figure
    labels = [text for axes in figure.axes for text in axes.texts if text.get_text()]
    assert len(labels) == 12 + 11 + 2 * 2  # with Paper A's and that of equal cost
    # As plain texts, since an annotation's box takes in its leader.
    boxes = [Text.get_window_extent(text) for text in [*labels, *figure.texts]]
    boxes += [each.get_window_extent() for each in [*figure.axes, *figure.legends]]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


@pytest.mark.parametrize("draw", [gap, complexity])
def test_a_posterior_has_its_own_d_and_never_another_epsilon(draw):
    plate = plate_of(draw, {"a": PRODUCT, "b": PRODUCT} | POSTERIOR, d=8, epsilon=1e-6)
    by_epsilon, by_d = plate.figure.axes[:2]
    assert "$d$ = 8 unless labelled" in words(by_epsilon.get_title("left"))
    assert "posterior, $d$ = 31 †" in [words(text.get_text()) for text in by_epsilon.texts]
    assert r"$\varepsilon$ = 10$^{−6}$, step size $\eta=0.5" in words(by_d.get_title("left"))
    assert not any("posterior" in text.get_text() for text in by_d.texts)


def test_one_cell_is_a_labelled_point_and_its_title_follows_its_gap():
    figure = plate_of(gap, {"a": ([8], [0.01])}).figure
    (axes,) = figure.axes
    (label,) = axes.get_yticklabels()
    assert words(label.get_text()) == r"a $\varepsilon$ = 0.01 $d$ = 8, $\eta$ = 0.005"
    assert "3.3 times" in figure.get_suptitle()  # ½ log 800


@pytest.mark.parametrize("draw", [gap, complexity])
def test_the_headline_shows_only_its_own_targets(draw):
    grids = {"a": PRODUCT, "b": PRODUCT}
    assert set(plate_of(draw, grids, headline="b").data["target"]) == {"b"}
    assert set(plate_of(draw, grids, headline="b", targets="a").data["target"]) == {"a"}


def test_a_slope_says_so_if_it_was_fitted_at_larger_d_than_its_curve_has():
    datasets = read_datasets(ROOT / f"results/published/{x}.nc" for x in ("complexity", "fits"))
    targets = json.loads(datasets["fits"].study)["targets"]
    least = int(datasets["fits"].d_from_limit.sel(target="skewed").max())
    for d, noted in (2, True), (least, False):
        figure = gap(Canvas(datasets, Figures(d=d, targets="skewed"), targets)).figure
        (label,) = (x.get_text() for x in figure.axes[0].texts if "skewed" in x.get_text())
        assert (rf"$d\geq{least}$" in label) == noted
