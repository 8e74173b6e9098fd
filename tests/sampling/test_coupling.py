"""The pilot's coupled probes, against the transition kernel on a grid."""

import numpy as np
import pytest
from helpers import dynamics_of

from ulastudy.common.arrays import operator_norm
from ulastudy.sampling.coupling import coupled_start_up, discretisation_bias
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Logcosh, Skewed
from ulastudy.theory.grid_chain import GridChain

FAMILIES = [Logcosh(alpha=0.5, beta=2), Skewed(alpha=0.6, beta=2)]


@pytest.mark.parametrize("family", [*FAMILIES, Logcosh(alpha=0.5, beta=2, start={"offset": 20})])
def test_the_plateau_starts_where_the_true_bias_is_negligible_and_not_much_later(family):
    dynamics, epsilon = dynamics_of(family, 2, 0.05), 0.1
    start_up, _ = coupled_start_up(dynamics, Stream(1), most_steps=1e4)
    plateau = start_up.plateau(epsilon)
    grid = GridChain(family.build(1).gradient, 0.05, reach=25, spacing=0.1)
    early, late = grid.iterates(dynamics.offset[0], [plateau // 3, plateau + 1])
    assert abs(late.variance - grid.stationary().variance) < 0.02 * epsilon
    assert abs(early.variance - grid.stationary().variance) > 0.02 * epsilon


@pytest.mark.parametrize("family", FAMILIES)
def test_the_discretisation_bias_matches_the_fixed_point(family):
    dynamics = dynamics_of(family, 3, 0.1)
    start_up, stationary = coupled_start_up(dynamics, Stream(2), most_steps=1e4)
    bias, error = discretisation_bias(dynamics, stationary, Stream(3), start_up.steps[-1] // 2)
    line = family.build(1)
    exact = (
        GridChain(line.gradient, 0.1, 14, 0.05).stationary().variance - line.known_reference().norm
    )
    assert operator_norm(bias - exact * np.eye(3)) < 2 * error < exact / 2


def test_a_probe_that_cannot_settle_in_time_says_so():
    assert coupled_start_up(dynamics_of(FAMILIES[0], 2, 1e-3), Stream(1), most_steps=100) is None
