import numpy as np
import pytest
from helpers import dataset_of, dynamics_of, simulate, standard_error
from scipy import stats

from ulastudy.experiments.burn_in.jobs import reduced_step
from ulastudy.sampling.chains import Chains
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Ridge


@pytest.mark.parametrize("d", [2, 3, 16])
def test_the_reduced_chain_has_the_law_of_full_ula(d):
    dynamics, stream, count = dynamics_of(Ridge(), d, 0.15), Stream(d), 30_000
    chains, pairs = Chains(dynamics, dynamics.start((count,), stream), stream), np.zeros((2, count))
    for steps in 1, 3, 20:
        full = chains.advance(steps)
        for _ in range(steps):
            pairs = reduced_step(dynamics.target, pairs, 0.15, stream)
        y, radius = full[:, 0], np.linalg.norm(full[:, 1:], axis=1)
        for mine, theirs in (pairs[0], y), (pairs[1], radius), (pairs.sum(axis=0), y + radius):
            assert stats.ks_2samp(mine, theirs).pvalue > 1e-5


def test_burn_in_times(tmp_path):
    section = {"d": [2**12, 2**16], "epsilon": [0.1, 0.001], "eta": 0.005, "chains": 8192}
    found = dataset_of("burn_in", *simulate(tmp_path, burn_in=section))
    half_log = np.log(1 / found.epsilon) / 2
    assert (abs(found.time.sel(case="gaussian_mode") - half_log) < 0.02).all()
    assert (
        abs(found.time.sel(case="gaussian_spiked") - half_log - np.log(found.d) / 2) < 0.03
    ).all()
    ridge = found.sel(case="ridge", epsilon=0.1)
    # An independent pilot's times, which are allowed the same error as these.
    assert (abs(ridge.time - [1.46, 2.24]) < 4 * np.sqrt(2) * standard_error(ridge, "time")).all()
    unresolved = found.sel(case="ridge", epsilon=0.001)
    assert unresolved.time.isnull().all()
    assert "raise `chains`" in unresolved.status.values[0]
