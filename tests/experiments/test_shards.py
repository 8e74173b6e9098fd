"""How the work is shared out changes no number."""

import pytest
import xarray as xr
from helpers import analysed, simulate

from ulastudy.sampling import cost

DATA = "a,b,label\n-1,2,0\n0.5,1,0\n0,-1,1\n2,0.3,1\n1,1,0\n"
TARGETS = {
    "drawn": {"family": "gaussian", "start": "spiked"},
    "noisy": {"family": "logistic", "data": "data.csv", "minibatch": 2, "tolerance": 0.1},
}
GRID = {"d": 32, "eta": 0.1, "m": [0, 3], "n": [2, 5], "N": [2, 40]}
SECTIONS = {
    "covariance": {"targets": "drawn", "replicates": 2000, "grid": GRID},
    "frontier": {"targets": "drawn", "replicates": 64, "d": 16, "epsilon": 0.9, "chains": 64},
    "decomposition": {},
    "tails": {"targets": "noisy", "chains": 80_000, "slopes": 1, "grid": {"eta": 0.5, "t": 2}},
}


def in_shards(count, folder, monkeypatch):
    def shares(seconds, blocks):
        return [cost.Share(index, count) for index in range(count)]

    monkeypatch.setattr("ulastudy.complexity.forecast.shares", shares)
    monkeypatch.setattr("ulastudy.experiments.tails.jobs.shares", shares)
    (folder / "data.csv").write_text(DATA)
    design, store = simulate(folder, targets=TARGETS, **SECTIONS)
    found = {}
    for name in SECTIONS:
        found |= analysed(name, design, store)
    return design, store, found


@pytest.mark.parametrize("count", [2, 7])
def test_a_cell_gives_the_same_numbers_in_any_number_of_shards(count, tmp_path, monkeypatch):
    _, _, whole = in_shards(1, tmp_path, monkeypatch)
    design, store, shared = in_shards(count, tmp_path, monkeypatch)
    for shards in design.cells("covariance")[0].shards.values():
        assert [store.arrays(shard)["errors"].size > 0 for shard in shards] == [True] * count
    assert whole.keys() == shared.keys()
    for name, dataset in whole.items():
        xr.testing.assert_identical(shared[name], dataset)
