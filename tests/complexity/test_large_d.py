"""The limit law without matrices, against matrices that are drawn in full."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import brentq

from ulastudy.complexity.large_d.answers import gaps
from ulastudy.complexity.large_d.costs import least_costs, sizes
from ulastudy.complexity.large_d.edge import Edges, edge_formula
from ulastudy.complexity.large_d.law import gaussian_law
from ulastudy.complexity.limit.gaussian import GaussianLaw
from ulastudy.complexity.limit.optimum import optimum
from ulastudy.complexity.limit.schemes import Parallel, Pooled
from ulastudy.sampling.noise import Stream
from ulastudy.theory.gaussian import GaussianChain

FORMULA = Edges(np.ones_like(Edges.draw(2, 1, np.random.default_rng(0)).factors))  # for d → ∞


def gaussian_gaps(d, spiked, epsilon, seed=0):
    def laws_at(step_size):
        return [gaussian_law(d, spiked, step_size, epsilon)]

    return gaps(laws_at, epsilon, 0.1, d, Stream(seed))


def assert_agrees(draws, other, other_deviation):
    """Within four standard errors of the two together."""
    assert abs(draws[0] - other) < 4 * math.hypot(np.std(draws[1:]), other_deviation)


@pytest.mark.parametrize("d", [2, 9, 60])
def test_tridiagonal_draws_have_the_law_of_a_full_matrix(d):
    rng, count = np.random.default_rng(d), 1500
    edges = Edges.draw(d, count, rng)
    noise = rng.normal(size=(count, d, d))
    matrices = (noise + noise.mT) / math.sqrt(2 * d)
    for loudness in 0.5, 1.0, 2.2, 9.0:
        root = np.sqrt(np.append(loudness, np.ones(d - 1)))
        eigenvalues = np.linalg.eigvalsh(root[:, None] * matrices * root)
        for side, oracle in enumerate((eigenvalues[:, -1], -eigenvalues[:, 0])):
            drawn = edges.top(np.array([loudness]), side)[0]
            # Only the upper half can decide a size, and at d = 2 the rest reaches below zero.
            floor = np.median(oracle)
            test = stats.ks_2samp(np.maximum(drawn, floor), np.maximum(oracle, floor))
            assert test.pvalue > 1e-4


def test_a_huge_matrix_has_the_tracy_widom_law_and_the_outlier_of_the_formula():
    d, count = 2**18, 400
    quiet, loud = Edges.draw(d, count, np.random.default_rng(0)).top(np.array([1.0, 4.0]), 0)
    bisection_error = 2e-4
    mean, deviation = -1.2065, 1.268  # of the Tracy–Widom law for real matrices
    expected = 2 + mean * d ** (-2 / 3)
    tolerance = 4 * deviation * d ** (-2 / 3) / math.sqrt(count) + bisection_error / 4
    assert abs(quiet.mean() - expected) < tolerance
    assert abs(loud.mean() - 4 / math.sqrt(3)) < 4 * stats.sem(loud) + bisection_error


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    bulk=st.floats(-0.9, 0.9),
    special=st.floats(-0.9, 0.9),
    coupling=st.floats(0.2, 3),
)
def test_the_formula_solves_the_outlier_condition(bulk, special, coupling):
    """With ε = 1 and entries of variance s²/d, each side needs 1 ∓ θ ≥ coupling·s²·g(1 ∓ b)."""

    def slack(s, sign):
        room = 1 - sign * bulk
        stieltjes = (room - math.sqrt(max(0, room**2 - 4 * s**2))) / (2 * s**2)
        return 1 - sign * special - coupling * s**2 * stieltjes

    allowed = []
    for sign in 1, -1:
        edge = (1 - sign * bulk) / 2
        allowed.append(edge if slack(edge, sign) >= 0 else brentq(slack, 1e-4, edge, (sign,)))
    biases, scales = np.diag([special, bulk])[None], np.diag([coupling, 1.0])[None]
    assert sizes(1, biases, scales, FORMULA, 1.0, 0.1) == pytest.approx(min(allowed) ** -2)


def test_the_formula_is_continuous_where_the_outlier_leaves_the_bulk():
    np.testing.assert_allclose(edge_formula(np.array([0.1, 2, 2.001, 5])), [2, 2, 2, 2.5], 1e-6)


@pytest.mark.parametrize(
    ("d", "by_formula", "by_matrices"), [(128, 6.32, 6.56), (512, 7.04, 7.21), (1024, 7.39, 7.52)]
)
def test_the_spiked_gap_matches_an_independent_pilot(d, by_formula, by_matrices):
    costs = least_costs(gaussian_law(d, True, 5e-4, 1e-3), FORMULA, 1e-3, 0.1)
    assert costs.parallel / costs.single == pytest.approx(by_formula, abs=0.01)
    found, _ = gaussian_gaps(d, True, 1e-3)
    assert_agrees(found.parallel / found.single, by_matrices, 0.005 * by_matrices)


@pytest.mark.parametrize("target", ["gaussian", "spiked"])
def test_costs_match_the_reference_table(target):
    table = pd.read_csv(ROOT / "tests/reference/limit.csv")
    rows = table.query("target == @target and d >= 8 and eta == epsilon / 2 and epsilon < 0.01")
    assert len(rows) == 3
    for row in rows.itertuples():
        found, _ = gaussian_gaps(row.d, target == "spiked", row.epsilon)
        assert found.step_size == row.eta
        assert_agrees(found.parallel / found.single, row.gap, 0.005 * row.gap)
        assert_agrees(found.single, row.cost_ula, 0.01 * row.cost_ula)
        assert_agrees(found.parallel, row.cost_ep, 0.01 * row.cost_ep)


def test_both_step_sizes_match_the_solver_that_draws_matrices():
    d, epsilon = 48, 0.004
    for found in gaussian_gaps(d, True, epsilon):
        chain = GaussianChain(np.ones(d), found.step_size, spike=math.sqrt(d) * np.eye(d)[0])
        law = GaussianLaw(chain, 512, seed=1)
        single, parallel = (
            optimum(law, scheme, epsilon, 0.1, seed=1).cost for scheme in (Pooled(), Parallel())
        )
        for mine, theirs in (found.single, single), (found.parallel, parallel):
            assert_agrees(mine, theirs[0], np.std(theirs[1:]))


def test_from_the_mode_the_gap_is_half_the_log_of_two_over_epsilon_at_any_d():
    found, _ = gaussian_gaps(2**20, False, 1e-6)
    assert found.parallel[0] / found.single[0] == pytest.approx(math.log(2e6) / 2, rel=1e-3)


@pytest.mark.parametrize("height", [0.6, 2])
def test_a_burn_in_counts_only_if_every_longer_one_succeeds_too(height):
    """The bias returns around time 4.4, to this many times ε, and is over half that until 4.5."""
    law, epsilon = gaussian_law(2**20, False, 1e-6, 0.01), 0.01
    relapse = height * epsilon * np.exp(-((law.times - 4.4) ** 2) / 0.02)
    relapsing = replace(law, start_up_bias=law.start_up_bias - relapse[:, None, None] * np.eye(2))
    assert least_costs(law, FORMULA, epsilon, 0.1).burn_in_time < 4
    assert least_costs(relapsing, FORMULA, epsilon, 0.1).burn_in_time > 4.5
    assert 4.5 < relapsing.burn_in_time(height * epsilon / 2) < 4.55
