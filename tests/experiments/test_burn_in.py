import numpy as np
import pytest
from helpers import dataset_of, run_in_process, simulate, standard_error

from ulastudy.datasets.netcdf import read_dataset
from ulastudy.experiments.burn_in.analysis import ANALYSIS

MEASURED = ["ridge", "lever"]


def burn_in(folder, **section):
    return dataset_of("burn_in", *simulate(folder, burn_in=section))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("burn_in")
    return burn_in(folder, d=[2**12, 2**16], epsilon=[0.1, 0.04], eta=0.005, chains=2048)


def test_gaussian_burn_in_times_are_the_first_whole_step_within_epsilon(found):
    steps = np.arange(3000)
    for d in found.d.values:
        for case, start in ("gaussian_mode", 0), ("gaussian_spiked", d):
            biases = abs(start - 1 / (1 - 0.005 / 2)) * (1 - 0.005) ** (2 * steps)
            time = found.time.sel(case=case, d=d, epsilon=0.1)
            assert time == pytest.approx(0.005 * steps[biases <= 0.1][0])


def test_ridge_burn_in_times_match_an_independent_pilot(found):
    ridge = found.sel(case="ridge", epsilon=0.1)
    error = np.hypot(standard_error(ridge, "time"), 0.03)  # the pilot's own noise is allowed 0.03
    assert (abs(ridge.time - [1.46, 2.24]) < 4 * error).all()


def test_every_gap_has_its_route_an_interval_and_a_step_size_with_little_bias(found):
    small = found.sel(epsilon=0.04)
    assert (small.gap_status == "ok").all()
    assert (small.route == "limit").all()
    assert ((small.gap_low < small.gap) & (small.gap < small.gap_high)).all()
    np.testing.assert_allclose(small.gap, small.cost_ep / small.cost_ula)
    assert (small.gap_discretisation_bias <= 0.02).all()
    assert (small.gap_eta.sel(case=MEASURED, d=2**16) < 0.02).all()
    assert small.gap_predicted.sel(case="lever", d=2**12) == pytest.approx(np.log(8_192_000))


def test_the_gap_follows_the_burn_in_time(found):
    """u starts √d away and relaxes at the skewed factor's slowest rate, 0.91."""
    small = found.sel(epsilon=0.04)
    slopes, errors = small.slope, standard_error(small, "slope")
    assert abs(slopes.sel(case="lever") - 0.5 / 0.91) < 4 * errors.sel(case="lever")
    assert small.gap_slope_low.sel(case="lever") > 0.3
    assert small.gap_slope_low.sel(case="gaussian_spiked") > 0.4
    assert abs(small.gap_slope.sel(case="gaussian_mode")) < 0.01


def test_a_large_epsilon_has_a_burn_in_time_but_no_gap(found):
    large = found.sel(epsilon=0.1)
    assert large.time.notnull().all()
    assert large.gap.isnull().all()
    assert large.gap_slope.isnull().all()
    assert all("reduce epsilon" in status for status in large.gap_status.values.ravel())
    limits = " ".join(ANALYSIS.limits({"burn_in": found}))
    assert "a burn-in time but no gap in 8 of its 16 cells" in limits


def test_a_cell_does_not_depend_on_the_other_values_of_the_section(found, tmp_path):
    alone = burn_in(tmp_path, d=2**12, epsilon=0.04, eta=0.005, chains=2048)
    for name in "time", "gap", "gap_high":
        assert alone[name].equals(found[name].sel(d=[2**12], epsilon=[0.04]))


def test_cells_out_of_reach_get_a_status_and_no_number(tmp_path):
    section = {"d": [2, 16], "epsilon": [1e-9, 5], "eta": 0.1, "kappa": 10, "chains": 1024}
    found = read_dataset(run_in_process(tmp_path, burn_in=section) / "burn_in.nc")
    assert found.gap.isnull().all()
    assert "raise d" in found.gap_status.sel(case="lever", d=2, epsilon=5).item()
    assert "raise epsilon" in found.gap_status.sel(case="gaussian_mode", d=2, epsilon=1e-9).item()
    tiny = found.sel(case=MEASURED, epsilon=1e-9)
    assert tiny.time.isnull().all()
    assert all("raise epsilon" in status for status in tiny.status.values.ravel())
    assert (found.time.sel(case=MEASURED, epsilon=5) == 0).all()
