"""The definition of complexity, on error surfaces whose answer a search can find."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulastudy.common.status import Status
from ulastudy.complexity.answer import Optimum
from ulastudy.complexity.cell import gradients
from ulastudy.complexity.ladders import fine_burn_in_axis
from ulastudy.complexity.least_cost import least_cost
from ulastudy.experiments.covariance.complexities import processors_to_win

SIZES = np.unique(np.rint(np.geomspace(10, 1e6, 60)))
EPSILON, PLATEAU = 0.1, 300


def measured(bias, burn_ins, sizes=SIZES):
    burn_ins = np.array(burn_ins)
    surface = np.abs(bias(burn_ins))[:, None] + 3 / np.sqrt(sizes)
    return least_cost(
        np.stack([surface] * 3), burn_ins, sizes, EPSILON, PLATEAU, partial(gradients, "ep")
    )


def searched(bias):
    m = np.arange(1000)
    needed = (3 / np.maximum(EPSILON - np.abs(bias(m)), 1e-9)) ** 2
    return min((k + 1) * needed[k:].max() for k in m)


def settling(start, limit):
    return lambda m: limit + start * np.exp(-m / 30)


@given(st.floats(0.5, 10), st.sampled_from([-1, 1]), st.floats(0, 0.05))
def test_the_auto_axis_finds_the_searched_optimum(start, sign, limit):
    bias = settling(sign * start, limit)
    found = measured(bias, fine_burn_in_axis(PLATEAU))
    assert found.status is Status.OK
    assert found.cost[0] == pytest.approx(searched(bias), rel=0.03)
    assert found.cost[0] == found.size * (found.burn_in + 1)


def test_a_success_that_a_later_burn_in_loses_again_does_not_count():
    def overshoot(m):
        return 0.01 - np.exp(-m / 5) + 0.3 * np.exp(-(((m - 100) / 30) ** 2))

    found = measured(overshoot, fine_burn_in_axis(PLATEAU))
    assert found.burn_in > 130
    assert found.cost[0] == pytest.approx(searched(overshoot), rel=0.03)


@pytest.mark.parametrize(
    ("burn_ins", "sizes", "status"),
    [
        (range(320), SIZES[SIZES < 1000], Status.SIZE_SHORT),
        (range(320), SIZES[SIZES > 5000], Status.SIZE_LONG),
        (range(320), np.array([1e2, 1e3, 1e4, 1e5]), Status.SIZE_COARSE),
        ([0, 30, 300], SIZES, Status.M_COARSE),
        ([300], SIZES, Status.M_COARSE),
    ],
)
def test_a_grid_that_cannot_support_an_answer_says_why(burn_ins, sizes, status):
    assert measured(settling(-1, 0.025), burn_ins, sizes).status is status


@given(st.integers(1, 500), st.integers(0, 30), st.integers(1, 200))
def test_the_number_of_processors_from_which_parallel_chains_win(single, m, n_chains):
    winners = [p for p in range(1, n_chains + 1) if -(-n_chains // p) * (m + 1) < single]
    found = processors_to_win(single, Optimum(Status.OK, np.zeros(1), m, n_chains))
    assert found == min(winners, default=np.inf)
