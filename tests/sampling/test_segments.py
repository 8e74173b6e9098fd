"""Chains that are cut in time follow the path that they would have followed step by step."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import assert_mean_is, dynamics_of
from hypothesis import given, settings
from hypothesis import strategies as st

from ulastudy.common.progress import no_progress
from ulastudy.sampling import segments
from ulastudy.sampling.chains import Chains, empty_path
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.segments import MET, LongChains
from ulastudy.sampling.single_chain import single_chain
from ulastudy.targets import Gaussian, Huber, Logcosh, Skewed


def whole_path(dynamics, n_chains, steps, seed=0):
    """Iterates 0 to `steps`, and every stretch's first step and spacing in the order of reading."""
    path, stretches = np.full((steps + 1, n_chains, dynamics.target.d), np.nan), []
    path[0] = dynamics.offset

    def store(pieces):
        for index, piece in enumerate(pieces):
            path[1 + piece.steps_before] = piece.points
            if index == 0:
                stretches.append((piece.first, piece.spacing))

    list(LongChains(dynamics, 1, n_chains, Stream(seed), no_progress).run(steps, store))
    return path, stretches


def noise_of(dynamics, path):
    """The standard normals that explain each step."""
    drift = dynamics.step_size * dynamics.target.gradient(path[:-1])
    return (path[1:] - path[:-1] + drift) / np.sqrt(2 * dynamics.step_size)


@pytest.fixture
def fixed_noise(monkeypatch):
    """Replaces the noise by ±1 standard deviation, so that any jump in a path shows."""

    def stepper(self, like, gradient, step_size, scale):
        def step(position, out):
            signs = np.sign(self.normal(like.shape, like.dtype))
            out[...] = position - step_size * gradient(position) + scale * signs

        return step

    monkeypatch.setattr(Stream, "stepper", stepper)


def largest_jump(dynamics, path):
    off = np.abs(np.abs(noise_of(dynamics, path)) - 1).max()
    return off * np.sqrt(2 * dynamics.step_size / dynamics.variance)


@pytest.mark.usefixtures("fixed_noise")
@pytest.mark.parametrize(
    "family", [Gaussian(beta=4), Skewed(beta=4), Logcosh(beta=4, start={"offset": 20}), Huber()]
)
def test_each_segment_starts_where_the_one_before_it_ends(family):
    dynamics = dynamics_of(family, 2, 0.2)
    path, stretches = whole_path(dynamics, 3, 30_001)
    assert stretches[0][1] > 0  # the first stretch was cut
    if dynamics.target.alpha:  # then the warm-up suffices, and no stretch runs twice
        assert len({first for first, _ in stretches}) == len(stretches)
    assert largest_jump(dynamics, path) < 1.1 * MET  # with float32's rounding


@pytest.mark.usefixtures("fixed_noise")
def test_segments_that_did_not_meet_run_again(monkeypatch):
    monkeypatch.setattr(segments, "warm_up_steps", lambda *given: 5)
    dynamics = dynamics_of(Gaussian(), 2, 0.02)
    path, stretches = whole_path(dynamics, 3, 20_000)
    assert stretches.count(stretches[0]) > 1
    assert largest_jump(dynamics, path) < 1.1 * MET


@pytest.mark.usefixtures("fixed_noise")
def test_chains_that_never_meet_still_follow_one_path():
    """At this step size the mode repels, and the chains are chaotic."""
    dynamics = dynamics_of(Logcosh(alpha=1, beta=40), 1, 0.2)
    path, stretches = whole_path(dynamics, 2, 30_000)
    assert largest_jump(dynamics, path) < 1.1 * MET
    assert len(stretches) == 5  # four passes, and then step by step


@settings(max_examples=15)
@given(st.integers(1, 20_000), st.integers(1, 9), st.integers(1, 5), st.integers(0, 99))
def test_every_step_is_taken_once_on_noise_of_its_own(steps, n_chains, d, seed):
    dynamics = dynamics_of(Gaussian(beta=2), d, 0.3)
    path, _ = whole_path(dynamics, n_chains, steps + 500, seed)
    noise = noise_of(dynamics, path)[:, 0, 0]
    assert_mean_is(noise**2, 1)
    # Noise that was used twice would show as a correlation at some lag.
    spectrum = np.abs(np.fft.rfft(noise, 2 * len(noise))) ** 2
    assert np.abs(np.fft.irfft(spectrum)[1 : len(noise)]).max() < 6 * np.sqrt(len(noise))


@pytest.mark.parametrize("sigma", [0, 2])
def test_long_windows_have_the_exact_mean_and_variance(sigma):
    dynamics, length = dynamics_of(Gaussian(sigma=sigma), 1, 0.25), 20_000
    law, shrink = dynamics.exact_law, 0.75**2
    (found,) = single_chain(dynamics, Stream(1), [100], [length], replicates=1024)
    deviations = found.covariance[:, 0, 0] - law.expected_single(100, length)[0, 0]
    variance = 2 * law.stationary_variance[0] ** 2 * (1 + shrink) / (1 - shrink) / length
    assert len(deviations) == 1024
    assert_mean_is(deviations, 0)
    assert_mean_is(deviations**2, variance)


@pytest.mark.parametrize("single_precision", [True, False])
@pytest.mark.parametrize("n_chains", [1, 171, 1024])
def test_the_kernel_takes_the_step_as_it_is_printed(single_precision, n_chains):
    dynamics = dynamics_of(Logcosh(beta=3), 3, 0.1)
    dynamics.target.single_precision = single_precision
    start = Stream(1).normal((n_chains, 3), replace(dynamics).dtype)
    Chains(dynamics, start, Stream(2)).fill(path := empty_path(1, start))
    noise = Stream(2).normal(start.shape, start.dtype)
    expected = start - 0.1 * (start + 2 * np.tanh(start)) + np.sqrt(0.2) * noise
    np.testing.assert_allclose(path[0], expected, atol=2e-6)


def test_without_the_kernel_the_path_is_the_same(monkeypatch):
    dynamics = dynamics_of(Logcosh(beta=3), 3, 0.2)
    compiled, _ = whole_path(dynamics, 2, 2000)
    monkeypatch.setattr("ulastudy.sampling.noise.load_kernel", lambda dtype: None)
    np.testing.assert_allclose(whole_path(dynamics, 2, 2000)[0], compiled, atol=1e-4)
