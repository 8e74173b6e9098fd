"""The overshoot of Propositions 2 and 3, and a target's own list of ε."""

import numpy as np
import pytest
from helpers import analysed, simulate, standard_error, study_from
from scipy import optimize, stats

from ulastudy.common.errors import InputError
from ulastudy.experiments.overshoot.findings import findings

GAUSSIAN = {"family": "gaussian"}
EPSILON, DELTA = 1e-4, 0.1


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    section = {"d": 1, "epsilon": [EPSILON, 0.4], "budget": 1}
    folder = tmp_path_factory.mktemp("overshoot")
    return analysed("overshoot", *simulate(folder, targets={"t": GAUSSIAN}, overshoot=section))


def steps_needed(step_size):
    """On N(0, 1), one chain's error is normal, with mean η/2 and variance 2/(ηn)."""
    bias = step_size / (2 * EPSILON)

    def excess(root):
        return stats.norm.sf((1 - bias) * root) + stats.norm.sf((1 + bias) * root) - DELTA

    return 2 * (optimize.brentq(excess, 0, 9) / EPSILON) ** 2 / step_size


def test_the_factors_match_the_normal_law_of_one_chains_error(datasets):
    cell = datasets["overshoot"].sel(target="t", epsilon=EPSILON)
    paper_step = EPSILON**2 / 2700
    np.testing.assert_allclose(cell.eta_used.sel(eta_rule=["auto", "paper"]), [5e-5, paper_step])
    own, at_paper = steps_needed(EPSILON / 2), steps_needed(paper_step)
    prescribed = 4608 * (9 + 4 * np.log(4 / DELTA)) / (paper_step * EPSILON**2)
    single = cell.sel(estimator="ula")
    expected = {"overshoot": prescribed / own, "step_share": at_paper / own}
    for name, value in (expected | {"rest": prescribed / at_paper}).items():
        assert abs(single[name] - value) < 4 * standard_error(single, name), name
    parallel = cell.sel(estimator="ep")
    needed = cell.cost_ep.sel(eta_rule="paper")
    assert parallel.rest == pytest.approx(parallel.prescribed / needed)
    assert parallel.overshoot == pytest.approx(parallel.step_share * parallel.rest)


def test_a_censored_cell_has_no_factors_and_no_words(datasets):
    assert datasets["overshoot"].step_share.sel(epsilon=0.4).isnull().all()
    texts = [finding.text for finding in findings(datasets)]
    assert len(texts) == 3
    assert all("ε = 10⁻⁴," in text for text in texts)


def test_a_start_that_the_propositions_do_not_cover_is_refused(tmp_path):
    targets = {"t": GAUSSIAN | {"start": "spiked"}}
    with pytest.raises(InputError, match="need `start: mode`"):
        study_from(tmp_path, {"name": "a", "targets": targets, "overshoot": {}})


@pytest.mark.parametrize(
    ("name", "section"),
    [("covariance", {"grid": {"d": 2, "epsilon": 0.01}}), ("overshoot", {"epsilon": 0.01})],
)
def test_a_target_may_have_its_own_epsilons(name, section, tmp_path):
    def study(epsilons, **more):
        document = {"name": "a", "targets": {"a": GAUSSIAN, "b": GAUSSIAN}, **more}
        return study_from(tmp_path, document | {name: section | {"epsilons": epsilons}})

    cells = study({"b": [0.02, 0.03]}).design().cells(name)
    asked = {(each.cell.subject.name, *each.epsilons) for each in cells}
    assert asked == {("a", 0.01), ("b", 0.02), ("b", 0.03)}
    with pytest.raises(InputError, match="'c' is not among the targets"):
        study({"c": 0.02})
    with pytest.raises(InputError, match=r"limits\.cells"):
        study({"b": [0.02, 0.03]}, limits={"cells": 3})
