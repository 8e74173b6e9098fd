"""The measured ingredients, against exact ones, a closed form and simulation."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import GERMAN_CREDIT, needs_german_credit
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, softmax

from ulastudy.common.arrays import operator_norm, outer
from ulastudy.common.status import Status
from ulastudy.complexity.limit.exact import exact_ingredients
from ulastudy.complexity.limit.measured import MeasuredIngredients, forecast, measure
from ulastudy.complexity.limit.measured.discretisation import Discretisation, noise_share
from ulastudy.complexity.limit.measured.frame import Frame, pack, unpack
from ulastudy.complexity.limit.optimum import LAW_ERROR, optimum
from ulastudy.complexity.limit.schemes import Parallel, Pooled
from ulastudy.sampling.chains import Chains, empty_path
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Sums
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Gaussian, Logistic, Skewed
from ulastudy.targets.base import Family, Reference
from ulastudy.targets.references.quadrature import ProductTarget
from ulastudy.targets.references.sampled import reference_covariance


class WellTarget(ProductTarget):
    """Symmetric, with curvature ¼ within 1 of the mode and 4 beyond.

    Its start-up bias fades much sooner than coupled chains meet, so late times hold only noise.
    """

    def __init__(self, d):
        self.d, self.alpha, self.beta = d, 0.25, 4.0

    def potential(self, x):
        return np.sum(0.25 * x**2 + 3.75 * (x - np.clip(x, -1, 1)) ** 2, axis=-1) / 2

    def gradient(self, x):
        return 4 * x - 3.75 * np.clip(x, -1, 1)


class Well(Family):
    family: str = "well"

    def build(self, d):
        return WellTarget(d)


DELTA = 0.1
FAMILIES = {
    "gaussian": Gaussian(alpha=1, beta=4),
    "stiff, far start": Gaussian(alpha=1, beta=20, start={"offset": [8, -3, 3]}),
    "spiked": Gaussian(alpha=1, beta=4, start="spiked"),
    "skewed": Skewed(alpha=0.6, beta=2),
}


def problem(family, d=3, tolerance=0.003):
    """The first two arguments of `measure` and `forecast`."""
    target = family.build(d)
    reference = reference_covariance(target, tolerance, np.random.default_rng(0))
    return Dynamics.of(family, target, reference, math.nan), reference


def measurement(dynamics, reference, effort, seed=0):
    work = 1.2 * effort * forecast(dynamics, reference).work  # with room for further rounds
    return measure(dynamics, reference, Stream(seed), work)


def ingredients(dynamics, reference, effort, seed=0):
    return MeasuredIngredients(measurement(dynamics, reference, effort, seed), Stream(seed))


@cache
def measured(name):
    return ingredients(*problem(FAMILIES[name]), effort=3 / 4)


def exact_law(name, step_size, seed=0):
    dynamics = replace(problem(FAMILIES[name])[0], step_size=step_size)
    return exact_ingredients(dynamics, DELTA, seed)


def in_working_frame(reference, matrices):
    axes = Frame.of(reference.covariance).axes
    return axes @ matrices @ axes.T


def assert_agrees(law, quantity, expected, most_error, other_error=0.0):
    """Within five standard errors in norm. These must be small, or anything would agree."""
    found = quantity(law)
    errors = [np.linalg.norm(quantity(each) - found) for each in law.resamples()]
    error = math.hypot(np.sqrt(np.mean(np.square(errors))), other_error * np.linalg.norm(expected))
    assert error < most_error * np.linalg.norm(expected)
    assert np.linalg.norm(found - expected) < 5 * error


def costs(law, epsilon, seed=0):
    """Of one chain and of parallel chains, and their gap: the estimate, then its resamples."""
    single, parallel = (optimum(law, each, epsilon, DELTA, seed) for each in (Pooled(), Parallel()))
    return np.array([single.cost, parallel.cost, parallel.cost / single.cost])


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("share", [1e-15, 0.3, 1])
def test_the_discretisation_bias_is_the_exact_one_up_to_the_largest_step(name, share):
    step_size, reference = share * measured(name).largest_step_size, problem(FAMILIES[name])[1]
    assert_agrees(
        measured(name).law(step_size),
        lambda law: in_working_frame(reference, law.discretisation_bias),
        exact_law(name, step_size).discretisation_bias,
        most_error=0.06,
    )


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("step_size", [1e-15, 0.05])
@pytest.mark.parametrize(("burn_in_time", "duration"), [(2, 0), (4, 0), (1, 2), (0.5, 1e4)])
def test_the_start_up_bias_is_the_exact_one(name, step_size, burn_in_time, duration):
    window = burn_in_time / step_size, 1 + duration / step_size
    reference = problem(FAMILIES[name])[1]
    assert_agrees(
        measured(name).law(step_size),
        lambda law: in_working_frame(reference, law.start_up_bias(*window)),
        exact_law(name, step_size).start_up_bias(*window),
        most_error=0.1,
    )


def assert_same_variances(law, reference, exact, length):
    """Entry by entry, along the target's own axes."""

    def variances(draws):
        return np.mean(draws**2, axis=0)

    window = exact.horizon, length, slice(None)
    expected = variances(exact.fluctuations(*window))
    assert_agrees(
        law,
        lambda each: variances(in_working_frame(reference, each.fluctuations(*window))) / expected,
        np.ones_like(expected),
        most_error=0.03,
        other_error=math.sqrt(2 / law.draws + 2 / exact.draws),
    )


@pytest.mark.parametrize("name", ["stiff, far start", "skewed"])
@pytest.mark.parametrize("step_size", [1e-15, 0.07])
@pytest.mark.parametrize("duration", [0, 0.3, 3, 1e6])
def test_the_fluctuation_has_the_exact_variances(name, step_size, duration):
    law, reference = measured(name).law(step_size), problem(FAMILIES[name])[1]
    assert_same_variances(law, reference, exact_law(name, step_size), 1 + duration / step_size)


def test_the_fluctuation_keeps_the_correlations_between_its_entries():
    # Cov π is a multiple of I, so the least nudge turns its axes away from the coordinates.
    dynamics, reference = problem(FAMILIES["skewed"])
    nudge = 1e-6 * np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]])
    turned = replace(reference, covariance=reference.covariance + nudge)
    law = ingredients(dynamics, turned, effort=3 / 4).law(1e-3)
    assert_same_variances(law, turned, exact_law("skewed", 1e-3), 1e9)


@pytest.mark.parametrize("name", ["stiff, far start", "skewed"])
@pytest.mark.parametrize(
    "scheme", [Pooled(), pytest.param(Pooled(2**21), marks=pytest.mark.slow), Parallel()], ids=str
)
def test_the_costs_are_the_exact_ones(name, scheme):
    found, exact = (
        np.log(optimum(law, scheme, 1e-3, DELTA, seed=0).cost)
        for law in (measured(name).law(5e-4), exact_law(name, 5e-4))
    )
    error = math.hypot(found[1:].std(), exact[1:].std())
    assert abs(found[0] - exact[0]) < 4 * error < 0.15


def well_laws(share, work, seed):
    """ε, the measured law and the exact one."""
    dynamics, reference = problem(Well(), d=2)
    epsilon = share * reference.norm
    found = MeasuredIngredients(measure(dynamics, reference, Stream(seed), work), Stream(seed))
    exact = exact_ingredients(replace(dynamics, step_size=epsilon / 2), DELTA, seed)
    return epsilon, found.law(epsilon / 2), exact


@pytest.mark.slow
def test_more_work_resolves_a_symmetric_target_with_stiff_tails():
    epsilon, law, exact = well_laws(0.003, work=3e9, seed=0)
    found, expected = (np.log(costs(each, epsilon)[2]) for each in (law, exact))
    error = math.hypot(found[1:].std(), expected[1:].std())
    assert abs(found[0] - expected[0]) < 4 * error < 0.15


@pytest.mark.parametrize("seed", range(2))
def test_late_noise_that_would_pass_for_a_start_up_bias_is_refused(seed):
    """The noise is only a fraction of ε here, but at d = 2 that moves a size a long way."""
    epsilon, law, _ = well_laws(0.002, work=4e8, seed=seed)
    assert law.obstacle(epsilon) is Status.LAW_NOISY
    assert law.obstacle(10 * epsilon) is Status.OK


@pytest.mark.parametrize(("family", "needs_rounds"), [(Gaussian(), False), (Well(), True)])
def test_further_rounds_run_only_if_needed_and_within_the_work_limit(family, needs_rounds):
    taken, work = [], 2e9
    measure(*problem(family, d=2), Stream(0), work, taken.append)
    assert (sum(taken) > 2 * forecast(*problem(family, d=2), work).gradients) == needs_rounds
    assert 2 * sum(taken) < work


def test_few_chains_are_smoothed_towards_the_exact_first_order_bias():
    dynamics, reference = problem(FAMILIES["skewed"], d=12)
    found, equal = measurement(dynamics, reference, effort=1 / 20), np.full(32, 1 / 32)
    exact = exact_ingredients(replace(dynamics, step_size=1e-9), DELTA, 0).discretisation_bias
    raw, smooth = (
        np.linalg.norm(Discretisation(found, equal, share, 0).bias(1e-9) * reference.norm - exact)
        for share in (0, noise_share(found))
    )
    assert smooth < raw / 1.5  # a line through four slopes has 0.4 of the noise of one through two


def test_chains_that_rounding_keeps_apart_are_not_waited_for(monkeypatch):
    dynamics, reference = problem(FAMILIES["gaussian"])
    gradient = dynamics.target.gradient
    clean = measurement(dynamics, reference, effort=1 / 20)["start_up_times"][-1]
    monkeypatch.setattr(dynamics.target, "gradient", lambda x: gradient(x) + 1e-4 * np.sin(1e6 * x))
    assert measurement(dynamics, reference, effort=1 / 20)["start_up_times"][-1] < 1.2 * clean


@pytest.mark.slow
def test_the_intervals_cover_the_gap_of_a_well_up_to_where_it_is_refused():
    covered = []
    for seed in range(40):
        epsilon, law, exact = well_laws(0.015, work=4e8, seed=seed)
        gap = costs(law, epsilon, seed)[2]
        low, high = np.quantile(gap[1:], [0.025, 0.975])
        if np.isfinite(gap[0]):
            covered.append(low <= costs(exact, epsilon, seed)[2, 0] <= high)
    assert len(covered) >= 10
    assert sum(covered) >= stats.binom.ppf(0.002, len(covered), 0.95)


def made_up_logistic(folder, features, rows=25):
    generator = np.random.default_rng(3)
    x = generator.standard_normal((rows, features))
    labels = generator.random(rows) < expit(1.5 * x.sum(axis=1))
    names = ",".join([*"abcd"[:features], "label"])
    table = np.column_stack([x, labels])
    np.savetxt(folder / "data.csv", table, delimiter=",", header=names, comments="")
    return Logistic(data=folder / "data.csv", prior_sd=2)


def test_a_posterior_has_the_first_order_bias_that_integration_by_parts_gives(tmp_path):
    """Cov π_η − Cov π = η (I/2 − Cov(Δf, (x − μ)(x − μ)ᵀ)/4) + O(η²), here by quadrature."""
    dynamics, reference = problem(made_up_logistic(tmp_path, features=1))
    target, line = dynamics.target, np.linspace(-10, 10, 201) * math.sqrt(reference.norm)
    points = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    masses = softmax(-target.potential(points))
    laplacian = sum(
        (target.gradient(points + 1e-5 * axis) - target.gradient(points - 1e-5 * axis))
        @ axis
        / 2e-5
        for axis in np.eye(2)
    )
    products = outer(points - masses @ points)
    slope = np.eye(2) / 2 - np.tensordot(masses * (laplacian - masses @ laplacian), products, 1) / 4
    assert_agrees(
        ingredients(dynamics, reference, effort=3 / 4).law(1e-9),
        lambda law: in_working_frame(reference, law.discretisation_bias) / 1e-9,
        slope,
        most_error=0.06,
    )


@needs_german_credit
def test_sixty_rows_of_german_credit_have_the_gaps_of_independent_computations(tmp_path):
    lines = (GERMAN_CREDIT / "german_credit_numeric.csv").read_text().splitlines()[:61]
    (tmp_path / "data.csv").write_text("\n".join(lines))
    family = Logistic(data=tmp_path / "data.csv", ignore=lines[0].split(",")[4:-1])
    dynamics, reference = problem(family)
    found = ingredients(dynamics, reference, effort=3 / 4)
    # By a sampled pilot, good to 5%, and by the generator on polynomials of degree 5, good to 0.5%.
    for share, sampled, deterministic in [(0.01, 3.9, 3.817), (0.001, 6.4, 6.192)]:
        epsilon = share * reference.norm
        gap = costs(found.law(epsilon / 2), epsilon)[2]
        assert abs(gap[0] - sampled) < 0.05 * sampled + 2 * gap[1:].std()
        assert abs(gap[0] - deterministic) < 4 * gap[1:].std()
        assert np.quantile(gap[1:], [0.025, 0.975]) == pytest.approx(gap[0], rel=0.06)


@settings(max_examples=4)
@given(exponent=st.integers(-60, 60), d=st.integers(1, 3))
def test_the_units_of_the_target_do_not_matter(exponent, d):
    curvature = 10.0**exponent
    found = ingredients(*problem(Gaussian(alpha=curvature), d), effort=1 / 12)
    assert_agrees(
        found.law(1e-3 / curvature),
        lambda law: law.start_up_bias(999, 1) * curvature,
        -(0.999**2000) / 0.9995 * np.eye(d),
        most_error=0.1,
    )


@given(d=st.integers(1, 12))
def test_packing_loses_nothing(d):
    matrices = outer(np.random.default_rng(d).standard_normal((2, d)))
    np.testing.assert_array_equal(unpack(pack(matrices)), matrices)


def test_a_stored_measurement_gives_the_same_law_as_a_repeated_one(tmp_path):
    first, again, other = (
        measurement(*problem(FAMILIES["skewed"]), 1 / 12, seed) for seed in (1, 1, 2)
    )
    np.savez(tmp_path / "stored.npz", **first)
    with np.load(tmp_path / "stored.npz") as stored:
        draws = [
            MeasuredIngredients(each, Stream(0)).law(0.01).fluctuations(0, 50, slice(9))
            for each in (dict(stored), again, other)
        ]
    np.testing.assert_array_equal(draws[0], draws[1])
    assert not np.array_equal(draws[0], draws[2])


def test_the_forecast_and_the_progress_count_the_gradients_taken(monkeypatch):
    dynamics, reference = problem(FAMILIES["gaussian"])
    gradient, taken, reported = dynamics.target.gradient, [], []
    monkeypatch.setattr(dynamics.target, "gradient", lambda x: taken.append(len(x)) or gradient(x))
    measure(dynamics, reference, Stream(0), 1e8, reported.append)
    assert sum(reported) == sum(taken)
    assert forecast(dynamics, reference, 1e8).gradients == pytest.approx(sum(taken), rel=0.1)


@pytest.mark.parametrize(
    ("family", "d", "status"),
    [
        (Gaussian(alpha=1, beta=1e6), 3, Status.LAW_TOO_STIFF),
        (Gaussian(), 300, Status.LAW_TOO_LARGE),
        (Gaussian(sigma=1), 3, Status.LAW_NOT_COVERED),
    ],
)
def test_what_cannot_be_measured_is_refused_before_any_step(family, d, status):
    steps = []
    refused = measure(*problem(family, d), Stream(0), progress=steps.append)
    assert forecast(*problem(family, d)).status is status
    assert MeasuredIngredients(refused, Stream(0)).law(1e-3) is status
    assert not steps


def test_a_law_refuses_what_the_measurement_cannot_support():
    found = measured("skewed")
    assert found.law(1.01 * found.largest_step_size) is Status.LAW_STEP
    assert found.law(5e-8).obstacle(1e-7) is Status.LAW_NOISY  # the start-up's record has ended
    assert found.law(0.05).obstacle(0.01) is Status.BIAS
    dynamics, reference = problem(FAMILIES["skewed"], d=8)
    rough = ingredients(dynamics, reference, effort=1 / 14).law(1e-4)
    assert rough.obstacle(2e-4) is Status.LAW_NOISY
    assert found.law(5e-4).obstacle(1e-3) is Status.OK


def understating_the_curvature(factor):
    dynamics, reference = problem(Gaussian(alpha=1, beta=100))
    return ingredients(dynamics, replace(reference, curvature=100 / factor), effort=1 / 20)


def test_an_unstable_step_size_is_left_out():
    assert understating_the_curvature(1.9).largest_step_size < 2 / 100
    assert understating_the_curvature(7).law(1e-3) is Status.DIVERGED


def test_chains_that_never_meet_are_refused(monkeypatch):
    dynamics, _ = problem(Gaussian(), d=1)
    # Two narrow modes at ±1, which no chain leaves.
    monkeypatch.setattr(dynamics.target, "gradient", lambda x: 50 * (x - np.sign(x)))
    found = measure(dynamics, Reference(np.eye(1), 0, "exact", 50), Stream(0))
    assert MeasuredIngredients(found, Stream(0)).status is Status.LAW_TOO_STIFF


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gaussian", "skewed"])
def test_the_intervals_cover_the_exact_costs_at_their_rate(name):
    seeds, epsilon = 100, 1e-3
    exact = [costs(exact_law(name, epsilon / 2, seed), epsilon, seed)[:, 0] for seed in range(16)]
    truth, scores, covered = np.mean(exact, axis=0), [], []
    for seed in range(seeds):
        law = ingredients(*problem(FAMILIES[name]), 1, seed).law(epsilon / 2)
        found = costs(law, epsilon, seed)
        low, high = np.quantile(found[:, 1:], [0.025, 0.975], axis=1)
        covered.append((low <= truth) & (truth <= high))
        scores.append((found[:, 0] - truth) / found[:, 1:].std(axis=1))
    print(name, np.mean(covered, axis=0), np.mean(scores, axis=0), np.std(scores, axis=0))
    assert np.all(np.sum(covered, axis=0) >= stats.binom.ppf(0.002, seeds, 0.95))
    # Intervals that are far too wide would cover too.
    assert np.all(np.std(scores, axis=0) > 0.7)


def simulated_errors(dynamics, reference, n_chains, burn_in, length, replicates):
    stream, d, errors = Stream("simulation"), dynamics.target.d, []
    together = max(1, min(replicates, 2**13 // n_chains))
    for _ in range(replicates // together):
        chains = Chains(dynamics, dynamics.start((n_chains * together,), stream), stream)
        chains.advance(burn_in)
        sums = Sums.zeros(together, d)
        for kept in range(0, length, 64):
            chains.fill(path := empty_path(min(64, length - kept), chains.position))
            sums.add(path.reshape(-1, together, d))
        errors.extend(operator_norm(sums.moments()[1] - reference.covariance))
    return np.array(errors)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", [Pooled(), Pooled(256), Parallel()], ids=str)
def test_a_posterior_reaches_epsilon_as_often_as_the_law_says(tmp_path, scheme):
    dynamics, reference = problem(made_up_logistic(tmp_path, features=2), tolerance=5e-4)
    share, replicates = 0.05, 1024
    epsilon = share * reference.norm
    law = ingredients(dynamics, reference, effort=1).law(epsilon / 2)
    best = optimum(law, scheme, epsilon, DELTA, seed=0)
    length = 1 if scheme == Parallel() else int(best.size)
    n_chains = round(best.cost[0] / (best.burn_in + length))
    dynamics = replace(dynamics, step_size=epsilon / 2)
    errors = simulated_errors(dynamics, reference, n_chains, int(best.burn_in), length, replicates)
    failures = np.mean(errors > epsilon)
    print(scheme, n_chains, best.burn_in, length, failures, np.quantile(errors, 0.9) / epsilon)
    # Near δ = 0.1, a size that is short by some share fails about 3δ times that share more often.
    error = math.hypot(math.sqrt(DELTA * (1 - DELTA) / replicates), 3 * DELTA * LAW_ERROR * share)
    assert abs(failures - DELTA) < 4 * error
