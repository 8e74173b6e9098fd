"""Cells with different ε that run at one η stay apart in tables, claims and figures."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from helpers import ROOT, dataset_of, run_in_process, simulate
from hypothesis import given, settings
from hypothesis import strategies as st

from ulastudy.datasets.claims import Statement, judge
from ulastudy.datasets.netcdf import read_datasets
from ulastudy.datasets.tidy import dataset_from, table_of
from ulastudy.experiments.concentration import figures as concentration_figures
from ulastudy.experiments.covariance.figures import error_budget, error_planes
from ulastudy.experiments.decomposition import figures as decomposition_figures
from ulastudy.plotting.canvas import Canvas
from ulastudy.plotting.style import Figures

EPSILONS = [0.4, 0.2]
STIFF = {"family": "gaussian", "beta": 16}
CAUSES = {
    "listed": (STIFF, {"grid": {"d": 4, "eta": 0.05, "epsilon": EPSILONS}}),
    "capped": (STIFF, {"grid": {"d": 4, "epsilon": EPSILONS}}),
    # The bias is η/(2 − η): more than ε/2 at η = 0.36, but not at η = 0.18.
    "halved": ({"family": "gaussian"}, {"eta_ratio": 0.9, "grid": {"d": 4, "epsilon": EPSILONS}}),
}
ANALYSES = "decomposition", "concentration"


def study(folder, target, **covariance):
    sections = {name: {} for name in ANALYSES}
    return simulate(folder, targets={"t": target}, covariance=covariance, **sections)


def canvas_of(datasets, **style):
    targets = json.loads(next(iter(datasets.values())).attrs["study"])["targets"]
    return Canvas(datasets, Figures(**style), targets)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from([0.1, 0.2, 0.4])), min_size=1))
def test_every_row_is_kept_or_all_are_refused(points):
    rows = [{"target": name, "eta": eta, "x": k} for k, (name, eta) in enumerate(points)]
    if len(set(points)) < len(points):
        with pytest.raises(ValueError, match=r"two rows lie at \{'target': '.', 'eta': 0\.\d\}"):
            dataset_from(rows, ["target", "eta"])
    else:
        table = table_of(dataset_from(rows, ["target", "eta"]), "x")
        assert table.sort_values("x").to_dict("records") == rows


@pytest.mark.parametrize("cause", CAUSES)
def test_each_cell_has_the_rows_that_it_has_alone(cause, tmp_path):
    target, covariance = CAUSES[cause]
    together = study(tmp_path, target, replicates=64, **covariance)
    for epsilon in EPSILONS:
        grid = covariance["grid"] | {"epsilon": epsilon}
        alone = study(tmp_path, target, replicates=64, **covariance | {"grid": grid})
        for name in ANALYSES:
            found = dataset_of(name, *together)
            assert found.fluctuation.dims == ("target", "d", "eta", "estimator", "point")
            assert found.sizes["eta"] == 1
            own, expected = (
                table_of(dataset, "fluctuation").drop(columns="point")
                for dataset in (found, dataset_of(name, *alone))
            )
            own = own[own["epsilon"] == epsilon].reset_index(drop=True)
            pd.testing.assert_frame_equal(own, expected)


def test_an_explicit_grid_has_no_epsilon(tmp_path):
    grid = {"d": 1, "eta": 0.1, "m": 100, "n": [20, 40], "N": [20, 40], "epsilon": EPSILONS}
    found = dataset_of("decomposition", *study(tmp_path, STIFF, replicates=64, grid=grid))
    assert found.epsilon.isnull().all()
    row = judge(Statement("(4)", "error", "error"), found)
    assert row["cases"] == 4
    assert "epsilon" not in row["tightest_case"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With `auto` replicates, of which the coarser cell has twice as many."""
    target, covariance = CAUSES["listed"]
    sections = {"covariance": covariance} | {name: {} for name in ANALYSES}
    return run_in_process(tmp_path_factory.mktemp("shared"), targets={"t": target}, **sections)


@pytest.fixture(scope="module")
def datasets(folder):
    return read_datasets(folder.glob("*.nc"))


@pytest.mark.parametrize("epsilon", EPSILONS)
def test_a_violation_in_either_cell_is_found_and_named(epsilon, datasets):
    found = datasets["decomposition"]
    broken = found.assign(error_bound=found.error_bound.where(found.epsilon != epsilon, 1e-3))
    row = judge(Statement("(4)", "error", "error"), broken)
    assert row["verdict"] == "violated"
    assert row["tightest_case"].endswith(f", epsilon={epsilon}")


@pytest.mark.parametrize("epsilon", EPSILONS)
def test_the_decomposition_figure_shows_the_wanted_cell_alone(epsilon, datasets):
    plate = decomposition_figures.decomposition(canvas_of(datasets, epsilon=epsilon))
    assert set(plate.data["epsilon"]) == {epsilon}


def test_the_concentration_figure_has_all_cells_under_one_bound(datasets):
    data = concentration_figures.concentration(canvas_of(datasets)).data
    assert set(data["epsilon"]) == set(EPSILONS)
    for _, rows in data.dropna(subset="scaled_bound").groupby(["estimator", "term"]):
        assert (np.diff(rows.sort_values("load")["scaled_bound"]) >= 0).all()


@pytest.mark.parametrize("epsilon", EPSILONS)
def test_the_error_figures_show_a_whole_grid_around_the_crossing(epsilon, datasets, folder):
    cell = xr.load_dataset(folder / f"cells/t_d4_eta0.05_eps{epsilon}.nc")
    canvas = canvas_of(datasets, epsilon=epsilon)
    planes, budget = error_planes(canvas), error_budget(canvas)
    for _, points in planes.data.groupby("estimator"):
        plane = points.pivot(index="m", columns="draws", values="error")
        assert plane.notna().all(axis=None)
        assert plane.iloc[-1].min() < epsilon < plane.iloc[-1].max()
    for plate in planes, budget:
        assert plate.data["replicates"].max() <= cell.sizes["replicate"]
        assert "share a step size" in plate.caption


def test_results_without_epsilon_are_still_drawn():
    published = read_datasets(ROOT / f"results/published/{name}.nc" for name in ANALYSES)
    older = {name: found.drop_vars("epsilon", errors="ignore") for name, found in published.items()}
    canvas = canvas_of(older, epsilon=0.1, targets="gaussian")
    assert decomposition_figures.decomposition(canvas).data["eta"].nunique() == 1
    assert concentration_figures.concentration(canvas).data["eta"].nunique() > 1
