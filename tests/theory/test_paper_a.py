import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulastudy.common.arrays import operator_norm
from ulastudy.theory import paper_a
from ulastudy.theory.gaussian import GaussianChain
from ulastudy.theory.paper_a import Setting

positive = st.floats(0.01, 100)


@pytest.mark.parametrize(
    ("bound", "reason"),
    [
        (paper_a.theorem1(Setting(1, 4, 2, 0.25), 100, 1000, 0.1), "η < 1/β"),
        (paper_a.theorem1(Setting(1, 1, 2, 0.1, start_moment=1e6), 0, 1000, 0.1), "burn-in"),
        (paper_a.proposition4(Setting(1, 1, 2, 0.1, start_lsi=9), 0), "burn-in"),
        (paper_a.proposition15(Setting(1, 1, 1, 0.1, start_lsi=1e4), 1000, 0.1), "E5"),
        (paper_a.lemma6(Setting(1, 1, 1, 0.1, exact_gradient=False), 3), "exact gradients"),
        (paper_a.single_start_up_bias(Setting(1, 1, 1, 1.5), 3, 10), "η < 1/β"),
        (paper_a.lemma5(1, 0.5, 1, 1), "< 1"),
    ],
)
def test_outside_its_hypotheses_a_bound_is_nan_with_the_reason(bound, reason):
    assert math.isnan(bound.value)
    assert reason in bound.reason


@pytest.mark.parametrize("proposition", [paper_a.proposition2, paper_a.proposition3])
def test_no_prescription_for_a_large_epsilon(proposition):
    plan = proposition(4, 4, 2, 0.3, 0.1)
    assert math.isnan(plan.cost)
    assert "ε ≤ min(1, 1/α)" in plan.reason


@given(positive, positive, positive)
def test_lemma11_bounds_the_minimum(a, b, c):
    best = min(c, b / (2 * a))
    assert a * best**2 - b * best <= paper_a.lemma11(a, b, c) * (1 - 1e-12)


@given(positive, positive, positive, st.floats(1e-9, 0.9))
def test_lemma12_inverts_the_tail_bound(a, b, c, delta):
    t = paper_a.lemma12(a, b, c, delta)
    assert math.exp(c - min(a * t**2, b * t)) == pytest.approx(delta)


@given(st.floats(0.001, 0.49), st.integers(1, 50))
def test_lemma5_bounds_the_chi_square_mgf(weight, d):
    assert -d / 2 * math.log1p(-2 * weight) <= paper_a.lemma5(d, weight, 1, 1).value


@given(
    st.lists(st.floats(0.1, 10), min_size=1, max_size=3),
    st.floats(0.001, 0.99),
    st.floats(-30, 30),
    st.integers(0, 200),
    st.integers(2, 5000),
)
def test_the_bias_bounds_hold_on_gaussians(precisions, fraction, offset, burn_in, size):
    precisions = np.array(precisions)
    d, eta = len(precisions), fraction / precisions.max()
    chain = GaussianChain(precisions, eta, np.full(d, offset))
    setting = Setting(precisions.min(), precisions.max(), d, eta, d * offset**2)
    parallel = chain.expected_parallel(burn_in, size) - np.diag(chain.stationary_variance)
    assert chain.discretisation_bias <= paper_a.discretisation_bias(setting).value
    assert operator_norm(parallel) <= paper_a.parallel_start_up_bias(setting, burn_in, size).value
    single = paper_a.single_start_up_bias(setting, burn_in, size).value
    assert chain.single_start_up_bias(burn_in, size) <= single
