"""The measurement protocol from end to end, on Gaussians."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, analysed, dataset_of, simulate, standard_error
from scipy import stats

from ulastudy import measure
from ulastudy.common.status import Status
from ulastudy.experiments.covariance.fits import Point, fit_dataset
from ulastudy.targets import Gaussian, Logcosh

REFERENCE = pd.read_csv(ROOT / "tests/reference/gap.csv").query(
    "epsilon >= 0.2 or d == 2 and epsilon == 0.1"
)


def ladder(low, high):
    return {"from": low, "to": high, "per_octave": 4}


@pytest.mark.parametrize(
    "row", list(REFERENCE.itertuples()), ids=lambda row: f"{row.start}-{row.d}-{row.epsilon}"
)
def test_costs_and_gap_agree_with_an_independent_measurement(row):
    found = measure(Gaussian(start=row.start), d=row.d, epsilon=row.epsilon).squeeze(
        ["d", "epsilon"]
    )
    assert (found.status, found.eta_used, found.ep_method) == ("ok", row.eta, "wishart")
    for name in "gap", "cost_ula", "cost_ep":
        expected = getattr(row, name)
        assert abs(found[name] - expected) < 3 * np.hypot(
            standard_error(found, name), 0.03 * expected
        )
    assert found.gap_predicted == pytest.approx(np.log(48 * row.d / row.epsilon))


@pytest.mark.parametrize("wishart", [True, False])
def test_the_lucky_cancellation_is_not_the_complexity(wishart):
    """At η = ½ one step gives exactly N(0, 1), but every later step is a third too wide."""
    grid = {"eta": 0.5, "m": list(range(8)), "n": 10, "N": ladder(8, 2000)}
    found = measure(
        Gaussian(), d=1, epsilon=0.5, replicates=4000, wishart=wishart, **grid
    ).squeeze()

    def chains_needed(variance):
        n = np.arange(2, 2000)
        inside = stats.chi2.cdf(1.5 * n / variance, n - 1) - stats.chi2.cdf(
            0.5 * n / variance, n - 1
        )
        return n[inside < 0.9].max() + 1

    lucky, honest = chains_needed(1), chains_needed(4 / 3)
    assert found.error_ep.sel(m=0).sel(N=2 * lucky, method="nearest") < 0.5
    assert abs(found.cost_ep - honest) < 4 * standard_error(found, "cost_ep") < (honest - lucky) / 2


@pytest.mark.parametrize(
    ("burn_ins", "status"), [([0, 10, 100], Status.M_COARSE), (list(range(37)), Status.M_SHORT)]
)
def test_a_poor_m_axis_gives_a_status_and_no_number(burn_ins, status):
    grid = {"eta": 0.05, "m": burn_ins, "n": 10, "N": ladder(1000, 50_000)}
    found = measure(Gaussian(), d=8, epsilon=0.1, replicates=200, **grid).squeeze()
    assert found.status_ep == status
    assert np.isnan([found.cost_ep, found.gap, found.gap_low]).all()


@pytest.mark.parametrize(
    ("target", "settings", "status"),
    [
        (Gaussian(), {"epsilon": 1.0}, Status.TRIVIAL),
        (Gaussian(), {"epsilon": 0.1, "eta": 0.5}, Status.BIAS),
        (Gaussian(), {"epsilon": 0.001, "budget": 1e8, "route": "simulation"}, Status.OVER_BUDGET),
        (
            Logcosh(beta=2),
            {"epsilon": 0.001, "budget": 1e8, "route": "simulation"},
            Status.OVER_BUDGET,
        ),
        (
            Logcosh(beta=2),
            {"epsilon": 0.3, "eta": 0.01, "m": [0, 5], "n": 99, "N": 9},
            Status.M_SHORT,
        ),
        (Gaussian(), {"epsilon": 0.3, "n": [5, 10]}, Status.SIZE_SHORT),
    ],
)
def test_other_obstacles_are_told_apart(target, settings, status):
    found = measure(target, d=2, replicates=40, **settings).squeeze(["d", "epsilon"])
    assert found.status == status
    assert np.isnan(found.gap)


@pytest.mark.parametrize(
    ("target", "eta_ratio", "rule", "eta"),
    [
        (Gaussian(beta=9), 0.5, "capped", 0.1),
        (Gaussian(), 2, "proportional/4", 0.2),
        (Gaussian(sigma=3), 0.5, "proportional/8", 0.025),
    ],
)
def test_the_step_size_rule(target, eta_ratio, rule, eta):
    found = measure(target, d=2, epsilon=0.4, eta_ratio=eta_ratio, replicates=200).squeeze(
        ["d", "epsilon"]
    )
    assert (found.status, found.step_rule, found.eta_used) == ("ok", rule, pytest.approx(eta))


def test_from_a_list_the_cheapest_eta_is_used_and_every_eta_is_kept():
    found = measure(Gaussian(), d=2, epsilon=0.3, eta=[0.02, 0.15, 0.9], replicates=400).squeeze()
    assert found.status_by_eta.values.tolist() == ["ok", "ok", Status.BIAS]
    assert found.eta_used == (found.cost_ula_by_eta * found.cost_ep_by_eta).idxmin("eta") == 0.15
    assert found.gap == found.gap_by_eta.sel(eta=0.15)


def test_a_censored_eta_that_would_have_won_is_not_passed_over():
    grid = {"d": 2, "epsilon": 0.4, "eta": [0.02, 0.2], "m": [0, *range(8, 200, 2)]}
    found = measure(Gaussian(), replicates=400, **grid).squeeze()
    assert found.status_by_eta.values.tolist() == ["ok", Status.M_COARSE]
    assert (found.status, np.isnan(found.gap)) == (Status.M_COARSE, True)


def test_an_overshoot_between_two_burn_ins_is_not_interpolated_away():
    cold, settings = Logcosh(beta=4, start={"offset": 10}), {"d": 1, "epsilon": 0.4, "eta": 0.01}
    gapped, auto = (
        measure(cold, m=m, relative=True, replicates=400, **settings).squeeze()
        for m in ([*range(21), 280, 350, 420], "auto")
    )
    assert (gapped.status, auto.status) == (Status.M_GAP, "ok")
    assert auto.m_ep > 150


def test_a_bias_close_to_epsilon_does_not_shorten_the_plateau():
    runs = [measure(Gaussian(), d=1, eta=0.32, epsilon=0.2, n=10, seed=seed) for seed in range(8)]
    counts, costs = np.rint(np.geomspace(2, 200_000, 2000)), []
    for m in range(12):
        scale = (1 - 0.68 ** (2 * np.arange(m + 1, 40)[:, None])) / 0.84
        inside = stats.chi2.cdf(1.2 * counts / scale, counts - 1) - stats.chi2.cdf(
            0.8 * counts / scale, counts - 1
        )
        costs.append((m + 1) * counts[(inside < 0.9).any(axis=0)].max())
    error = np.mean([standard_error(run, "cost_ep") for run in runs]) / np.sqrt(len(runs))
    assert abs(np.mean([run.cost_ep for run in runs]) - min(costs)) < 4 * error


def test_one_relative_epsilon_gives_no_slope_in_epsilon(tmp_path):
    section = {"relative": True, "replicates": 300, "grid": {"d": [2, 3, 4], "epsilon": 0.4}}
    run = simulate(tmp_path, targets={"t": {"family": "ridge"}}, covariance=section)
    fits = analysed("covariance", *run)["fits"]
    assert fits.slope_epsilon.isnull().all()
    assert fits.slope_d.notnull().any()


def test_grid_points_that_follow_proposition_3_are_held_to_it():
    grid = {"eta": 1e-4, "m": [100, 80_000], "n": 2, "N": [100, 54_733]}
    found = measure(Gaussian(), d=1, epsilon=1, replicates=400, **grid).squeeze()
    assert found.recipe_ep == found.error_ep.sel(m=80_000, N=54_733)
    assert found.recipe_ep < found.recipe_ep_bound == 1
    assert np.isnan([found.recipe_ula, found.recipe_ula_bound]).all()


def test_explicit_grids_run_as_typed_and_need_no_epsilon():
    found = measure(
        Logcosh(beta=2), d=3, eta=[0.1, 0.03], m=[7, 0], n=[13, 1], N=[1, 5], replicates=30
    )
    typed = {"d": [3], "eta": [0.03, 0.1], "m": [0, 7], "n": [1, 13], "N": [1, 5]}
    assert {name: found[name].values.tolist() for name in found.coords} == typed
    assert (found.error_ula_low <= found.error_ula).all()
    # One draw has a sample covariance of zero, so its error is ‖Cov π‖.
    norm = Logcosh(beta=2).build(3).known_reference().norm
    np.testing.assert_allclose([found.error_ula.sel(n=1), found.error_ep.sel(N=1)], norm, 1e-5)


def test_fits_recover_the_slopes_and_never_mix_step_rules():
    def point(rule, d, epsilon, gap):
        single = np.full(9, d / epsilon**3)
        return Point("t", rule, d, epsilon, epsilon / 2, single, gap * single)

    points = [
        point("proportional", d, e, 1 - np.log(e) / 2 + np.log(d) / 4)
        for d in (2, 8)
        for e in (0.1, 0.2)
    ]
    fits = fit_dataset([*points, point("capped", 2, 0.4, 50)], []).sel(target="t")
    assert fits.slope_epsilon.sel(step_rule="capped").isnull().all()
    fits = fits.sel(step_rule="proportional", response=["gap", "log_cost_ula", "log_time_ula"])
    np.testing.assert_allclose([fits.slope_epsilon, fits.slope_d], [[0.5, 3, 2], [0.25, 1, 1]])


def test_the_frontier_runs_from_one_chain_to_ep_ula(tmp_path):
    section = {"d": 2, "epsilon": 0.2, "replicates": 1500, "chains": [4, 2000]}
    found = dataset_of(
        "frontier", *simulate(tmp_path, targets={"t": {"family": "gaussian"}}, frontier=section)
    ).squeeze()
    assert (found.status == "ok").all()
    assert found.scheme.values.tolist() == ["ula", "pooled4", "pooled2000", "ep"]
    single, few, many, parallel = (found.isel(scheme=k) for k in range(4))
    assert abs(few.cost - single.cost) < 4 * np.hypot(
        *(standard_error(x, "cost") for x in (few, single))
    )
    assert (few.cost, many.n) == (4 * few.sequential_steps, 1)
    assert many.sequential_steps <= parallel.sequential_steps


def test_a_cold_start_on_a_gaussian_costs_only_the_single_chain_a_logarithm(tmp_path):
    section = {"d": 2, "epsilon": 0.3, "replicates": 2000, "eta_ratio": 0.5, "offset": [0, 1e40]}
    found = dataset_of(
        "sensitivity",
        *simulate(tmp_path, targets={"t": {"family": "gaussian"}}, sensitivity=section),
    )
    near, far = (found.squeeze().isel(offset=k) for k in range(2))
    for name, extra in ("cost_ep", 0), ("cost_ula", np.log(1e40) / -np.log(1 - 0.15)):
        assert abs(far[name] - near[name] - extra) < 4 * np.hypot(
            *(standard_error(x, name) for x in (near, far))
        )
