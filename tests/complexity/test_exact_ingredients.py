"""The exact ingredients, against formulas and grids that share no code with them."""

import numpy as np
import pytest
from helpers import assert_mean_is, dynamics_of
from hypothesis import given
from hypothesis import strategies as st
from limit_helpers import FAMILIES, law_of

from ulastudy.complexity.limit.exact import has_exact_ingredients
from ulastudy.complexity.limit.symmetric_noise import symmetric_noise
from ulastudy.complexity.limit.windows import window_covariance, window_inflation, window_mean
from ulastudy.sampling.chains import Chains, empty_path
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Gaussian, Huber, Logcosh, Skewed
from ulastudy.targets.base import Offset
from ulastudy.theory.grid_chain import GridChain

rates = st.floats(-19, 0.5).map(lambda power: np.array([10.0**power]))


@given(rates, rates, st.integers(1, 60))
def test_window_sums_equal_the_sums_written_out(rate, other, length):
    steps = np.arange(length)
    falls = np.expm1(-rate * steps), np.expm1(-other * steps)
    lags = np.abs(steps[:, None] - steps)
    assert window_mean(rate, length) == pytest.approx(1 + falls[0].mean())
    assert window_inflation(rate, length) == pytest.approx(
        np.exp(-rate * lags).sum() / length, 1e-4
    )
    # Relative to the faster path's variance, which is what enters a norm.
    covariance = np.cov(falls, bias=True)
    assert abs(window_covariance(rate, other, length) - covariance[0, 1]) <= 2e-4 * covariance.max()


@pytest.mark.parametrize("start", ["mode", "spiked", Offset(offset=[3, -2, 1e3])])
@pytest.mark.parametrize("step_size", [1e-18, 0.01, 0.25, 0.45])  # ρ = 0 and ρ < 0 among them
@pytest.mark.parametrize("times", [(0, 0), (0.5, 0.01), (2, 3)])
def test_gaussian_start_up_bias_matches_extended_precision(start, step_size, times):
    family = Gaussian(alpha=1, beta=4, start=start, sigma=1)
    chain, law = dynamics_of(family, 3, step_size).exact_law, law_of(family, 3, step_size)
    burn_in, length = round(times[0] / step_size), 1 + round(times[1] / step_size)
    # Infinitely many chains lose nothing by subtracting their sample mean.
    lost = np.diag(chain.sample_mean_variance(burn_in, length))
    if start == "spiked":
        weights = np.mean(np.exp(np.log1p(-step_size) * np.linspace(1, length, min(length, 9999))))
        lost[0, 0] += 3 * (np.exp(np.log1p(-step_size) * burn_in) * weights) ** 2
    expected = chain.expected_single(burn_in, length) + lost - np.diag(chain.stationary_variance)
    found = law.start_up_bias(burn_in, length)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-9)
    assert law.start_up_norm(burn_in, length) >= np.linalg.norm(found, 2) * (1 - 1e-9)


@pytest.mark.parametrize("step_size", [1e-18, 0.004, 0.02, 0.4])
@pytest.mark.parametrize("start", ["mode", Offset(offset=[4, -1, 0.3])])
def test_the_grid_reproduces_a_gaussian(step_size, start):
    shared = {"alpha": 2, "beta": 2, "start": start, "sigma": 1}
    on_grid, closed = (law_of(kind(**shared), 3, step_size) for kind in (Logcosh, Gaussian))
    tolerance = 0.002 + 8 * step_size * (step_size < 0.005)  # the diffusion errs by a few ηβ
    assert on_grid.discretisation_norm == pytest.approx(closed.discretisation_norm, tolerance, 0)
    for times in (1, 0), (0, 5), (1, 0.3):
        window = round(times[0] / step_size, 0), 1 + round(times[1] / step_size, 0)
        bias = closed.start_up_bias(*window)
        assert np.abs(on_grid.start_up_bias(*window) - bias).max() < tolerance * np.abs(bias).max()
        np.testing.assert_allclose(
            on_grid.deviations(*window), closed.deviations(*window), rtol=tolerance
        )


@pytest.mark.parametrize("step_size", [0.002, 0.05, 0.45])
@pytest.mark.parametrize("offset", [0.0, -4.0, 7.0])
def test_skewed_biases_match_iterating_the_kernel(step_size, offset):
    family = Skewed(alpha=0.6, beta=2, start=Offset(offset=offset), sigma=0.5)
    law, target = law_of(family, 1, step_size), family.build(1)
    chain = GridChain(target.gradient, step_size, 15, 0.03, gradient_variance=0.25)
    stationary = chain.stationary().variance
    tolerance = 0.001 + 8 * step_size * (step_size < 0.005)
    excess = stationary - target.known_reference().norm
    assert law.discretisation_norm == pytest.approx(excess, rel=tolerance)
    steps = [round(time / step_size) for time in (0.5, 6, 14)]
    for step, iterate in zip(steps, chain.iterates(offset, steps), strict=True):
        shift = iterate.variance - stationary
        assert law.start_up_bias(step - 1, 1)[0, 0] == pytest.approx(shift, rel=tolerance)


@pytest.mark.parametrize(
    ("family", "step_size"), [(FAMILIES["skewed"], 0.2), (FAMILIES["anisotropic"], 0.45)]
)
@pytest.mark.parametrize("length", [1, 4, 40])
def test_fluctuations_have_the_variance_of_simulated_windows(family, step_size, length):
    dynamics, law, stream = (
        dynamics_of(family, 2, step_size),
        law_of(family, 2, step_size),
        Stream("windows"),
    )
    chains = Chains(dynamics, dynamics.start((40_000,), stream), stream)
    chains.advance(60)
    chains.fill(path := empty_path(length, chains.position))
    path = path.astype(float)
    path -= path.mean(axis=(0, 1))
    means = np.einsum("kri,krj->rij", path, path) / length
    variances = law.deviations(law.horizon, length) ** 2
    assert_mean_is(length * (means - means.mean(axis=0)) ** 2, variances)
    assert_mean_is(law.fluctuations(law.horizon, length, slice(None)) ** 2, variances)


@pytest.mark.parametrize("d", [2, 40, 600])
def test_any_part_of_the_noise_can_be_had_again(d):
    count = 2**21 // max(d, 16) ** 2 + 2
    noise = symmetric_noise(1, d, range(count))
    np.testing.assert_array_equal(noise, noise.mT)
    np.testing.assert_array_equal(noise[1:-1], symmetric_noise(1, d, range(1, count - 1)))
    assert len(np.unique(noise[:, -1, :2], axis=0)) == count


@pytest.mark.parametrize(
    ("family", "exact"),
    [
        (Skewed(alpha=0.6, beta=2), True),
        (Skewed(alpha=0.6, beta=2, sigma=1), True),
        (Skewed(alpha=0.6, beta=2, start="spiked"), False),
        (Skewed(alpha=0.6, beta=2, start=Offset(offset=1e40)), False),
        (Skewed(alpha=0.6, beta=2, sigma=1, noise="bounded"), False),
        (Huber(), False),
    ],
)
def test_what_is_not_exact_is_left_to_be_measured(family, exact):
    assert has_exact_ingredients(family, family.build(2)) == exact


def test_a_product_law_refuses_a_step_beyond_one_over_beta():
    assert law_of(Skewed(alpha=0.6, beta=2), 2, 0.6) is None
