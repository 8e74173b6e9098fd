import numpy as np
import pytest
from helpers import assert_mean_is
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ulastudy.complexity.quantiles import (
    interval_ranks,
    quantile_with_interval,
    resample_counts,
    resampled_quantiles,
)


@given(st.integers(30, 400), st.floats(0.5, 0.9))
def test_counting_down_equals_sorting_each_resample(count, level):
    rng = np.random.default_rng(count)
    values, counts = rng.exponential(size=(130, count)), resample_counts(count, rng)[:, :20]
    expected = [
        np.quantile(np.repeat(values, column, axis=1), level, axis=1, method="median_unbiased")
        for column in counts.T
    ]
    np.testing.assert_allclose(resampled_quantiles(values, level, counts), expected)
    np.testing.assert_allclose(quantile_with_interval(values, level)[0], expected[0])


@pytest.mark.parametrize(("count", "level"), [(40, 0.9), (200, 0.9), (2_000_000, 1 - 1e-5)])
def test_order_statistics_cover_the_quantile(count, level):
    low, high = interval_ranks(count, level)
    below = stats.binom(count, level)
    assert 0.95 <= below.cdf(high) - below.cdf(low) < 0.99


def test_resamples_draw_every_unit_alike_and_with_replacement():
    counts = resample_counts(50, np.random.default_rng(0))
    assert (counts[:, 0] == 1).all()
    assert (counts.sum(axis=0) == 50).all()
    assert_mean_is(counts[:, 1:].T, 1)
    assert_mean_is((counts[:, 1:] == 0).mean(axis=0), (1 - 1 / 50) ** 50)


def test_a_divergence_is_not_averaged_away():
    assert np.isinf(quantile_with_interval(np.full(50, np.inf), 0.9)).all()
