"""The ridge and the lever in a few coordinates, against the same targets in all of them."""

import math

import numpy as np
import pytest
from helpers import assert_mean_is, dynamics_of
from scipy import stats
from scipy.special import softmax

from ulastudy.complexity.large_d.answers import gaps, settling
from ulastudy.complexity.large_d.law import gaussian_law
from ulastudy.complexity.large_d.measurement import measure
from ulastudy.complexity.large_d.reduced import LeverChain, RidgeChain
from ulastudy.complexity.limit import measured
from ulastudy.complexity.limit.optimum import optimum
from ulastudy.complexity.limit.schemes import Parallel, Pooled
from ulastudy.sampling.chains import Chains
from ulastudy.sampling.noise import Stream
from ulastudy.targets.lever import FACTOR, FACTOR_MEAN, Lever
from ulastudy.targets.ridge import Ridge

NO_SOFTPLUS = 1e-9  # a value of κ


def reduced_run(chain, step_size, steps, count, stream):
    """The special coordinates and the bulk's variance, after these steps from the mode."""
    state = np.tile(chain.mode[:, None, None], (1, 1, count))
    for step in range(steps):
        noise = stream.normal((len(state), count), float, math.sqrt(2 * step_size))
        offsets = np.array([[chain.lag(step_size, step)]])
        state = chain.step(state, step_size, offsets, noise, stream)
    special, bulk = chain.observe(state)
    return special[:, 0], bulk[0]


def full_run(family, d, step_size, steps, count, stream):
    dynamics = dynamics_of(family, d, step_size)
    return Chains(dynamics, dynamics.start((count,), stream), stream).advance(steps).astype(float)


def laws_of(chain, epsilon, n_chains, seed=0):
    def laws_at(step_size):
        measurement = measure(chain, step_size, epsilon, n_chains, Stream(seed))
        return measurement.laws(np.random.default_rng(seed))

    return laws_at


def assert_agrees(draws, other, other_deviation=0.0):
    """Within four standard errors of the two together."""
    assert abs(draws[0] - other) < 4 * math.hypot(np.std(draws[1:]), other_deviation)


@pytest.mark.parametrize("d", [2, 3, 16])
@pytest.mark.parametrize("steps", [1, 3, 20])
def test_the_reduced_ridge_has_the_law_of_full_ula(d, steps):
    stream, count = Stream(d, steps), 20_000
    (y,), bulk = reduced_run(RidgeChain(Ridge().build(d)), 0.15, steps, count, stream)
    full = full_run(Ridge(), d, 0.15, steps, count, stream)
    full_y, full_bulk = full[:, 0], np.mean(full[:, 1:] ** 2, axis=1)
    for mine, theirs in (y, full_y), (bulk, full_bulk), (y + bulk, full_y + full_bulk):
        assert stats.ks_2samp(mine, theirs).pvalue > 1e-5


@pytest.mark.parametrize(("d", "steps"), [(3, 5), (17, 10), (100, 8), (100, 25)])
def test_the_reduced_lever_has_the_moments_of_full_ula(d, steps):
    stream, count, target = Stream(d, steps), 30_000, Lever().build(d)
    chain = LeverChain(target)
    (y, u), bulk = reduced_run(chain, 0.1, steps, count, stream)
    full = full_run(Lever(), d, 0.1, steps, count, stream) + target.mode
    full_u = (full[:, 1:] - FACTOR_MEAN).sum(axis=1) / math.sqrt(d - 1)

    def moments(y, u, bulk):
        centred = u - u.mean()
        return np.column_stack([y, u, y**2, y * centred, centred**2, centred**3, bulk])

    mine = moments(y, u + chain.lag(0.1, steps), bulk)
    assert_mean_is(mine - moments(full[:, 0], full_u, full[:, 1:].var(axis=1, ddof=1)), 0)


@pytest.mark.parametrize("step_size", [1e-5, 0.002, 0.1])
def test_without_its_softplus_the_ridge_is_a_gaussian(step_size):
    d, epsilon = 2**20, 1e-4
    laws = laws_of(RidgeChain(Ridge(kappa=NO_SOFTPLUS).build(d)), epsilon, 2048)(step_size)
    exact, found = gaussian_law(d, False, step_size, epsilon), settling(laws, epsilon, Stream(0))
    assert_agrees(found.time, exact.burn_in_time(epsilon))
    assert_agrees(found.discretisation_bias, exact.discretisation_norm)
    # The bulk's entry errs by its quadrature. The special one relaxes at the diffusion's rate.
    assert laws[0].long_run[1, 1] == pytest.approx(exact.long_run[1, 1], rel=0.005)
    assert laws[0].long_run[0, 0] == pytest.approx(exact.long_run[0, 0], rel=0.005 + step_size)


def test_without_its_softplus_the_lever_has_the_gap_of_the_skewed_product():
    chain = LeverChain(Lever(kappa=NO_SOFTPLUS).build(32))
    found, _ = gaps(laws_of(chain, 1e-3, 1024), 1e-3, 0.1, 32, Stream(0))
    assert_agrees(found.parallel / found.single, 6.973, 0.035)  # from reference/limit.csv
    assert_agrees(found.single, 4.95e11, 5e9)


def test_the_long_run_variance_matches_the_transition_matrix_of_one_skewed_coordinate():
    step_size, points = 0.02, np.linspace(-6, 10, 321)
    means = points - step_size * FACTOR.gradient(points)
    kernel = softmax(-((points - means[:, None]) ** 2) / (4 * step_size), axis=1)
    masses = np.linalg.matrix_power(kernel, 2048)[160]
    centred = ahead = points - masses @ points
    total = (masses @ centred**2) ** 2
    for _ in range(600):
        ahead = kernel @ ahead
        total += 2 * (masses @ (centred * ahead)) ** 2
    laws = laws_of(LeverChain(Lever(kappa=NO_SOFTPLUS).build(32)), 0.1, 1024)(step_size)
    assert_agrees([law.long_run[-1, -1] for law in laws], total)


@pytest.mark.parametrize(("d", "times"), [(1024, (2.60, 3.88)), (4096, (3.28, 4.60))])
def test_the_lever_settles_when_an_independent_pilot_of_full_chains_did(d, times):
    laws = laws_of(LeverChain(Lever().build(d)), 0.01, 2048)(0.04)
    for epsilon, pilot in zip((0.1, 0.01), times, strict=True):
        found = settling(laws, epsilon, Stream(0)).time
        # The pilot had at least as many chains, and gave whole steps.
        assert_agrees(found, pilot, math.hypot(np.std(found), 0.02))


def test_the_offset_gives_the_bias_of_a_run_at_the_small_step_size_itself():
    """At this d the bias is mostly the displacement of u, and it turns y's variance down."""
    step_size, count = 0.01, 40_000
    chain = RidgeChain(Ridge().build(2**20))
    bias = laws_of(chain, 0.1, 2048)(step_size)[0].discretisation_bias[0, 0]
    (y,), _ = reduced_run(chain, step_size, 900, count, Stream(1))
    assert_mean_is((y - y.mean()) ** 2, chain.covariance[0, 0] + bias)
    assert bias < -5 * stats.sem((y - y.mean()) ** 2)


def test_the_step_size_is_halved_until_the_bias_is_at_most_half_of_epsilon():
    d, epsilon = 2**18, 0.02
    laws_at = laws_of(RidgeChain(Ridge().build(d)), epsilon, 2048)
    found, small = gaps(laws_at, epsilon, 0.1, d, Stream(0))
    assert found.step_size < epsilon / 2
    assert epsilon / 5 < found.discretisation_bias <= epsilon / 2
    assert small.discretisation_bias < epsilon / 100


def test_intervals_have_the_width_of_the_scatter_between_seeds():
    chain, count = RidgeChain(Ridge().build(2**16)), 24
    runs = [laws_of(chain, 0.1, 1024, seed)(0.002) for seed in range(count)]
    times = np.array([[law.burn_in_time(0.1) for law in laws] for laws in runs])
    ratio = times[:, 0].var(ddof=1) / times[:, 1:].var(axis=1, ddof=1).mean()
    assert 1e-3 < stats.chi2.cdf((count - 1) * ratio, count - 1) < 1 - 1e-3


@pytest.mark.slow
@pytest.mark.parametrize(("family", "reduce"), [(Ridge(), RidgeChain), (Lever(), LeverChain)])
def test_gaps_match_the_law_that_is_measured_on_all_coordinates(family, reduce):
    d, epsilon = 16, 0.01
    dynamics = dynamics_of(family, d, 0.01)
    arrays = measured.measure(dynamics, dynamics.target.known_reference(), Stream(1))
    ingredients = measured.MeasuredIngredients(arrays, Stream(2))
    for found in gaps(laws_of(reduce(dynamics.target), epsilon, 4096), epsilon, 0.1, d, Stream(3)):
        law = ingredients.law(found.step_size)
        single, parallel = (
            optimum(law, scheme, epsilon, 0.1, seed=1).cost for scheme in (Pooled(), Parallel())
        )
        gap = parallel / single
        assert_agrees(found.parallel / found.single, gap[0], np.std(gap[1:]))
