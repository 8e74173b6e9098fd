import numpy as np
import pytest
from helpers import analysed, dataset_of, simulate, standard_error
from scipy import stats

from ulastudy.datasets.tidy import table_of
from ulastudy.report.claims import all_claims
from ulastudy.targets import Huber
from ulastudy.theory.grid_chain import GridChain

CHAINS = 100_000


def measured(folder, target, chains=CHAINS, **grid):
    grid = {"sigma": [0, 2], "t": [1, 5], "delta": [0.5, 0.01, 0.001]} | grid
    run = simulate(
        folder, targets={"t": target}, tails={"chains": chains, "grid": grid, "slopes": 1}
    )
    return dataset_of("tails", *run), run


def radii(found):
    """Rows of the trajectory, then of the stationary law."""
    for row in table_of(found, "radius").itertuples():
        yield row, row.t, row.radius
    for row in table_of(found, "radius_stationary").itertuples():
        yield row, np.inf, row.radius_stationary


def assert_tail_probability(probability, delta):
    assert abs(probability - delta) < 4.5 * np.sqrt(delta * (1 - delta) / CHAINS)


@pytest.fixture(scope="module")
def gaussian(tmp_path_factory):
    return measured(
        tmp_path_factory.mktemp("tails"), {"family": "gaussian"}, d=[1, 7], eta=[0.2, 1.7]
    )


def variance(row, step):
    decay = (1 - row.eta) ** 2
    return (2 * row.eta + (row.eta * row.sigma) ** 2) * (1 - decay**step) / (1 - decay)


def test_gaussian_radii_follow_the_chi_square_law(gaussian):
    rows = list(radii(gaussian[0]))
    assert len(rows) == 8 * 3 * 3
    for row, step, radius in rows:
        assert_tail_probability(stats.chi2.sf(radius**2 / variance(row, step), row.d), row.delta)


def test_the_lyapunov_function_is_exact_where_it_is_reported(gaussian):
    table = table_of(gaussian[0], "lyapunov")
    exact = (table.weight * table.lambda_unit) ** 2 * variance(table, table.t) / 2
    assert len(table) > 50
    assert (abs(table.lyapunov - exact) < 4.5 * standard_error(table, "lyapunov")).all()


def test_an_unreliable_lyapunov_estimate_is_withheld(tmp_path):
    found, _ = measured(
        tmp_path, {"family": "gaussian"}, chains=3000, d=1, eta=1, sigma=0, delta=0.1
    )
    assert found.lyapunov.sel(weight=0.25).notnull().all()
    assert found.lyapunov.sel(weight=2).isnull().all()


def test_huber_radii_follow_the_transition_kernel(tmp_path):
    found, _ = measured(tmp_path, {"family": "huber", "slope": 0.5}, d=1, eta=[0.5, 2])
    gradient = Huber(slope=0.5).build(1).gradient
    for row, step, radius in radii(found):
        grid = GridChain(gradient, row.eta, 200, 0.2, row.sigma**2)
        law = grid.stationary() if step == np.inf else grid.iterates(0, [step])[0]
        assert_tail_probability(law.survival(radius), row.delta)
    assert (found.radius_bound > found.radius).all()


def test_bounded_noise_and_minibatches_widen_the_tails_within_their_bounds(tmp_path):
    (tmp_path / "data.csv").write_text("a,label\n-1,0\n0.5,0\n0,1\n2,1\n")
    logistic = {"family": "logistic", "data": "data.csv", "noise": "bounded"}
    grid = {"chains": 20_000, "eta": 0.5, "delta": 0.01}
    full, mini = (
        measured(tmp_path, logistic | extra, **grid)[0].squeeze()
        for extra in ({}, {"minibatch": 1})
    )
    assert (mini.radius_stationary_low > full.radius_stationary_high).all()
    assert full.radius_stationary_low.sel(sigma=2) > full.radius_stationary_high.sel(sigma=0)
    assert (mini.radius_stationary < mini.radius_stationary_bound).all()


def test_every_statement_that_applies_holds(gaussian):
    found, run = gaussian
    examples = analysed("tails", *run)["tightness"]
    np.testing.assert_allclose(examples.proxy_ratio, examples.proxy_ratio_predicted, 1e-8)
    np.testing.assert_allclose(examples.decay_rate, examples.decay_rate_predicted, 1e-6)
    claims = all_claims({"tails": found, "tightness": examples})
    assert len(claims) == 12
    assert set(claims["verdict"]) == {"holds", "tight"}
