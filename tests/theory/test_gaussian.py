"""The closed forms against explicit matrices, and the grid chain against the closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ulastudy.theory.gaussian import GaussianChain
from ulastudy.theory.grid_chain import GridChain, gibbs_law


@given(
    st.floats(0.01, 1.95), st.floats(0, 3), st.floats(0, 4), st.integers(0, 9), st.integers(1, 20)
)
def test_closed_forms_match_the_unrolled_recursion(eta, spike, noise, m, n):
    steps = np.arange(m + 1, m + n + 1)
    lags = steps[:, None] - np.arange(1, m + n + 1)
    response = np.where(lags >= 0, (1 - eta) ** np.abs(lags), 0)
    from_mode = (2 * eta + eta**2 * noise) * response @ response.T
    joint = from_mode + spike**2 * np.outer((1 - eta) ** steps, (1 - eta) ** steps)
    chain = GaussianChain(np.ones(1), eta, spike=np.array([spike]), gradient_variance=noise)

    assert chain.variance(m + n)[0] == pytest.approx(joint[-1, -1])
    assert chain.expected_single(m, n)[0, 0] == pytest.approx(np.trace(joint) / n - joint.mean())
    assert chain.sample_mean_variance(m, n)[0] == pytest.approx(from_mode.mean())
    assert chain.joint_top_eigenvalue(m, n) == pytest.approx(np.linalg.eigvalsh(from_mode)[-1])


def test_grid_chain_reproduces_the_gaussian_laws():
    exact = GaussianChain(np.array([2.0]), 0.3, np.array([3.0]), gradient_variance=1.5)
    grid = GridChain(lambda x: 2 * x, 0.3, reach=12, spacing=0.01, gradient_variance=1.5)
    stationary, (third,) = grid.stationary(), grid.iterates(3.0, [3])
    target = gibbs_law(lambda x: (x**2).sum(axis=-1), grid.points)

    assert stationary.variance == pytest.approx(exact.stationary_variance[0], rel=1e-9)
    assert third.variance == pytest.approx(exact.variance(3)[0], rel=1e-9)
    assert third.wasserstein(stationary) == pytest.approx(exact.wasserstein_to_stationary(3), 1e-3)
    assert stationary.wasserstein(target) == pytest.approx(exact.wasserstein_to_target, 1e-3)
    radii = np.array([1.0, 3.0, 7.0])
    tail = 2 * stats.norm.sf(radii / np.sqrt(exact.stationary_variance[0]))
    np.testing.assert_allclose(stationary.survival(radii), tail, rtol=2e-3)
