"""One contract for every family."""

import numpy as np
import pytest
from helpers import ROOT, assert_mean_is
from scipy.special import softmax

from ulastudy.common.arrays import operator_norm
from ulastudy.targets import Gaussian, Huber, Logcosh, Logistic, Python, Ridge, Skewed
from ulastudy.targets.references.sampled import reference_covariance


def matrix_gaussian(folder):
    np.savetxt(folder / "sigma.csv", [[2, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 0.5]], delimiter=",")
    return Gaussian(covariance=folder / "sigma.csv")


def logistic(folder, **settings):
    rng = np.random.default_rng(0)
    features = rng.normal(2, 3, (15, 2))
    table = np.column_stack([features, features[:, 0] + rng.normal(0, 2, 15) > 2])
    np.savetxt(folder / "data.csv", table, delimiter=",", header="a,b,label", comments="")
    return Logistic(data=folder / "data.csv", prior_sd=1.5, **settings)


FAMILIES = {
    "gaussian": lambda _: Gaussian(alpha=0.5, beta=8),
    "gaussian from a file": matrix_gaussian,
    "logcosh": lambda _: Logcosh(alpha=0.5, beta=4),
    "skewed": lambda _: Skewed(alpha=1, beta=4, width=0.5),
    "ridge": lambda _: Ridge(),
    "huber": lambda _: Huber(slope=3),
    "logistic": logistic,
    "python": lambda _: Python(file=ROOT / "config/examples/springs.py"),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_contract(name, tmp_path):
    family, rng = FAMILIES[name](tmp_path), np.random.default_rng(1)
    target = family.build(3)
    family.checked()
    x, shifts = rng.normal(0, 1.5, (40, 1, target.d)), 1e-5 * np.eye(target.d)

    slopes = (target.potential(x + shifts) - target.potential(x - shifts)) / 2e-5
    np.testing.assert_allclose(target.gradient(x)[:, 0], slopes, atol=1e-6)
    curvatures = np.linalg.eigvalsh(
        (target.gradient(x + shifts) - target.gradient(x - shifts)) / 2e-5
    )
    assert target.alpha - 1e-6 <= curvatures.min() <= curvatures.max() <= target.beta + 1e-6
    np.testing.assert_allclose(target.gradient(np.zeros(target.d)), 0, atol=1e-8)

    narrow = x.astype(np.float32)
    assert target.gradient(narrow).dtype == np.float32
    np.testing.assert_array_equal(narrow, x.astype(np.float32))
    np.testing.assert_allclose(target.gradient(narrow), target.gradient(x), atol=1e-4)

    # The oracle sums the density over a plain grid.
    points = np.stack(np.meshgrid(*[np.linspace(-9, 9, 101)] * 3), axis=-1).reshape(-1, 3)
    oracle = np.cov(points.T, aweights=softmax(-target.potential(points)), bias=True)
    reference = reference_covariance(target, 0.003, rng)
    assert reference.error <= 0.003 * reference.norm
    assert operator_norm(reference.covariance - oracle) < 2 * reference.error + 1e-4


def test_the_skewed_mean_is_not_the_mode():
    x = np.linspace(-9, 9, 2001)
    assert x @ softmax(-Skewed(alpha=1, beta=4).build(1).potential(x[:, None])) > 0.3


def test_ridge_variances_match_an_independent_pilot():
    np.testing.assert_allclose(Ridge(kappa=4).build(16).variances(), [0.6363, 0.8427], atol=5e-5)


def test_quadrature_survives_a_condition_number_of_1e8():
    reference = Logcosh(alpha=1, beta=1e8).build(1).known_reference()
    assert reference.norm == pytest.approx(1e-8, rel=1e-6)


def test_minibatch_gradients_are_unbiased_and_within_their_proxy(tmp_path):
    target, rng = logistic(tmp_path).build(), np.random.default_rng(0)
    x = np.tile([0.5, -1.0, 2.0], (50_000, 1))
    noise = target.minibatch_gradient(x, 4, rng) - target.gradient(x)
    assert_mean_is(noise, 0)
    for weight in 0.01, 0.1, 0.5:
        log_mgf = np.log(np.exp(weight * np.hstack([noise, -noise])).mean(axis=0))
        assert (0 < log_mgf.max() <= weight**2 * target.minibatch_proxy(4) / 2).all()
