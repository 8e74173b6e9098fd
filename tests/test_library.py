"""Draws, estimates and references from Python, in the user's own coordinates."""

from importlib.metadata import version

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, assert_mean_is
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot as plt

import ulastudy
from ulastudy.common.errors import InputError
from ulastudy.targets import Functions, Gaussian, Logcosh, Logistic
from ulastudy.targets.base import Offset

PRECISION, CENTRE = np.array([[2.0, -1], [-1, 3]]), np.array([100.0, -7])
RUN = {"step_size": 0.1, "burn_in": 3, "draws": 2}


def shifted(**settings):
    return Functions(
        d=2,
        alpha=1,
        beta=4,
        potential=lambda x: np.sum((x - CENTRE) @ PRECISION * (x - CENTRE), -1) / 2,
        gradient=lambda x: (x - CENTRE) @ PRECISION,
        **settings,
    )


@pytest.mark.parametrize("rotated", [True, False])
def test_each_draw_has_the_law_of_its_iterate(rotated):
    start = Offset(offset=[4, -2])
    target = (
        Gaussian(precision=PRECISION.tolist(), start=start) if rotated else shifted(start=start)
    )
    found = ulastudy.sample(target, n_chains=40_000, **RUN)
    assert found.sizes == {"chain": 40_000, "draw": 2, "parameter": 2}
    shrink, mean, covariance = np.eye(2) - 0.1 * PRECISION, np.array([4, -2]), np.zeros((2, 2))
    for step in range(1, 6):
        mean, covariance = shrink @ mean, shrink @ covariance @ shrink + 0.2 * np.eye(2)
        if step > 3:
            apart = found.sel(draw=step - 4).values - mean - (0 if rotated else CENTRE)
            assert_mean_is(apart, 0)
            assert_mean_is(apart[:, :, None] * apart[:, None], covariance)
    assert len(np.unique(found.values[:, 0], axis=0)) == 40_000


@given(st.integers(0, 3000), st.integers(1, 300), st.integers(1, 40), st.integers(0, 99))
def test_an_estimate_is_the_moments_of_the_same_draws(burn_in, draws, n_chains, seed):
    target = Gaussian(precision=PRECISION.tolist())
    run = {"burn_in": burn_in, "draws": draws, "n_chains": n_chains, "seed": seed}
    points = ulastudy.sample(target, step_size=0.1, **run).values.reshape(-1, 2)
    found = ulastudy.estimate(target, step_size=0.1, **run)
    np.testing.assert_allclose(found.sample_mean, points.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(found.covariance, np.cov(points.T, bias=True), atol=1e-5)


def test_the_reference_is_in_the_users_coordinates():
    for target in Gaussian(precision=PRECISION.tolist()), shifted():
        found = ulastudy.reference(target)
        error = np.linalg.norm(found.covariance - np.linalg.inv(PRECISION), 2)
        assert error <= 2 * found.covariance_error + 1e-12
    np.testing.assert_allclose(found["mode"], CENTRE)


def test_parameters_have_the_names_of_the_columns():
    data = ROOT / "config/examples/made_up.csv"
    names = [*data.read_text().splitlines()[0].replace("label", "").strip(",").split(","), "(bias)"]
    target = Logistic(data=data)
    assert ulastudy.sample(target, **RUN).parameter.values.tolist() == names
    assert ulastudy.estimate(target, **RUN).row.values.tolist() == names
    assert ulastudy.reference(target).col.values.tolist() == names


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        (Gaussian(), {}, "d: this family exists in any dimension"),
        (Gaussian(precision=[[1]]), {"d": 2}, "d: this target has dimension 1"),
        (Gaussian(), {"d": 2, "draws": 10**12}, "ulastudy.estimate"),
        (Gaussian(), {"d": 2, "draws": 0.5}, "draws: "),
        (Gaussian(), {"d": 2, "step_size": 2}, "step_size: chains diverge from 2 on"),
        (Gaussian(start=Offset(offset=[1, 2])), {"d": 3}, "start: "),
        (shifted(), {"step_size": 1.9, "burn_in": 5000}, "step_size: a chain diverged"),
        (Logcosh, {}, "is no target"),
    ],
)
@pytest.mark.filterwarnings("ignore:step_size")
def test_bad_arguments_are_named(target, settings, message):
    with pytest.raises(InputError, match=message):
        ulastudy.sample(target, **RUN | settings)


def test_a_step_size_that_overshoots_without_diverging_gets_a_warning():
    target = Logistic(data=ROOT / "config/examples/made_up.csv")
    with pytest.warns(UserWarning, match="each step overshoots") as caught:
        ulastudy.estimate(target, step_size=1, burn_in=0, draws=20_000)
    assert caught[0].filename == __file__


def test_the_package_lists_what_it_offers():
    functions = ["advise", "estimate", "measure", "plot", "reference", "sample"]
    assert dir(ulastudy) == ["__version__", *functions]
    assert ulastudy.__version__ == version("ulastudy")


@pytest.fixture(scope="module")
def result():
    return ulastudy.measure(Gaussian(start=Offset(offset=2)), d=[1, 2], epsilon=[0.5, 0.01])


def drawn_values(figure):
    values = np.concatenate([line.get_ydata() for axes in figure.axes for line in axes.lines])
    assert figure.number in plt.get_fignums()
    plt.close(figure)
    return values


def test_plot_draws_the_measured_values(result):
    settings = dict(plt.rcParams)
    at_d2 = result.sel(d=2)
    for figure in ulastudy.plot(result, d=2), ulastudy.plot(at_d2):
        assert np.isin(at_d2.gap, drawn_values(figure)).all()
    assert np.isin(at_d2.cost_ep, drawn_values(ulastudy.plot(result, "complexity", d=2))).all()
    errors = drawn_values(ulastudy.plot(result, "error_budget", d=2))
    assert np.isin(errors, at_d2.error_ula).sum() > 5
    assert len(drawn_values(ulastudy.plot(result, "error_planes"))) > 0
    assert dict(plt.rcParams) | {"backend": None} == settings | {"backend": None}


def test_plot_draws_the_errors_of_a_grid_without_epsilon():
    grid = {"d": 2, "eta": 0.1, "m": [0, 30], "n": [10, 100], "N": [10, 100], "replicates": 50}
    found = ulastudy.measure(Gaussian(), **grid)
    expected = found.error_ep.sel(m=30).values.ravel()
    np.testing.assert_allclose(drawn_values(ulastudy.plot(found))[-2:], expected, rtol=1e-6)


def test_plot_draws_any_figure_of_a_results_folder():
    folder = ROOT / "tests/fixtures/format1"
    gaps = xr.load_dataset(folder / "sensitivity.nc")["gap"].values
    assert np.isin(drawn_values(ulastudy.plot(folder, "sensitivity")), gaps).any()


def test_plot_names_what_it_cannot_draw(result):
    with pytest.raises(InputError, match="did you mean `gap`"):
        ulastudy.plot(result, "gaps")
    with pytest.raises(InputError, match="what `measure` returned"):
        ulastudy.plot(ulastudy.reference(Gaussian(), d=1))
    with pytest.raises(InputError, match="width"):
        ulastudy.plot(result, width=0)
