"""Over many seeds: do the gap's intervals cover, and does a denser m axis move the estimate?

Run with `-s` to see the figures that docs/method.md quotes.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import one_cell
from scipy import signal, stats

from ulastudy.complexity.ladders import fine_burn_in_axis
from ulastudy.experiments.covariance.complexities import read_cell

pytestmark = pytest.mark.slow

D, EPSILON, ETA, SEEDS = 2, 0.1, 0.05, 200
SIZES = {
    "n": {"from": 12_000, "to": 60_000, "per_octave": 4},
    "N": {"from": 500, "to": 4000, "per_octave": 4},
}


def crossing(sizes, errors):
    """Where the 0.9 quantile over axis 0 meets ε."""
    quantiles = np.quantile(errors, 0.9, axis=0)
    if quantiles[-1] > EPSILON:
        return np.inf
    return np.exp(np.interp(-np.log(EPSILON), -np.log(quantiles), np.log(sizes)))


def error(covariances):
    return np.abs(np.linalg.eigvalsh(covariances) - 1).max(axis=-1)


@cache
def true_single_cost():
    """Without the package: AR(1) paths from a linear filter. A spike would add about 0.1%."""
    rng, lengths, errors = np.random.default_rng(0), [27_000, 33_000], []
    for _ in range(600):
        noise = rng.standard_normal((100, D, lengths[-1]))
        paths = signal.lfilter([np.sqrt(2 * ETA)], [1, ETA - 1], noise)
        windows = [paths[..., :n] - paths[..., :n].mean(-1, keepdims=True) for n in lengths]
        errors.append(np.transpose([error(x @ x.mT / x.shape[-1]) for x in windows]))
    return crossing(lengths, np.concatenate(errors))


def true_parallel_cost(start):
    counts, needed = np.rint(np.geomspace(700, 4000, 11)).astype(int), []
    draws = np.stack([stats.wishart(n - 1, np.eye(D)).rvs(200_000, n) / n for n in counts], axis=1)
    burn_ins = [*range(22, 50), 200]
    for m in burn_ins:
        decay = (1 - ETA) ** (2 * m + 2)
        deviation = np.sqrt(
            (1 - decay) / (1 - ETA / 2) + decay * np.array([D * (start == "spiked"), 0])
        )
        needed.append(crossing(counts, error(draws * np.outer(deviation, deviation))))
    return min((m + 1) * max(needed[k:]) for k, m in enumerate(burn_ins))


@pytest.mark.parametrize("wishart", [True, False], ids=["wishart", "simulated"])
@pytest.mark.parametrize("start", ["mode", "spiked"])
def test_coverage_and_drift(start, wishart, tmp_path):
    truth, sparse = true_parallel_cost(start) / true_single_cost(), fine_burn_in_axis(69)
    grid = {"d": D, "epsilon": EPSILON, "eta": ETA, "m": list(range(sparse[-1] + 1)), **SIZES}
    gaps = []
    for seed in range(SEEDS):
        target = {"family": "gaussian", "start": start}
        cell = one_cell(tmp_path, target, seed, replicates=400, wishart=wishart, grid=grid)
        every_m = read_cell(cell, EPSILON).row()["gap"]
        for name, errors in cell.errors.items():
            cell.errors[name] = replace(
                errors, burn_ins=np.array(sparse), values=errors.values[sparse]
            )
        gaps.append([read_cell(cell, EPSILON).row()["gap"], every_m])
    value, low, high = np.moveaxis(gaps, -1, 0)
    coverage = ((low <= truth) & (truth <= high)).mean(axis=0)
    bias, drift = np.log(value[:, 0] / truth), np.log(value[:, 1] / value[:, 0])
    print(
        f"\n{start}, wishart={wishart}: true gap {truth:.3f}; coverage {coverage[0]:.1%} (auto m), "
        f"{coverage[1]:.1%} (every m); bias {bias.mean():+.1%} ± {stats.sem(bias):.1%}; "
        f"drift {drift.mean():+.2%} ± {stats.sem(drift):.2%}; spread {bias.std():.1%}"
    )
    assert np.abs(coverage - 0.95).max() < 3 * np.sqrt(0.95 * 0.05 / SEEDS)
    # A shift of a quarter of a standard error costs an interval under 1% of its coverage.
    assert abs(drift.mean()) < bias.std() / 4
