"""`replicates: auto` at a small δ: enough for the documented interval, and never refused."""

from itertools import product

import numpy as np
import pytest
from helpers import one_cell, standard_error, study_from
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from ulastudy.common.errors import InputError
from ulastudy.complexity.expectation import expect
from ulastudy.complexity.pilot import make_plan
from ulastudy.complexity.replicates import auto_replicates, replicate_bytes
from ulastudy.experiments.covariance.complexities import read_cell
from ulastudy.experiments.settings import Limits

TARGETS = {"t": {"family": "gaussian"}}


def study(folder, **sections):
    return study_from(folder, {"name": "a", "targets": TARGETS, **sections})


@pytest.mark.parametrize("delta", [0.1, 0.2, 0.5])
def test_the_documented_counts(delta):
    counts = [auto_replicates(d, delta, coarse=False) for d in (1, 2, 8, 32, 128)]
    assert counts == [5056, 5056, 896, 192, 192]
    assert [auto_replicates(d, delta, coarse=True) for d in (2, 8)] == [2 * counts[1], counts[2]]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 1024), st.floats(1e-7, 0.5), st.booleans(), st.integers(1, 10**6))
def test_only_the_least_counts_may_pass_the_memory_limit(d, delta, coarse, points):
    count = auto_replicates(d, delta, coarse, points)
    least = max(3 / delta, auto_replicates(d, 0.1, coarse))
    assert count >= least
    assert count < least + 1 or count * replicate_bytes(points) < Limits().memory


@pytest.mark.parametrize("delta", [0.05, 0.01, 0.001, 0.0001])
def test_the_count_gives_ten_percent_for_a_one_sided_normal_error(delta):
    """The hardest limit law. Its n goes like q², for the quantile q, and the gap has two n."""
    count, quantile = auto_replicates(2, delta, coarse=False), stats.norm.isf(delta)
    quantile_error = np.sqrt(delta * (1 - delta) / count) / stats.norm.pdf(quantile)
    half_width = 1.96 * np.sqrt(2) * 2 * quantile_error / quantile
    assert 0.05 < half_width < 0.11  # the cap on memory binds at the smallest δ


@pytest.mark.parametrize("delta", [0.01, 0.001, 0.0001, 0.00002])
def test_a_small_delta_is_not_refused(delta, tmp_path):
    for d, epsilon in product([1, 2, 8, 128], [0.05, 0.2, 0.4]):
        one = {"delta": delta, "d": d, "epsilon": epsilon}
        covariance = {"delta": delta, "grid": {"d": d, "epsilon": epsilon}}
        found = study(tmp_path, covariance=covariance, frontier=one, sensitivity=one).design()
        cell = found.cells("covariance")[0].cell
        assert cell.replicates >= 3 / delta
        if d <= 2 and epsilon >= 0.2:
            assert expect(cell).budget_used < 1


def test_a_delta_too_small_for_any_count_is_named(tmp_path):
    with pytest.raises(InputError, match=r"3000000 replicates for delta = 1e-06.*limits.memory"):
        study(tmp_path, covariance={"delta": 1e-6, "grid": {"d": 2, "epsilon": 0.2}})


def wishart(generator, degrees, count):
    """Entries 11, 22 and 12 of standard 2 × 2 Wishart matrices, by Bartlett's decomposition."""
    first, across = generator.chisquare(degrees, count), generator.standard_normal(count)
    second = generator.chisquare(degrees - 1, count) + across**2
    return np.array([first, second, np.sqrt(first) * across])


def true_gap(eta, epsilon, delta, draws=2_000_000):
    """On N(0, I₂) without the package, and good to about 1%."""
    variance, decay = 1 / (1 - eta / 2), 1 - eta

    def excess(entries):
        first, second, across = entries
        errors = abs((first + second) / 2 - 1) + np.hypot((first - second) / 2, across)
        return np.quantile(errors, 1 - delta) - epsilon

    def single(n):
        # A chain's Fourier coefficients are independent, so a band of them is one Wishart matrix.
        generator = np.random.default_rng(0)
        spectrum = 2 * eta / (1 + decay**2 - 2 * decay * np.cos(np.pi * np.arange(1, n) / n))
        bands = np.split(spectrum, np.geomspace(n * eta / 16, n, 16).astype(int)[:-1])
        total = sum(band.mean() * wishart(generator, len(band), draws) for band in bands)
        start_up = variance * decay**2 / (1 - decay**2)
        return excess((total - start_up * np.array([[1], [1], [0]])) / n)

    def chains(m):
        scale = variance * (1 - decay ** (2 * m + 2))
        ends = [1000, 1500, 2500, 6000]
        found = [excess(scale * wishart(np.random.default_rng(N), N - 1, draws) / N) for N in ends]
        return np.exp(np.interp(0, -np.log1p(np.divide(found, epsilon)), np.log(ends)))

    needed = {m: chains(m) for m in [*range(7, 13), 100]}
    parallel = min((m + 1) * max(needed[m], needed[100]) for m in needed)
    return parallel / optimize.brentq(single, 1e4, 2e4, xtol=30)


@pytest.mark.slow
def test_the_gap_at_a_small_delta_has_an_honest_interval(tmp_path):
    cell = one_cell(tmp_path, TARGETS["t"], delta=0.001, grid={"d": 2, "epsilon": 0.2})
    row = read_cell(cell, 0.2).row()
    gap, low, high = row["gap"]
    assert row["status"] == "ok"
    assert 0.9 * gap < low < high < 1.1 * gap
    error = standard_error({"gap_low": low, "gap_high": high}, "gap")
    assert abs(gap - true_gap(0.1, 0.2, 0.001)) < 3 * np.hypot(error, 0.01 * gap)


def test_a_large_explicit_grid_at_a_small_delta_is_not_refused(tmp_path):
    axes = {"m": list(range(200)), "n": {"from": 1e3, "to": 1e6, "per_octave": 4}}
    covariance = {"delta": 0.001, "grid": {"d": 2, "epsilon": 0.2} | axes}
    assert (
        study(tmp_path, covariance=covariance).design().cells("covariance")[0].cell.replicates
        > 5056
    )


@pytest.mark.slow
def test_the_pilot_reaches_past_the_crossing_at_a_tiny_delta(tmp_path):
    """The least n is 14,000 at δ = 0.001, and grows like log(1/δ)."""
    covariance = {"delta": 0.0001, "grid": {"d": 2, "epsilon": 0.2}}
    for seed in range(8):
        cell = (
            study(tmp_path, seed=seed, covariance=covariance).design().cells("covariance")[0].cell
        )
        plan = make_plan(cell, cell.subject.target.known_reference())
        assert plan.sizes["ula"][-1] > 1.1 * 14_000 * 4 / 3
