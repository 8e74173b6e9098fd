"""Every formula against independent 40-digit values."""

import json
from pathlib import Path

import numpy as np
import pytest

from ulastudy.targets import Huber
from ulastudy.theory import paper_a, paper_b
from ulastudy.theory.gaussian import GaussianChain

CASES = json.loads((Path(__file__).parents[1] / "reference/formulas.json").read_text())["cases"]
LONG = 10**18


def setting(alpha, d, eta=1e-3, **start):
    return paper_a.Setting(alpha, alpha, d, eta, **start)


def chain(lam, eta, x0=(0.0,)):
    return GaussianChain(np.array(lam), eta, offset=np.array(x0))


def prop2_plan(eps, **given):
    plan = paper_a.proposition2(epsilon=eps, **given)
    return {"eta": plan.step_size, "n": plan.size, "m": plan.burn_in}


def prop3_plan(eps, **given):
    plan = paper_a.proposition3(epsilon=eps, **given)
    return {"eta": plan.step_size, "N": plan.size, "m": plan.burn_in}


def radius(m, M, eta, d, delta, t=np.inf, sigma2=0.0):
    return paper_b.SubGaussian(m, M, d, eta, sigma2).radius(delta, t).value


def huber_constants(beta, eta, delta, sigma2=0.0):
    bound = paper_b.SubExponential(beta, beta / 2, beta, 1, eta, sigma2)
    constants = {"A": bound.prefactor(), "C": bound.scale, "R": bound.onset}
    return constants | {"radius": bound.radius(delta).value}


FORMULAS = {
    "thm1_bound_stated": lambda n, delta, **s: (
        paper_a.theorem1_as_printed(setting(**s), LONG, n, delta).value
    ),
    "thm1_bound_proved": lambda n, delta, **s: paper_a.theorem1(setting(**s), LONG, n, delta).value,
    "thm1_burn_in": lambda n, kappa0, second_moment, **s: (
        paper_a.theorem1_burn_in(
            setting(start_lsi=kappa0, start_moment=second_moment, **s), n
        ).value
    ),
    "prop2_plan": prop2_plan,
    "prop3_plan": prop3_plan,
    "total_ratio": lambda eps, **given: (
        paper_a.proposition3(epsilon=eps, **given).cost
        / paper_a.proposition2(epsilon=eps, **given).cost
    ),
    "prop15_bound": lambda N, delta, **s: paper_a.proposition15(setting(**s), N, delta).value,
    "gauss_stationary_variance": lambda **c: chain(**c).stationary_variance,
    "gauss_discretisation_bias": lambda **c: chain(**c).discretisation_bias,
    "gauss_w2_stationary": lambda **c: chain(**c).wasserstein_to_target,
    "gauss_iterate_law": lambda i, **c: {
        "mean": chain(**c).mean(i),
        "variance": chain(**c).variance(i),
    },
    "gauss_w2_iterate": lambda i, **c: chain(**c).wasserstein_to_stationary(i),
    "gauss_expected_single_chain": lambda m, n, **c: chain(**c).expected_single(m, n),
    "gauss_expected_parallel": lambda m, N, **c: np.diag(chain(**c).expected_parallel(m, N)),
    "gauss_joint_top_eigenvalue": lambda m, n, **c: chain(**c).joint_top_eigenvalue(m, n),
    "log_phi": paper_b.log_phi,
    "r0": paper_b.growth_onset,
    "thm41_radius": radius,
    "thm61_radius": radius,
    "thm63_radius": radius,
    "thm51_huber": huber_constants,
    "thm64_huber": huber_constants,
    "huber_variance": lambda beta: Huber(slope=beta).build(1).known_reference().covariance[0, 0],
}


@pytest.mark.parametrize("case", CASES, ids=[case["quantity"] for case in CASES])
def test_formula_matches_reference(case):
    computed, expected = FORMULAS[case["quantity"]](**case["inputs"]), case["value"]
    if isinstance(expected, dict):
        names = sorted(expected.keys() - {"m_raw"})  # negative; only the clipped m is used
        computed, expected = [computed[k] for k in names], [expected[k] for k in names]
    np.testing.assert_allclose(computed, expected, rtol=1e-9 if case["extreme"] else 1e-12)
