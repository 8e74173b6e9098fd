"""Forecasts follow what a target really takes, on a clock that the test sets."""

import tracemalloc

import numpy as np
import pytest
from helpers import study_from

from ulastudy.runner.timing import timed_forecasts
from ulastudy.sampling import pace
from ulastudy.targets import Functions

GRID = {"eta": 0.1, "m": 0, "n": 10**7, "N": 10}
OWN = """
import numpy as np
ballast = np.ones(2**24)
d, alpha, beta = 2, 1, 1
potential = lambda x: np.sum(x**2, -1) / 2
gradient = lambda x: x
"""


def test_the_time_follows_the_gradient_but_the_shards_do_not(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(OWN)
    content = {"name": "t", "targets": {"t": {"family": "python", "file": "own.py"}}}
    keys = set()
    for per_point in 1e-6, 1e-4:
        monkeypatch.setattr(pace, "quickest", lambda call, t=per_point: t * len(call.args[0]))
        study = study_from(tmp_path, content | {"covariance": {"replicates": 100, "grid": GRID}})
        jobs = study.design().jobs
        costs = [cost for key, cost in timed_forecasts(jobs).items() if jobs[key].kind == "ula"]
        assert sum(cost.seconds for cost in costs) == pytest.approx(1e9 * per_point, rel=0.05)
        assert min(cost.memory for cost in costs) > 8 * 2**24
        keys.add(frozenset(jobs))
    assert len(keys) == 1


@pytest.mark.parametrize("shape", [(5000, 2), (3, 1001, 2)])
def test_a_likelihood_with_many_rows_takes_little_memory_for_a_wide_batch(shape):
    rows, reused = np.random.default_rng(0).normal(size=(20_000, 2)) / 100, {}

    def gradient(x):
        out = reused.setdefault(x.shape, np.empty(x.shape))
        return np.add(np.tanh(x @ rows.T) @ rows, x, out=out)

    def potential(x):
        return np.logaddexp(x @ rows.T, -x @ rows.T).sum(-1) + np.sum(x**2, -1) / 2

    target = Functions(d=2, potential=potential, gradient=gradient, mode=[0, 0]).build()
    points = np.random.default_rng(1).normal(size=shape)
    tracemalloc.start()
    found = target.gradient(points)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * len(rows) * found.size / 100
    np.testing.assert_allclose(found[..., -3:, :], gradient(points[..., -3:, :]))
