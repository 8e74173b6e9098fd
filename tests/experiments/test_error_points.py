"""errors.nc and errors.csv hold the quantiles of cells/, and are written in little memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from helpers import run_in_process

from ulastudy.common.status import Status
from ulastudy.datasets.netcdf import read_dataset, write_sparse
from ulastudy.experiments.covariance.error_points import Grid, Summary, error_cube

RECORD = '{"seed": 1}'
SIZES = {"ula": "n", "ep": "N"}


def summary(d, eta, burn_ins, sizes, value, target="t"):
    values = np.full((len(burn_ins), len(sizes)), value, np.float32)
    errors = dict.fromkeys(["", "_low", "_high", "_mean"], values)
    facts = {"target": target, "d": d, "epsilon": 0.1, "eta": eta}
    grid = Grid(np.array(burn_ins, int), np.array(sizes, int), errors)
    return Summary(facts | {"replicates": 30, "ep_method": "wishart"}, dict.fromkeys(SIZES, grid))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two cells that share a step size, since it is capped."""
    targets = {"t": {"family": "gaussian", "beta": 16}}
    covariance = {"replicates": 40, "grid": {"d": 2, "epsilon": [0.4, 0.2]}}
    return run_in_process(tmp_path_factory.mktemp("two"), targets=targets, covariance=covariance)


@pytest.mark.parametrize("estimator", SIZES)
@pytest.mark.parametrize("epsilon", [0.4, 0.2])
def test_the_table_has_one_row_for_each_point_of_each_cell(epsilon, estimator, folder):
    table = pd.read_csv(folder / "errors.csv")
    assert table["eta"].nunique() == 1
    rows = table.query("epsilon == @epsilon and estimator == @estimator").set_index(["m", "draws"])
    every = xr.load_dataset(folder / f"cells/t_d2_eps{epsilon}.nc")[f"error_{estimator}"]
    expected = every.reduce(np.quantile, "replicate", q=0.9, method="median_unbiased")
    expected = expected.to_series().dropna()
    assert rows.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(rows["error"], expected, rtol=1e-5)
    np.testing.assert_allclose(
        rows["error_mean"], every.mean("replicate").to_series().dropna(), 1e-5
    )
    costs = [m + n if estimator == "ula" else n * (m + 1) for m, n in rows.index]
    assert rows["gradients"].tolist() == costs


def test_the_cube_holds_the_tables_points_and_no_others(folder):
    table, cube = pd.read_csv(folder / "errors.csv"), xr.load_dataset(folder / "errors.nc")
    for estimator, rows in table.groupby("estimator"):
        rows = rows.sort_values("epsilon").drop_duplicates(["m", "draws"], keep="last")
        for end in "", "_low", "_high", "_mean":
            stored = cube[f"error_{estimator}{end}"].squeeze(drop=True).to_series().dropna()
            expected = rows.set_index(["m", "draws"])[f"error{end}"].sort_index()
            assert stored.to_dict() == expected.astype(np.float32).to_dict()


def test_the_status_tells_a_divergence_from_a_cell_that_did_not_run(tmp_path):
    cells = [summary(1, 0.1, [0], [4], 0.5), summary(1, 0.2, [], [], 0)]
    cells += [summary(1, 0.3, [0], [4], 0.5), summary(1, 0.3, [0], [8], np.inf)]
    cube = error_cube(cells, 0.1)
    write_sparse(tmp_path / "errors.nc", cube, RECORD)
    stored = xr.load_dataset(tmp_path / "errors.nc")
    xr.testing.assert_equal(stored, cube.dense())
    assert stored.status.values.ravel().tolist() == [Status.OK, Status.NOT_RUN, Status.DIVERGED]
    assert stored.error_ep.sel(eta=0.3).values.ravel().tolist() == [0.5, np.inf]


def test_a_cube_of_gigabytes_is_written_and_read_in_megabytes(tmp_path):
    axis = np.arange(10)
    cells = [summary(k % 10, k / 100, axis + 7 * k, axis + 7 * k, k) for k in range(40)]
    tracemalloc.start()
    try:
        cube = error_cube(cells, 0.1)
        write_sparse(tmp_path / "errors.nc", cube, RECORD)
        plane = read_dataset(tmp_path / "errors.nc").error_ula.sel(target="t", d=9, eta=0.39)
        found = plane.dropna("m", how="all").dropna("n", how="all")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cube.frame.nbytes > 1e9
    assert peak < 2e7
    assert (found.shape, found.m[0], found.mean()) == ((10, 10), 7 * 39, 39)
