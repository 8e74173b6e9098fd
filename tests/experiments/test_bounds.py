"""Decomposition, concentration, ingredients, and the verdicts drawn from them."""

import numpy as np
import pytest
import xarray as xr
from helpers import dataset_of, simulate, standard_error
from scipy import stats

from ulastudy.datasets.claims import Statement, judge
from ulastudy.datasets.tidy import Measured, dataset_from, table_of
from ulastudy.report.claims import all_claims
from ulastudy.theory import paper_a
from ulastudy.theory.bound import Bound

# A logcosh with β = α is N(0, 1), but takes the Monte Carlo route.
TARGETS = {"exact": {"family": "gaussian"}, "sampled": {"family": "logcosh"}}
GRID = {"d": 1, "eta": 0.1, "m": [0, 10, 150], "n": [30, 300, 3000], "N": [10, 100, 1000]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sections = {
        "covariance": {"replicates": 256, "grid": GRID},
        "decomposition": {},
        "concentration": {},
    }
    return simulate(tmp_path_factory.mktemp("bounds"), targets=TARGETS, **sections)


def test_sampled_biases_match_the_exact_ones_within_their_noise_floor(run):
    exact, sampled = (
        dataset_of("decomposition", *run).sel(target=name).squeeze() for name in TARGETS
    )
    assert exact.noise_floor.isnull().all()
    assert (abs(sampled.start_up - exact.start_up) < 2 * sampled.noise_floor).all()
    allowed = 4 * standard_error(sampled, "discretisation")
    assert (abs(sampled.discretisation - exact.discretisation) < allowed).all()


def test_only_the_single_chains_start_up_bias_falls_with_the_sample_size(run):
    bias = dataset_of("decomposition", *run).sel(target="exact").squeeze().start_up
    assert bias.sel(estimator="ula")[1] / bias.sel(estimator="ula")[2] == pytest.approx(
        10, rel=0.05
    )
    assert bias.sel(estimator="ep")[1] / bias.sel(estimator="ep")[2] < 1.1


def test_parallel_fluctuations_have_the_chi_square_quantile(run):
    for row in (
        table_of(dataset_of("concentration", *run), "fluctuation")
        .query("estimator == 'ep'")
        .itertuples()
    ):
        law = stats.chi2(row.draws - 1, scale=1 / 0.95 / row.draws)
        inside = law.cdf(law.mean() + row.fluctuation) - law.cdf(law.mean() - row.fluctuation)
        assert abs(inside - 0.9) < 4 * np.sqrt(0.9 * 0.1 / row.replicates)


def verdicts(**datasets):
    return all_claims(datasets).set_index("statement")["verdict"]


def test_a_deliberately_false_bound_is_violated(run, monkeypatch):
    assert verdicts(concentration=dataset_of("concentration", *run))["Proposition 15"] == "holds"
    true = paper_a.proposition15
    monkeypatch.setattr(paper_a, "proposition15", lambda *given: Bound(true(*given).value / 100))
    assert verdicts(concentration=dataset_of("concentration", *run))["Proposition 15"] == "violated"


@pytest.mark.parametrize(
    ("measured", "bound", "verdict"),
    [
        (Measured(1, 0.9, 1.1), Bound(2), "holds"),
        (Measured(1, 0.9, 1.1), Bound(0.95), "tight"),
        (Measured(1, 0.9, 1.1), Bound(0.7), "violated"),
        (Measured(1, 0.9, 1.1), Bound(np.nan, "needs luck"), "not applicable"),
    ],
)
def test_verdicts_allow_for_monte_carlo_error(measured, bound, verdict):
    dataset = dataset_from([{"d": 2, "x": measured, "x_bound": bound}], ["d"])
    row = judge(Statement("x", "x", "x"), dataset)
    assert (row["verdict"], row.get("reason", "")) == (verdict, bound.reason)


def test_of_the_ingredients_only_the_printed_proposition_9_2_fails(tmp_path):
    targets = TARGETS | {"skewed": {"family": "skewed", "beta": 4}}
    section = {"d": [1, 3], "eta_beta": [0.02, 0.5], "steps": [1, 2, 4, 8, 16, 32, 64, 1000]}
    found = dataset_of("ingredients", *simulate(tmp_path, targets=targets, ingredients=section))
    outcome = verdicts(ingredients=found)
    assert outcome[outcome != "holds"].to_dict() == {
        "Proposition 9(2), as printed, at E3": "violated"
    }
    assert found.counterexample**2 > 106.2 > 102 > found.counterexample_printed_bound**2
    sharpness = (found.joint_constant / found.joint_constant_bound).sel(target="exact", step=1000)
    assert (sharpness > 0.97).all()
    for name in "iterate_moment", "iterate_distance":  # the grid against the closed forms
        exact, grid = (found[name].sel(target=target, step=8, drop=True) for target in TARGETS)
        xr.testing.assert_allclose(exact, grid, rtol=0.02, atol=1e-5)
