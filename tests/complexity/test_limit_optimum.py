"""The solver, against independent values, brute force and formulas."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import dynamics_of
from hypothesis import given, settings
from hypothesis import strategies as st
from limit_helpers import FAMILIES, law_of
from scipy import optimize, stats

from ulastudy.common.errors import InputError
from ulastudy.common.status import Status
from ulastudy.complexity.answer import RESAMPLES
from ulastudy.complexity.limit import demand
from ulastudy.complexity.limit.burn_ins import plateau
from ulastudy.complexity.limit.gaussian import GaussianLaw
from ulastudy.complexity.limit.law import SMALLEST_EPSILON, law_holds
from ulastudy.complexity.limit.optimum import optimum
from ulastudy.complexity.limit.rough import rough
from ulastudy.complexity.limit.schemes import Parallel, Pooled
from ulastudy.targets import Gaussian, Skewed
from ulastudy.targets.base import Offset
from ulastudy.theory.gaussian import GaussianChain


def both(law, epsilon, delta=0.1, seed=1):
    return [optimum(law, scheme, epsilon, delta, seed) for scheme in (Pooled(), Parallel())]


def interval(draws):
    return np.quantile(draws[1:], [0.025, 0.975])


def reference_rows():
    text = (Path(__file__).parents[1] / "reference/limit.csv").read_text()
    for row in csv.DictReader(text.splitlines()):
        quick = row["d"] == "2" or (row["d"] == "8" and row["epsilon"] == "0.001")
        name = "-".join(row[key] for key in ("target", "d", "epsilon", "eta"))
        yield pytest.param(row, id=name, marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize("row", list(reference_rows()))
def test_costs_and_gaps_match_independent_values(row):
    law = law_of(FAMILIES[row["target"]], int(row["d"]), float(row["eta"]))
    single, parallel = both(law, float(row["epsilon"]))
    gaps = parallel.cost / single.cost
    assert single.cost[0] == pytest.approx(float(row["cost_ula"]), rel=0.04)
    assert parallel.cost[0] == pytest.approx(float(row["cost_ep"]), rel=0.04)
    assert gaps[0] == pytest.approx(float(row["gap"]), rel=0.02)
    assert interval(gaps) == pytest.approx(gaps[0], rel=0.02)
    assert len(gaps) == RESAMPLES + 1
    assert single.cost[0] == pytest.approx(single.burn_in + single.size)
    assert parallel.cost[0] == pytest.approx((parallel.burn_in + 1) * parallel.size)


@pytest.mark.slow
@pytest.mark.parametrize(("d", "gap"), [(128, 6.56), (512, 7.21), (1024, 7.52)])
def test_large_spiked_gaps_match_independent_values(d, gap):
    single, parallel = both(law_of(FAMILIES["spiked"], d, 5e-4), 1e-3)
    assert parallel.cost[0] / single.cost[0] == pytest.approx(gap, rel=0.02)


def normal_root(upper_room, lower_room, variance, delta):
    """√size at which N(0, variance/size) leaves (−lower_room, upper_room) with probability δ."""
    rooms = np.array([upper_room, lower_room]) / math.sqrt(variance)
    return optimize.brentq(
        lambda root: stats.norm.sf(root * rooms).sum() - delta, 1e-9, 1e30, maxiter=500
    )


@pytest.mark.parametrize("delta", [0.1, 0.5, 0.01])
def test_intervals_cover_the_formula_for_one_dimension(delta):
    """At η = ε/2 the optimal burn-in time is ½ log(2/ε), and the bias is ε/4."""
    epsilon, seeds = 1e-6, 40
    n_chains = normal_root(0.75 * epsilon, 1.25 * epsilon, 2, delta) ** 2
    truth = n_chains * math.log(2 / epsilon) / epsilon
    scores = []
    for seed in range(seeds):
        law = GaussianLaw(GaussianChain(np.ones(1), epsilon / 2), round(50 / delta), seed)
        cost = np.log(optimum(law, Parallel(), epsilon, delta, seed).cost)
        scores.append((cost[0] - math.log(truth)) / cost[1:].std())
    assert abs(np.mean(scores)) < 4 / math.sqrt(seeds)
    assert abs(math.log(np.std(scores))) < 4 / math.sqrt(2 * seeds)


@pytest.mark.parametrize(
    ("family", "step_size", "scheme"),
    [
        (FAMILIES["spiked"], 0.025, Parallel()),
        (Skewed(alpha=0.6, beta=2, start=Offset(offset=-3)), 0.025, Parallel()),
        (Skewed(alpha=0.6, beta=2, start=Offset(offset=2)), 0.06, Parallel()),  # it overshoots
        (FAMILIES["gaussian"], 0.06, Pooled(2000)),
        (Gaussian(start=Offset(offset=30)), 0.06, Pooled(400)),
        (Gaussian(start=Offset(offset=30)), 0.06, Pooled(100_000)),  # n = 1 would do, but not n = 9
    ],
)
def test_the_search_finds_what_trying_every_point_finds(family, step_size, scheme):
    law, epsilon = law_of(family, 1, step_size), 0.05
    burn_ins = np.arange(round(12 / step_size))
    lengths = [1] if scheme == Parallel() else np.unique(np.geomspace(1, 1500, 120).round())

    def demanded(burn_in, length):
        bias = (law.discretisation_bias + law.start_up_bias(burn_in, length))[0, 0]
        variance = law.deviations(burn_in, length)[0, 0] ** 2
        return (epsilon - bias, epsilon + bias), variance

    def size(burn_in):
        if scheme == Parallel():
            rooms, variance = demanded(burn_in, 1)
            return normal_root(*rooms, variance, 0.1) ** 2 if min(rooms) > 0 else math.inf
        for length, shorter in zip(lengths[::-1], [*lengths[-2::-1], 0], strict=True):
            if not shorter:
                return length
            rooms, variance = demanded(burn_in, shorter)
            root = math.sqrt(scheme.n_chains * shorter / variance)
            if sum(math.erfc(root * room / math.sqrt(2)) / 2 for room in rooms) > 0.1:
                return length if length < lengths[-1] else math.inf

    burn_ins = burn_ins if scheme == Parallel() else burn_ins[::2]
    envelope = np.maximum.accumulate([size(burn_in) for burn_in in burn_ins[::-1]])[::-1]
    found = optimum(law, scheme, epsilon, 0.1, 1)
    # The ladders above are 6% apart in n and 2 steps in m, and the draws of G err by about 1%.
    tolerance = 0.03 if scheme == Parallel() else 0.05
    assert found.cost[0] == pytest.approx(scheme.cost(burn_ins, envelope).min(), rel=tolerance)


@settings(max_examples=10)
@given(st.floats(-20, 20), st.sampled_from([Parallel(), Pooled(), Pooled(10**7)]))
def test_costs_do_not_depend_on_the_unit_of_length(power, scheme):
    def cost(unit):
        chain = GaussianChain(np.array([1, 3]) / unit**2, 1e-3 * unit**2, np.array([9, 1]) * unit)
        return optimum(GaussianLaw(chain, 256, 1), scheme, 2e-3 * unit**2, 0.1, 1).cost

    np.testing.assert_allclose(cost(10.0**power), cost(1), rtol=0.005)


@pytest.mark.parametrize("start", ["spiked", Offset(offset=[1] * 140)])
def test_lanczos_agrees_with_finding_every_eigenvalue(start, monkeypatch):
    law = law_of(Gaussian(alpha=1, beta=4, start=start), 140, 0.001)
    by_lanczos = demand.log_demands(law, 0.05, 4100, 2000, 8)
    monkeypatch.setattr(demand, "_LANCZOS_FROM", 1000)
    np.testing.assert_allclose(by_lanczos, demand.log_demands(law, 0.05, 4100, 2000, 8), atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("precisions", [np.arange(1.0, 41), np.array([1.0] + [20] * 23)])
def test_a_sketch_gives_few_draws_the_precision_of_many(precisions):
    chain, weights = GaussianChain(precisions, 5e-4), np.zeros((1, 64))

    def log_size(seed, draws, sketch_draws=0):
        law = GaussianLaw(chain, draws, seed)
        sketch = (
            demand.Demand(law.sketch(), 1e-3, 0.1, sketch_draws, weights) if sketch_draws else None
        )
        return demand.Demand(law, 1e-3, 0.1, draws, weights, sketch).log_size(1e5, 1)[0]

    errors = [
        (log_size(seed, 64) - many, log_size(seed, 64, 1024) - many)
        for seed in range(8)
        for many in [log_size(seed, 1024)]
    ]
    alone, sketched = np.sqrt(np.mean(np.square(errors), axis=0))
    assert sketched < alone / 3


class Uncertain(GaussianLaw):
    """A law whose fluctuation is known only to a factor exp(±0.05), and so its costs to ±0.1."""

    factor = 1.0

    def deviations(self, burn_in, length):
        return self.factor * super().deviations(burn_in, length)

    def resamples(self):
        laws = [
            Uncertain(GaussianChain(np.ones(2), self.step_size), self.draws, 1) for _ in range(8)
        ]
        for law, sign in zip(laws, [-1, 1] * 4, strict=True):
            law.factor = math.exp(0.05 * sign)
        return laws


def test_resampled_ingredients_widen_costs_and_cancel_in_the_gap():
    single, parallel = both(Uncertain(GaussianChain(np.ones(2), 5e-4), 4096, 1), 1e-3)
    reach = 0.1 * stats.t.ppf(0.975, 8)
    for cost in single.cost, parallel.cost:
        # The width of 500 draws' central 95% has a standard error of about 6%.
        assert np.ptp(np.log(interval(cost))) / 2 == pytest.approx(reach, rel=0.2)
    assert np.log(parallel.cost / single.cost).std() < 0.01


@pytest.mark.parametrize(
    ("step_size", "epsilon", "status"),
    [(0.1, 0.05, Status.BIAS), (0.1, 1, Status.TRIVIAL), (5e-22, 1e-21, Status.LAW_FLOOR)],
)
def test_an_impossible_cell_has_a_status_and_no_number(step_size, epsilon, status):
    for found in both(law_of(Gaussian(), 2, step_size), epsilon):
        assert found.status is status
        assert np.isnan([*found.cost, found.burn_in, found.size]).all()


@pytest.mark.parametrize("name", ["gaussian", "logcosh", "skewed"])
def test_the_gap_keeps_its_slope_down_to_the_smallest_epsilon(name):
    norm, gaps = law_of(FAMILIES[name], 2, 1e-3).covariance_norm, []
    for epsilon in SMALLEST_EPSILON * norm * np.array([1e4, 1e2, 1]):
        law = law_of(FAMILIES[name], 2, epsilon / 2)
        single, parallel = both(law, epsilon)
        gaps.append(parallel.cost[0] / single.cost[0])
    assert gaps[2] - gaps[1] == pytest.approx(gaps[1] - gaps[0], rel=0.01)
    assert law.obstacle(0.9 * epsilon) is Status.LAW_FLOOR


@pytest.mark.parametrize("n_chains", [10**5, 10**6, 10**8])
def test_very_many_pooled_chains_stop_as_early_as_wishart_draws_allow(n_chains):
    epsilon, step_size = 0.05, 0.025
    scatters = stats.wishart(n_chains - 1, np.eye(2)).rvs(4000, random_state=1)
    spectra, steps = np.linalg.eigvalsh(scatters / n_chains), np.arange(1, 100)
    variances = (1 - (1 - step_size) ** (2 * steps)) / (1 - step_size / 2)
    failures = np.mean(np.abs(variances[:, None, None] * spectra - 1).max(axis=2) > epsilon, axis=1)
    found = optimum(law_of(Gaussian(), 2, step_size), Pooled(n_chains), epsilon, 0.1, 1)
    assert found.cost[0] == n_chains * (steps[failures > 0.1].max() + 1)


def test_too_few_draws_for_delta_are_refused():
    with pytest.raises(InputError, match="delta"):
        both(law_of(Gaussian(), 64, 0.01), 0.05, delta=1e-4)


def test_the_law_holds_up_to_a_twentieth_of_the_norm():
    assert law_holds(0.05 * 3, 3 - 1e-15)
    assert not law_holds(0.051, 1)


def test_plateaus_start_where_the_bias_is_a_hundredth_of_the_room():
    family = Gaussian(start=Offset(offset=1e40))
    chain, room = dynamics_of(family, 2, 1e-18).exact_law, 1e-6
    found = rough(chain, 1e-6, 0.1)
    assert plateau(law_of(family, 2, 1e-18), 1e-6) == pytest.approx(found.parallel_plateau, 1e-6)
    assert chain.start_up_bias(found.parallel_plateau) == pytest.approx(room / 100)
    assert chain.mean(round(found.single_plateau))[0] ** 2 == pytest.approx(room / 100)


@settings(max_examples=15)
@given(
    st.lists(st.floats(0, 2), min_size=1, max_size=10),
    st.floats(-6, -1.3),
    st.floats(-12, 0),
    st.sampled_from([0.1, 0.05]),
)
def test_rough_sizes_are_within_a_third_of_the_solver(powers, accuracy, step, delta):
    precisions, epsilon = np.sort(10.0 ** np.array([0, *powers])), 10.0**accuracy
    chain = GaussianChain(precisions, min(epsilon / 2 * 10**step, 0.9 / precisions[-1]))
    law, guess = GaussianLaw(chain, 4096, 1), rough(chain, epsilon, delta)
    exact = demand.Demand(law, epsilon, delta, law.draws, np.zeros((1, 64)))
    assert guess.n_chains == pytest.approx(Parallel().size(exact, law.horizon, 1)[0], rel=1 / 3)
    assert guess.length == pytest.approx(Pooled().size(exact, law.horizon, 1e9)[0], rel=1 / 3)


def test_rough_sizes_are_infinite_if_the_bias_alone_fails():
    assert rough(GaussianChain(np.ones(2), 0.1), 0.05, 0.1).n_chains == math.inf
