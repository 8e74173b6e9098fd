"""The limit law, held to simulation."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import dynamics_of
from limit_helpers import FAMILIES, law_of

from ulastudy.common.arrays import operator_norm
from ulastudy.complexity.limit.optimum import optimum
from ulastudy.complexity.limit.schemes import Parallel, Pooled
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Gaussian, Skewed
from ulastudy.targets.base import Offset

EPSILON, STEP_SIZE, DELTA, REPLICATES = 0.05, 0.025, 0.1, 400
FAR = Gaussian(start=Offset(offset=1e40))
# The standard error of a failure rate, and the change in it when a size is off by the law's 2%.
TOLERANCE = 3.5 * math.hypot(math.sqrt(DELTA * (1 - DELTA) / REPLICATES), 0.005)


def failure_rate(family, scheme, law):
    """How often the law's recipe misses ε in simulation."""
    found, dynamics = optimum(law, scheme, EPSILON, DELTA, 1), dynamics_of(family, 2, STEP_SIZE)
    name, n_chains = ("ep", 1) if scheme == Parallel() else ("ula", scheme.n_chains)
    grid = Grid(name, [round(found.burn_in)], [round(found.size)], n_chains)
    drawn = estimates(dynamics, Stream(3), grid, grid.blocks(2, REPLICATES))
    covariances = [each.covariance for _, each in drawn]
    errors = np.concatenate(covariances) - dynamics.target.known_reference().covariance
    return np.mean(operator_norm(errors) > EPSILON)


@pytest.mark.parametrize(
    ("family", "scheme"),
    [
        (FAMILIES["gaussian"], Pooled()),
        (FAMILIES["spiked"], Parallel()),
        (FAMILIES["gaussian"], Pooled(1000)),
        (FAR, Pooled(16)),
        (FAMILIES["skewed"], Pooled(16)),
        (FAMILIES["skewed"], Parallel()),
        pytest.param(FAMILIES["skewed"], Pooled(), marks=pytest.mark.slow),
        pytest.param(FAMILIES["skewed"], Pooled(4000), marks=pytest.mark.slow),
        pytest.param(FAR, Pooled(1000), marks=pytest.mark.slow),
        pytest.param(
            Skewed(alpha=0.6, beta=2, start=Offset(offset=6)), Pooled(256), marks=pytest.mark.slow
        ),
    ],
)
def test_following_the_law_fails_with_probability_delta(family, scheme):
    rate = failure_rate(family, scheme, law_of(family, 2, STEP_SIZE))
    assert rate == pytest.approx(DELTA, abs=TOLERANCE)


def test_a_law_without_autocorrelation_is_noticed():
    law = law_of(Gaussian(), 2, STEP_SIZE)
    fluctuations = law.fluctuations
    law.fluctuations = lambda burn_in, length, draws: fluctuations(burn_in, 1, draws)
    assert failure_rate(Gaussian(), Pooled(), law) > DELTA + TOLERANCE


@pytest.mark.parametrize(("family", "scheme"), [(Gaussian(), Parallel()), (FAR, Pooled(100))])
def test_a_law_without_start_up_bias_is_noticed(family, scheme):
    law = law_of(family, 2, STEP_SIZE)
    law.start_up_bias = lambda burn_in, length: np.zeros((2, 2))
    law.start_up_norm = lambda burn_in, length: 0.0
    assert failure_rate(family, scheme, law) > DELTA + TOLERANCE


def simulated_rows():
    text = (Path(__file__).parents[1] / "reference/gap.csv").read_text()
    return [row for row in csv.DictReader(text.splitlines()) if float(row["epsilon"]) <= 0.1]


@pytest.mark.parametrize("row", simulated_rows(), ids=lambda row: "-".join(list(row.values())[:3]))
def test_intervals_cover_independent_simulations(row):
    law = law_of(Gaussian(start=row["start"]), int(row["d"]), float(row["eta"]))
    single, parallel = (
        optimum(law, scheme, float(row["epsilon"]), DELTA, 1).cost
        for scheme in (Pooled(), Parallel())
    )
    for name, draws in {"cost_ula": single, "cost_ep": parallel, "gap": parallel / single}.items():
        low, high = np.quantile(draws[1:], [0.025, 0.975])
        assert low < float(row[name]) < high
