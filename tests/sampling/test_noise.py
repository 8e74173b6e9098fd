import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ulastudy.sampling.box_muller import LANES, ROUND, fill_normal_with_numpy
from ulastudy.sampling.kernel import load_kernel
from ulastudy.sampling.noise import Stream


def numpy_words(state, rounds):
    """What NumPy's own SFC64 gives from each lane's state, and the states that it ends in."""
    words, final = [], []
    for lane in state.T:
        generator = np.random.SFC64()
        generator.state = generator.state | {"state": {"state": lane.copy()}}
        words.append(generator.random_raw(rounds))
        final.append(generator.state["state"]["state"])
    return np.ascontiguousarray(np.transpose(words)), np.transpose(final)


def box_muller_in_float64(words):
    halves = words.view(np.uint32)
    # The uniform has float32 resolution, as in the kernel; all that follows is float64.
    uniform = ((halves[:, :LANES].astype(np.float32) + 0.5) / 2**32).astype(np.float32)
    radius = np.sqrt(-2 * np.log(uniform.astype(float)))
    angle = 2 * np.pi * halves[:, LANES:].astype(float) / 2**32
    return np.hstack([radius * np.cos(angle), radius * np.sin(angle)])


@pytest.fixture(params=["compiled", "NumPy"])
def each_way(request, monkeypatch):
    if request.param == "compiled":
        assert load_kernel("float32") is not None
    else:
        monkeypatch.setattr("ulastudy.sampling.noise.load_kernel", lambda dtype: None)


def test_each_lane_is_numpys_sfc64_and_the_transform_matches_float64(each_way):
    stream, rounds = Stream("words"), 4000
    words, final = numpy_words(stream.lanes[:4].copy(), rounds)
    normals = stream.normal((rounds, ROUND), np.float32)
    np.testing.assert_array_equal(stream.lanes[:4], final)
    np.testing.assert_allclose(normals, box_muller_in_float64(words), rtol=0, atol=3e-6)


def test_the_tails_end_at_6_76_and_the_other_extreme_is_finite(each_way):
    stream = Stream()
    stream.lanes[:] = 0
    assert stream.normal((ROUND,), np.float32).max() == pytest.approx(np.sqrt(2 * 33 * np.log(2)))
    stream.lanes[:] = 0
    stream.lanes[0] = 2**64 - 1
    assert np.abs(stream.normal((ROUND,), np.float32)).max() < 1e-3


@given(st.integers(1, 3 * ROUND), st.sampled_from([np.float32, np.float64]))
def test_any_length_and_dtype_gives_the_start_of_one_sequence(size, dtype):
    whole = Stream("prefix").normal((3 * ROUND,), np.float32, 0.5)
    np.testing.assert_allclose(Stream("prefix").normal((size,), dtype, 0.5), whole[:size], 1e-6)


@given(st.lists(st.integers(0, 200 * ROUND), max_size=4), st.sampled_from([np.float32, np.float64]))
def test_numpy_follows_the_compiled_kernel_from_draw_to_draw(sizes, dtype):
    assert load_kernel(np.dtype(dtype).name) is not None
    compiled, lanes = Stream("both"), Stream("both").lanes
    for size in sizes:
        out = np.empty((size, 2), dtype)
        fill_normal_with_numpy(lanes, out, 0.5)
        # Each is within 3e-6 of the exact transform at scale 1.
        np.testing.assert_allclose(out, compiled.normal(out.shape, dtype, 0.5), rtol=0, atol=3e-6)
        np.testing.assert_array_equal(lanes[:4], compiled.lanes[:4])


def test_different_labels_share_no_draws():
    labels = [(1, "a", 2), (2, "a", 2), (1, "b", 2), (1, "a2"), (1, "a", 2, 0), (1, "a", 0.2)]
    states = np.concatenate([Stream(*each).lanes[:3].ravel() for each in labels])
    assert len(np.unique(states)) == len(states)


@pytest.mark.parametrize("chunks", [4, pytest.param(1000, marks=pytest.mark.slow)])
def test_moments_tails_and_correlations(chunks):
    stream, neighbour, shape = Stream(1, "noise"), Stream(2, "noise"), (2048, ROUND)
    total, thresholds = chunks * np.prod(shape), np.array([1, 2, 3, 4, 4.5, 5, 5.5])
    powers, products, beyond = np.zeros(6), np.zeros(12), np.zeros((2, len(thresholds)))
    for _ in range(chunks):
        z = stream.normal(shape, np.float64).ravel()
        power = np.ones_like(z)
        for k in range(6):
            power *= z
            powers[k] += power.sum()
        large = z[np.abs(z) > 1]
        beyond += [[(side * large > limit).sum() for limit in thresholds] for side in (1, -1)]
        # Neighbouring lanes, lanes that split one word, a Box–Muller pair, steps, and streams.
        others = [np.roll(z, lag) for lag in (1, 2, LANES // 2, LANES, ROUND)]
        others.append(neighbour.normal(shape, np.float64).ravel())
        squares = (z * z - 1) / 2
        products += [x for other in others for x in (z @ other, squares @ (other * other - 1))]

    moments = np.array([stats.norm.moment(k) for k in range(1, 13)])
    errors = np.sqrt((moments[1::2] - moments[:6] ** 2) / total)
    assert np.abs((powers / total - moments[:6]) / errors).max() < 5
    assert np.abs(products / np.sqrt(total)).max() < 5
    low, high = stats.binom.interval(1 - 1e-6, total, stats.norm.sf(thresholds))
    assert ((low <= beyond) & (beyond <= high)).all()
