import numpy as np
import pytest
from helpers import assert_mean_is
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from ulastudy.common.errors import InputError
from ulastudy.targets.lever import FACTOR, FACTOR_MEAN, Lever


@settings(max_examples=25, deadline=None, derandomize=True)
@given(d=st.integers(2, 2**14), kappa=st.floats(1e-3, 100))
def test_the_gradient_vanishes_at_the_mode(d, kappa):
    assert np.abs(Lever(kappa=kappa).build(d).gradient(np.zeros(d))).max() < 1e-7


def test_one_dimension_is_refused():
    with pytest.raises(InputError, match="d ≥ 2"):
        Lever().build(1)


@pytest.mark.parametrize("kappa", [0.1, 4, 100])
def test_the_reference_in_two_dimensions_matches_a_plain_grid(kappa):
    target = Lever(kappa=kappa).build(2)
    points = np.stack(np.meshgrid(*[np.linspace(-9, 11, 801)] * 2), axis=-1).reshape(-1, 2)
    oracle = np.cov(points.T, aweights=softmax(-target.potential(points)), bias=True)
    reference = target.known_reference()
    np.testing.assert_allclose(reference.covariance, oracle, atol=1e-7)
    assert reference.error < 1e-6


def test_the_reference_matches_exact_draws():
    """The softplus only lowers the density of independent coordinates, so rejection is exact."""
    d, rng, points = 12, np.random.default_rng(0), np.linspace(-8, 12, 4001)
    z = rng.choice(points, (600_000, d - 1), p=softmax(-FACTOR.potential(points[:, None])))
    y = rng.normal(size=len(z))
    argument = y + (z - FACTOR_MEAN).sum(axis=1) / np.sqrt(d - 1)
    kept = np.column_stack([y, z])[rng.random(len(y)) < (1 + np.exp(argument)) ** -4]
    centred = (kept - kept.mean(axis=0))[:, :3]
    covariance = Lever().build(d).known_reference().covariance
    assert_mean_is(centred[:, :, None] * centred[:, None], covariance[:3, :3])
