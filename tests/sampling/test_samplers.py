"""Both samplers against the exact finite-step laws of a Gaussian."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import assert_mean_is, dynamics_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ulastudy.common.arrays import operator_norm, top_direction
from ulastudy.common.errors import DivergenceError
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.segments import LongChains
from ulastudy.sampling.single_chain import single_chain
from ulastudy.targets import Gaussian, Logcosh

VARIANTS = [
    {},
    {"start": "spiked"},
    {"start": {"offset": [3, -2, 1]}},
    {"start": {"offset": 1e4}},
    {"sigma": 2},
]


def grid_of(dynamics, scheme, burn_ins, sizes, replicates, n_chains=1):
    """Means and covariances, by burn-in, size and replicate."""
    d, shape = dynamics.target.d, (len(burn_ins), len(sizes), replicates)
    means, covariances = np.full((*shape, d), np.nan), np.full((*shape, d, d), np.nan)
    grid = Grid(scheme, burn_ins, sizes, n_chains)
    for block, (i, j, mean, covariance) in estimates(
        dynamics, Stream(scheme), grid, grid.blocks(d, replicates)
    ):
        means[i, j, block], covariances[i, j, block] = mean, covariance
    return means, covariances


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_single_chain_has_the_exact_expectation(variant):
    dynamics = dynamics_of(Gaussian(alpha=1, beta=4, **variant), 3, 0.1)
    burn_ins, lengths = [0, 3, 40], [2, 7, 300]
    _, covariances = grid_of(dynamics, "ula", burn_ins, lengths, 6000)
    for i, j in np.ndindex(3, 3):
        assert_mean_is(
            covariances[i, j], dynamics.exact_law.expected_single(burn_ins[i], lengths[j])
        )


@pytest.mark.parametrize("scheme", ["ep", "wishart"])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_parallel_chains_have_the_exact_law(variant, scheme):
    dynamics = dynamics_of(Gaussian(alpha=1, beta=4, **variant), 3, 0.1)
    burn_ins, counts, law = [0, 3, 40], [2, 7, 100], dynamics.exact_law
    means, covariances = grid_of(dynamics, scheme, burn_ins, counts, 3000)
    for i, j in np.ndindex(3, 3):
        m, n_chains = burn_ins[i], counts[j]
        assert_mean_is(means[i, j], law.mean(m + 1))
        assert_mean_is(covariances[i, j], law.expected_parallel(m, n_chains))
        scaled = n_chains * covariances[i, j, :, 0, 0] / law.variance(m + 1)[0]
        assert stats.kstest(scaled, stats.chi2(n_chains - 1).cdf).pvalue > 1e-5


def test_the_wishart_shortcut_gives_the_errors_of_simulation_also_when_singular():
    dynamics = dynamics_of(Gaussian(alpha=1, beta=3, start="spiked"), 6, 0.1)
    truth = dynamics.target.known_reference().covariance
    simulated, drawn = (
        operator_norm(grid_of(dynamics, scheme, [1, 20], [3, 6, 200], 3000)[1] - truth)
        for scheme in ("ep", "wishart")
    )
    assert stats.ks_2samp(simulated, drawn, axis=-1).pvalue.min() > 1e-5


def test_bounded_gradient_noise_is_plus_or_minus_sigma():
    dynamics = dynamics_of(Gaussian(sigma=3, noise="bounded"), 2, 0.1)
    noise = dynamics.gradient(Stream(0))(np.zeros((5000, 2), np.float32))
    assert set(noise.ravel()) == {-3, 3}
    assert_mean_is(noise, 0)
    assert dynamics.exact_law is None


def test_pooling_chains_that_keep_one_draw_is_ep_ula():
    dynamics = dynamics_of(Gaussian(alpha=1, beta=4), 2, 0.1)
    _, covariances = grid_of(dynamics, "ula", [4], [1], 4000, n_chains=5)
    assert_mean_is(covariances[0, 0], dynamics.exact_law.expected_parallel(4, 5))


def test_pooled_chains_lose_a_kth_of_the_variance_of_the_mean():
    dynamics = dynamics_of(Gaussian(alpha=1, beta=4), 2, 0.1)
    law, (_, covariances) = (
        dynamics.exact_law,
        grid_of(dynamics, "ula", [2], [30], 4000, n_chains=4),
    )
    regained = np.diag(law.sample_mean_variance(2, 30)) * (1 - 1 / 4)
    assert_mean_is(covariances[0, 0], law.expected_single(2, 30) + regained)


@pytest.mark.parametrize(("d", "offset"), [(1, 0), (2, 0), (9, 0), (2, 1e12)])
def test_streamed_moments_equal_those_of_the_stored_path(d, offset, monkeypatch):
    path, pieces = np.full((1300, 4, d), np.nan), LongChains._pieces  # path[k] is X_{k+1}

    def store_and_yield(*arguments):
        for piece in pieces(*arguments):
            path[piece.steps_before] = piece.points
            yield piece

    monkeypatch.setattr(LongChains, "_pieces", store_and_yield)
    dynamics = dynamics_of(Logcosh(alpha=1, beta=3, start={"offset": offset}), d, 0.2)
    burn_ins, lengths = [0, 5, 300], [3, 295, 1000]
    found = list(single_chain(dynamics, Stream(3), burn_ins, lengths, replicates=4))
    assert len(found) == 9
    for i, j, mean, covariance in found:
        window = path[burn_ins[i] : burn_ins[i] + lengths[j], 1]
        expected = np.atleast_2d(np.cov(window.T, bias=True))
        np.testing.assert_allclose(covariance[1], expected, atol=1e-5 * operator_norm(expected))
        np.testing.assert_allclose(mean[1], window.mean(axis=0), rtol=1e-5, atol=1e-5)


@given(st.integers(1, 12), st.integers(1, 9), st.lists(st.integers(1, 20), min_size=1, max_size=4))
def test_sums_do_not_depend_on_how_draws_are_split(d, replicates, sizes):
    draws = np.random.default_rng(0).normal(1, 2, (sum(sizes), replicates, d))
    sums = Sums.zeros(replicates, d)
    for part in np.split(draws, np.cumsum(sizes)[:-1]):
        sums.add(part)
    centred = draws - draws.mean(axis=0)
    expected = np.einsum("tri,trj->rij", centred, centred) / len(draws)
    np.testing.assert_allclose(sums.moments()[1], expected, atol=1e-10)


def test_float32_changes_no_result_in_a_long_run_of_small_steps():
    """Five relaxation times at αη = 10⁻⁵, with the same noise in both precisions."""
    narrow = dynamics_of(Logcosh(alpha=1, beta=2), 2, 1e-5)
    wide = replace(narrow, target=narrow.family.build(2))
    wide.target.single_precision = False
    assert (narrow.dtype, wide.dtype) == (np.float32, np.float64)
    single, double = (
        next(single_chain(each, Stream(0), [0], [500_000], 8)).covariance for each in (narrow, wide)
    )
    assert operator_norm(single - double).max() < 1e-3 * operator_norm(double).std()


@pytest.mark.parametrize(("settings", "step_size"), [({}, 1e-9), ({"start": {"offset": 1e3}}, 0.1)])
def test_float64_takes_over_where_float32_would_show(settings, step_size):
    assert dynamics_of(Gaussian(**settings), 2, step_size).dtype == np.float64


@pytest.mark.parametrize("scheme", ["ula", "ep"])
def test_divergence_is_an_error(scheme):
    with pytest.raises(DivergenceError):
        grid_of(dynamics_of(Gaussian(), 2, 2.5), scheme, [500], [10], 4)


def test_the_spike_follows_the_top_eigenvector_and_the_first_axis_on_ties():
    np.testing.assert_allclose(top_direction(np.eye(3)), [1, 0, 0])
    np.testing.assert_allclose(
        top_direction(np.array([[2, -1], [-1, 2.0]])), [0.5**0.5, -(0.5**0.5)]
    )
