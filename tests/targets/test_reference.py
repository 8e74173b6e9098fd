import numpy as np
import pandas as pd
import pytest
from helpers import GERMAN_CREDIT, needs_german_credit

import ulastudy
from ulastudy.common.arrays import operator_norm
from ulastudy.common.errors import InputError
from ulastudy.common.status import Status
from ulastudy.complexity import pilot
from ulastudy.targets import Functions, Gaussian, Logcosh, Logistic, Skewed
from ulastudy.targets.references import sampled
from ulastudy.targets.references.sampled import sampled_reference


@pytest.mark.parametrize(
    ("family", "d", "method"),
    [
        (Skewed(alpha=1, beta=4), 4, "importance sampling"),
        (Skewed(alpha=1, beta=9), 48, "Metropolis-adjusted Langevin"),
    ],
)
def test_both_methods_agree_with_quadrature_within_their_stated_error(family, d, method):
    target = family.build(d)
    found = sampled_reference(target, 0.02, np.random.default_rng(0))
    assert found.method == method
    assert found.error <= 0.02 * found.norm
    assert operator_norm(found.covariance - target.known_reference().covariance) < 1.5 * found.error


def test_the_stated_error_is_about_a_95_percent_bound():
    target = Logcosh(alpha=0.5, beta=4).build(3)
    truth = target.known_reference().covariance
    found = [sampled_reference(target, 0.1, np.random.default_rng(seed)) for seed in range(60)]
    ratios = np.array([operator_norm(each.covariance - truth) / each.error for each in found])
    assert (ratios > 1).sum() <= 3 + 4 * np.sqrt(60 * 0.05 * 0.95)
    assert ratios.max() > 0.7


@needs_german_credit
def test_german_credit_matches_the_published_standard_deviations():
    target = Logistic(data=GERMAN_CREDIT / "german_credit_numeric.csv").build()
    found = sampled_reference(target, 0.003, np.random.default_rng(0))
    published = pd.read_csv(GERMAN_CREDIT / "logistic_published.csv")
    np.testing.assert_allclose(
        np.diag(found.covariance) ** 0.5, published["standard_deviation"], 0.01
    )
    assert np.abs((target.mode - published["mean"]) / published["standard_deviation"]).max() < 0.5
    assert target.beta == pytest.approx(630.57, abs=0.01)
    assert operator_norm(target.laplace_covariance() - found.covariance) > 10 * found.error


@needs_german_credit
def test_german_credit_yields_a_gap_with_its_interval():
    target = Logistic(data=GERMAN_CREDIT / "german_credit_numeric.csv", tolerance=0.01)
    result = ulastudy.measure(target, epsilon=0.5, relative=True, replicates=48).squeeze()
    assert (result.status, result.step_rule) == ("ok", "capped")
    assert 0 < result.gap_low < result.gap < result.gap_high < np.inf


def shifted_gaussian(centre, beta=1):
    return Functions(
        d=2,
        alpha=1,
        beta=beta,
        potential=lambda x: np.sum((x - centre) ** 2, axis=-1) / 2,
        gradient=lambda x: x - centre,
    )


def test_a_target_centred_at_1e8_loses_no_accuracy():
    grid = {"eta": 0.1, "m": 50, "n": 2000, "N": 200, "replicates": 40}
    near, far = (ulastudy.measure(shifted_gaussian(centre), **grid) for centre in (0.0, 1e8))
    for name in "error_ula", "error_ep":
        np.testing.assert_allclose(far[name], near[name], rtol=1e-4)


def test_a_far_too_large_beta_neither_caps_eta_nor_passes_for_paper_as_setting():
    result = ulastudy.measure(
        shifted_gaussian(0.0, beta=1e8), epsilon=0.3, replicates=200
    ).squeeze()
    assert (result.status, result.eta_used) == ("ok", 0.15)
    assert np.isnan(result.cost_ula_paper)
    assert "η < 1/β" in str(result.paper_objection.values)


def test_an_epsilon_near_the_references_error_gets_a_status_that_names_the_setting(monkeypatch):
    monkeypatch.setattr(sampled, "_MOST_WORK", 0)
    line = Logcosh(alpha=0.5, beta=4).build(2)
    target = Functions(d=2, alpha=0.5, beta=4, potential=line.potential, gradient=line.gradient)
    result = ulastudy.measure(target, epsilon=0.01, replicates=40, route="simulation").squeeze()
    assert result.status == Status.REFERENCE
    assert np.isnan(result.gap)


@pytest.mark.parametrize("fault", ["gradient", "potential"])
def test_values_that_are_not_finite_far_out_get_no_weight(fault):
    """The proposal's tail reaches 8 standard deviations, where π has 10⁻¹⁵ of its mass."""
    met = []

    def spoilt(x, values, bad):
        far = np.abs(x) > 8
        met.append(far.any() and len(x) == sampled._DRAWS)
        return np.where(far, bad, values)

    functions = {
        "gradient": {"gradient": lambda x: spoilt(x, x, np.nan)},
        "potential": {"potential": lambda x: spoilt(x, x**2 / 2, -np.inf).sum(axis=-1)},
    }
    target = shifted_gaussian(0.0).model_copy(update=functions[fault]).build()
    found = sampled_reference(target, 0.003, np.random.default_rng(0))
    assert any(met)
    assert operator_norm(found.covariance - np.eye(2)) < 2 * found.error + 1e-12


def test_a_sampler_that_cannot_leave_the_mode_stops_and_says_so():
    target = Logcosh(alpha=1, beta=2).build(2)
    target.potential = lambda x: 1e6 * np.any(x != 0, axis=-1) + 1e12 * np.sum(x**2, axis=-1)
    with pytest.raises(InputError, match="makes no progress"):
        sampled_reference(target, 0.003, np.random.default_rng(0))


def test_a_pilot_whose_error_never_falls_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(pilot._Planner, "_shrinkage", lambda *_: 0.25)
    with pytest.raises(InputError, match="the pilot of ep makes no progress"):
        ulastudy.measure(Gaussian(), d=2, epsilon=0.2, n=100, replicates=30)


def test_a_nearly_gaussian_target_needs_only_the_first_attempt(monkeypatch):
    """Its variances are within 1% of the Gaussian's, so only that much is left to sample."""
    monkeypatch.setattr(sampled, "_MOST_WORK", 0)
    target = Logcosh(alpha=1, beta=1.01).build(40)
    found = sampled_reference(target, 0.003, np.random.default_rng(0))
    assert found.error < 0.003 * found.norm
    assert operator_norm(found.covariance - target.known_reference().covariance) < 2 * found.error
