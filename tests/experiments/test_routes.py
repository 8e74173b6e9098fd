"""Which route answers a cell, and the limit law held to independent values and to simulation."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, analysed, dataset_of, run_in_process, simulate, standard_error, study_from

from ulastudy import measure
from ulastudy.common.status import Status
from ulastudy.complexity.limit import gaussian as gaussian_law
from ulastudy.complexity.limit import measured
from ulastudy.datasets.netcdf import read_dataset
from ulastudy.report.claims import all_claims
from ulastudy.sampling import coupling
from ulastudy.targets import Functions, Gaussian, Logcosh, Ridge, Skewed
from ulastudy.targets.user_code.target import UserTarget
from ulastudy.theory import paper_a

GAUSSIAN = {"t": {"family": "gaussian"}}
REFERENCE = pd.read_csv(ROOT / "tests/reference/limit.csv")


def one(target, **settings):
    return measure(target, **{"d": 2} | settings).squeeze(["d", "epsilon"])


def test_auto_simulates_what_fits_and_leaves_small_epsilon_to_the_law():
    found = measure(Gaussian(), d=2, epsilon=[0.3, 0.1, 0.05, 1e-6], replicates=200, budget=1e7)
    found = found.sel(d=2, epsilon=[0.3, 0.1, 0.05, 1e-6])
    assert found.route.values.tolist() == ["simulation", "simulation", "limit", "limit"]
    assert found.status.values.tolist() == ["ok", Status.OVER_BUDGET, "ok", "ok"]
    assert found.status_limit.values.tolist() == [Status.LAW_EPSILON] * 2 + ["ok"] * 2
    np.testing.assert_array_equal(found.gap_limit, [np.nan, np.nan, *found.gap[2:]])
    assert found.error_ula.dropna("eta", how="all").eta.values.tolist() == [0.15]
    assert found.cost_ep[-1] > 2**63


def test_a_simulated_cell_has_the_laws_gap_beside_its_own():
    simulated = one(Gaussian(), epsilon=0.05, replicates=400)
    by_law = one(Gaussian(), epsilon=0.05, route="limit")
    assert (simulated.route, by_law.route) == ("simulation", "limit")
    assert simulated.gap != simulated.gap_limit == by_law.gap
    assert abs(simulated.gap - by_law.gap) < 4 * standard_error(simulated, "gap")


@pytest.mark.parametrize("axis", ["m", "n", "N"])
def test_an_explicit_axis_is_always_simulated(axis):
    found = one(Gaussian(), epsilon=0.01, route="limit", replicates=30, budget=1e3, **{axis: 5})
    assert (found.route, np.isnan(found.gap), found.status_limit) == ("simulation", True, "ok")


@pytest.mark.parametrize(
    ("target", "settings", "status"),
    [
        (Gaussian(), {"epsilon": 0.1, "route": "limit"}, Status.LAW_EPSILON),
        (Gaussian(), {"epsilon": 2, "route": "limit"}, Status.TRIVIAL),
        (Gaussian(), {"epsilon": 0.001, "route": "simulation"}, Status.OVER_BUDGET),
        (Gaussian(), {"epsilon": 0.001, "eta": 0.1}, Status.BIAS),
        (Gaussian(sigma=1, noise="bounded"), {"epsilon": 0.001}, Status.LAW_NOT_COVERED),
        (Skewed(beta=2, start="spiked"), {"epsilon": 1e-6}, Status.LAW_NOISY),
        (Skewed(beta=2, start="spiked"), {"epsilon": 0.001, "d": 200}, Status.LAW_TOO_LARGE),
        (Logcosh(alpha=1e-4, beta=1e4, start="spiked"), {"epsilon": 0.001, "relative": True}, None),
    ],
)
def test_a_cell_that_no_route_answers_has_a_status_and_no_number(target, settings, status):
    found = one(target, **settings)
    assert found.status == status if status else found.status != "ok"
    assert np.isnan([found.gap, found.cost_ula, found.cost_ep]).all()


def test_a_hopeless_cell_starts_no_chain(tmp_path):
    section = {"budget": 1e6, "grid": {"d": 64, "epsilon": 0.1}}
    content = {
        "name": "a",
        "targets": {"t": {"family": "logcosh", "beta": 2}},
        "covariance": section,
    }
    assert [job.kind for job in study_from(tmp_path, content).design().jobs.values()] == [
        "reference"
    ]


def test_a_cell_without_room_is_refused_before_any_chain_runs(monkeypatch):
    monkeypatch.delattr(coupling, "coupled_start_up")
    assert one(Skewed(beta=2), epsilon=1e-6, eta=1e-5).status == Status.BIAS
    assert one(Ridge(), d=64, epsilon=0.1, budget=1e6).status == Status.OVER_BUDGET


def standard_normal_with_guess(variance, monkeypatch):
    monkeypatch.setattr(UserTarget, "spread", np.full(2, variance))
    return Functions(
        d=2, alpha=0.01, beta=1, potential=lambda x: np.sum(x**2, -1) / 2, gradient=np.copy
    )


@pytest.mark.parametrize(("epsilon", "route"), [(0.3, "simulation"), (0.004, "limit")])
def test_a_wrong_guess_of_the_covariance_changes_no_number(epsilon, route, monkeypatch):
    right, wrong = (
        measure(standard_normal_with_guess(guess, monkeypatch), epsilon=epsilon, replicates=200)
        for guess in ([1, 100] if route == "simulation" else [1, 0.01])
    )
    assert (right.status.item(), right.route.item()) == ("ok", route)
    assert wrong.gap.item() == right.gap.item()


def test_nothing_is_measured_for_an_epsilon_that_proves_too_large(monkeypatch):
    monkeypatch.delattr(measured, "measure")
    found = measure(standard_normal_with_guess(1, monkeypatch), epsilon=0.3, replicates=200)
    assert (found.status.item(), found.status_limit.item()) == ("ok", Status.LAW_EPSILON)


def test_the_papers_step_size_on_both_routes():
    by_law = one(Gaussian(), d=8, epsilon=0.001, eta="Paper")
    row = REFERENCE.query("d == 8 and epsilon == 0.001 and eta < 1e-9").squeeze()
    assert (by_law.route, by_law.step_rule) == ("limit", "paper")
    assert (by_law.eta_used, by_law.gap) == (
        pytest.approx(row.eta, 1e-5),
        pytest.approx(row.gap, 0.02),
    )
    simulated = one(Gaussian(), d=1, epsilon=0.8, eta="paper", replicates=100)
    assert (simulated.route, simulated.status) == ("simulation", "ok")
    assert simulated.eta_used == paper_a.proposition2(1, 1, 1, 0.8, 0.1).step_size


def test_the_law_halves_a_step_size_as_the_pilot_does():
    found = one(Gaussian(sigma=3), epsilon=1e-4)  # the bias is (1 + σ²)η/2
    assert (found.step_rule, found.eta_used) == ("proportional/8", pytest.approx(1e-4 / 16))
    assert one(Gaussian(sigma=300), epsilon=1e-4).step_rule == "proportional/65536"


def test_each_route_has_its_own_fit(tmp_path):
    section = {"replicates": 200, "grid": {"d": 2, "epsilon": [0.4, 0.3, 1e-3, 1e-6]}}
    fits = analysed("covariance", *simulate(tmp_path, targets=GAUSSIAN, covariance=section))["fits"]
    gap = fits.sel(response="gap").squeeze()
    assert (gap.cells, gap.cells_limit) == (2, 2)
    assert abs(gap.slope_epsilon_limit - 0.5) < 4 * standard_error(gap, "slope_epsilon_limit")
    assert standard_error(gap, "slope_epsilon") > 10 * standard_error(gap, "slope_epsilon_limit")


def test_frontier_and_sensitivity_by_the_law(tmp_path):
    cell = {"d": 2, "epsilon": 1e-4}
    sections = {
        "covariance": {"grid": cell},
        "frontier": cell | {"chains": 16},
        "sensitivity": cell | {"eta_ratio": 0.5, "offset": 1e20},
    }
    results = run_in_process(tmp_path, targets=GAUSSIAN, **sections)
    frontier, sensitivity = (
        read_dataset(results / f"{name}.nc").squeeze() for name in list(sections)[1:]
    )
    assert {*frontier.route.values, *sensitivity.route.values} == {"limit"}
    np.testing.assert_allclose(frontier.cost[1], frontier.cost[0], rtol=0.01)
    np.testing.assert_allclose(sensitivity.gap, np.log(2 / 1e-4) / 2, rtol=0.01)
    summary = (results / "summary.txt").read_text()
    assert (summary.count("(by the limit law"), "simulated" in summary) == (4, False)


@pytest.fixture(scope="module")
def simulated_at_the_laws_limit(tmp_path_factory):
    section = {"replicates": 2000, "grid": {"d": 1, "epsilon": [0.05, 0.4]}}
    return simulate(
        tmp_path_factory.mktemp("both"), targets=GAUSSIAN, covariance=section, agreement={}
    )


def no_autocorrelation(monkeypatch):
    monkeypatch.setattr(gaussian_law, "window_inflation", lambda rates, _: np.ones_like(rates))


def no_start_up_bias(monkeypatch):
    monkeypatch.setattr(gaussian_law, "window_mean", lambda rates, _: np.zeros_like(rates))


@pytest.mark.parametrize(
    ("damage", "violated"),
    [
        (no_autocorrelation, {"gap", "cost of one chain"}),
        (no_start_up_bias, {"gap", "cost of parallel chains"}),
        (lambda monkeypatch: None, set()),
    ],
)
def test_the_claims_notice_a_broken_law(damage, violated, simulated_at_the_laws_limit, monkeypatch):
    design, store = simulated_at_the_laws_limit
    damage(monkeypatch)
    store.run(*(job for job in design.jobs.values() if job.kind == "limit"))
    found = dataset_of("agreement", design, store)
    claims = all_claims({"agreement": found})
    assert (found.sizes["point"], claims["cases"].tolist()) == (2, [1, 1, 1])
    names = claims.query("verdict == 'violated'")["statement"].str.removeprefix("Limit law, ")
    assert set(names) == violated
