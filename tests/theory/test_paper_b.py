import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from ulastudy.targets import Huber, Logcosh
from ulastudy.theory.grid_chain import GridChain
from ulastudy.theory.paper_b import SubExponential, SubGaussian, huber_decay_rate, log_phi

points = st.lists(st.floats(-50, 50), min_size=1, max_size=5).map(np.array)


@given(st.integers(3, 60), st.floats(0.01, 40))
def test_lemma_3_2_the_series_is_the_spherical_average_and_the_bessel_form(d, z):
    first_coordinate = stats.beta((d - 1) / 2, (d - 1) / 2, loc=-1, scale=2)
    average = integrate.fixed_quad(lambda v: np.exp(z * v) * first_coordinate.pdf(v), -1, 1, n=400)
    order = d / 2 - 1
    bessel = special.gamma(order + 1) * (2 / z) ** order * special.iv(order, z)
    assert np.exp(log_phi(d, z)) == pytest.approx(average[0], rel=1e-5)
    assert np.exp(log_phi(d, z)) == pytest.approx(bessel, rel=1e-10)


@pytest.mark.parametrize("d", [1, 2, 10])
def test_lemma_3_3_gaussian_noise_multiplies_phi_by_a_constant(d):
    weight, deviation, x = 0.6, 0.8, np.linspace(1, 2, d)
    noisy = x + deviation * np.random.default_rng(d).standard_normal((50_000, d))
    values = np.exp(log_phi(d, weight * np.linalg.norm(noisy, axis=1)))
    expected = np.exp((weight * deviation) ** 2 / 2 + log_phi(d, weight * np.linalg.norm(x)))
    assert abs(values.mean() - expected) < 5 * stats.sem(values)


@given(points, st.floats(0.001, 0.499))
def test_lemma_4_2_a_gradient_step_contracts_up_to_two_over_m(x, eta):
    target = Logcosh(alpha=1, beta=4).build(len(x))
    contraction = SubGaussian(1, 4, len(x), eta).contraction
    assert contraction == pytest.approx(max(abs(1 - eta), abs(1 - 4 * eta)))
    assert np.linalg.norm(x - eta * target.gradient(x)) <= contraction * np.linalg.norm(x) + 1e-12


@given(points, st.floats(0.05, 5), st.floats(0.01, 1))
def test_lemma_5_3_a_gradient_step_makes_progress_far_out(x, slope, fraction):
    eta = fraction / slope
    bound = SubExponential(slope, slope / 2, slope, len(x), eta)
    x[0] += math.copysign(bound.progress_radius, x[0])
    moved = x - eta * Huber(slope=slope).build(len(x)).gradient(x)
    assert np.linalg.norm(moved) <= np.linalg.norm(x) - bound.progress


def test_radii_outside_the_hypotheses_are_nan_with_the_reason():
    for bound, reason in [
        (SubGaussian(1, 4, 2, 0.5).radius(0.1), "η < 2/M"),
        (SubGaussian(0, 4, 2, 0.1).radius(0.1), "strongly convex"),
        (SubExponential(0.5, 0.25, 0.5, 1, 2.1).radius(0.1), "η ≤ 1/M"),
    ]:
        assert math.isnan(bound.value)
        assert reason in bound.reason


@pytest.mark.parametrize(("eta", "variance"), [(0.1, 0), (2.0, 0), (1.0, 4.0)])
def test_the_huber_fixed_point_decays_at_the_random_walk_rate(eta, variance):
    rate = huber_decay_rate(0.5, eta, variance)
    gradient = Huber(slope=0.5).build(1).gradient
    law = GridChain(gradient, eta, 60 / rate, 0.25, variance).stationary()
    near, far = law.survival(np.round(np.array([15, 30]) / rate, 0) * 1.0)
    assert math.log(near / far) / (15 / rate) == pytest.approx(rate, rel=1e-4)
