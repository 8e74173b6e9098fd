"""`precondition`, beyond the contract that it shares with every target."""

import numpy as np
import pytest
from helpers import ROOT, assert_mean_is, dynamics_of, study_from
from scipy.special import expit
from sklearn.datasets import load_breast_cancer

import ulastudy
from ulastudy.common.arrays import operator_norm, outer
from ulastudy.common.errors import InputError
from ulastudy.complexity.limit.exact import has_exact_ingredients
from ulastudy.sampling.subject import Subject
from ulastudy.targets import Functions, Gaussian, Huber, Logcosh, Logistic, Ridge
from ulastudy.targets.base import Offset
from ulastudy.targets.references.sampled import reference_covariance

PRECISION, CENTRE = np.array([[2e4, -90], [-90, 0.5]]), np.array([100.0, -7])
COVARIANCE = np.linalg.inv(PRECISION)


def stiff(**settings):
    return Functions(
        d=2,
        potential=lambda x: np.sum((x - CENTRE) @ PRECISION * (x - CENTRE), -1) / 2,
        gradient=lambda x: (x - CENTRE) @ PRECISION,
        precondition=True,
        **settings,
    )


@pytest.mark.parametrize("kind", ["gaussian", "measured", "promised"])
def test_draws_have_the_exact_law_in_the_users_coordinates(kind):
    settings = {"start": Offset(offset=[0.1, -20]), "sigma": 2}
    if kind == "gaussian":
        family, centre = Gaussian(precision=PRECISION.tolist(), precondition=True, **settings), 0
    else:
        bounds = {"alpha": 0.05, "beta": 3e4} if kind == "promised" else {}
        family, centre = stiff(**settings, **bounds), CENTRE
    run = {"step_size": 0.3, "burn_in": 2, "draws": 1, "n_chains": 20_000}
    draws = ulastudy.sample(family, **run).values[:, 0]
    # Each step shrinks by 0.7, and adds the variance 2η + η²σ² in preconditioned units.
    errors = draws - centre - 0.7**3 * np.array([0.1, -20])
    assert_mean_is(errors, 0)
    assert_mean_is(outer(errors), (0.6 + 0.36) * (1 + 0.7**2 + 0.7**4) * COVARIANCE)
    found = ulastudy.estimate(family, **run)
    np.testing.assert_allclose(found.covariance, np.cov(draws.T, bias=True), rtol=1e-4)


def test_a_distance_is_in_preconditioned_units():
    family = Gaussian(alpha=4, beta=100, start=Offset(offset=3), precondition=True)
    for d in 1, 2:
        dynamics = dynamics_of(family, d, 0.1)
        assert dynamics.target.points_for_user(dynamics.offset)[0] == pytest.approx(3 / 2)


def test_a_supplied_covariance_is_kept_and_checked_along_its_narrow_direction_too():
    found = ulastudy.reference(stiff(covariance=COVARIANCE.tolist()))
    assert found.reference_method == "supplied"
    np.testing.assert_allclose(found.covariance, COVARIANCE)
    with pytest.raises(InputError, match=r"differs .* once both are preconditioned"):
        ulastudy.reference(stiff(covariance=(COVARIANCE + np.diag([1e-4, 0])).tolist()))


def test_the_error_of_a_reference_is_in_the_users_units():
    """The tight prior makes them 10⁴ times smaller than the preconditioned ones."""
    data = ROOT / "config/examples/made_up.csv"
    family = Logistic(data=data, prior_sd=0.01, precondition=True)
    found = ulastudy.reference(family)
    generator = Subject("target", family, family.example.d, 1).stream("reference").generator
    own = reference_covariance(family.example, family.tolerance, generator)
    assert found.covariance_error / own.error == pytest.approx(1e-4, rel=0.01)


def test_exact_laws_are_kept():
    gaussian = Gaussian(alpha=1e-3, beta=1e5, precondition=True)
    assert dynamics_of(gaussian, 4, 0.5).exact_law.discretisation_bias == pytest.approx(1 / 3)
    assert gaussian.target(4).divergent_step == 2
    # An offset of 0.3 is 30 preconditioned units, which is too deep for the grid.
    for offset, exact in (0.01, True), (0.3, False):
        product = Logcosh(alpha=5e3, beta=1e4, start=Offset(offset=[offset, 0]), precondition=True)
        assert has_exact_ingredients(product, product.target(2)) == exact


@pytest.mark.parametrize("family", [Gaussian(beta=9), Logcosh(beta=4), Huber()])
def test_no_matrix_is_formed_where_the_hessian_is_diagonal(family):
    target = family.model_copy(update={"precondition": True}).target(10**6)
    near_mode = np.full(10**6, 1e-6)
    np.testing.assert_allclose(target.gradient(near_mode), near_mode, rtol=1e-5)


def test_a_huge_matrix_is_refused(tmp_path):
    study = {"name": "t", "targets": {"t": {"family": "ridge", "precondition": True}}}
    with pytest.raises(InputError, match="`precondition` needs a d × d matrix"):
        study_from(tmp_path, study | {"tails": {"grid": {"d": 10**5}}})


def test_the_flag_changes_keys_and_copies_do_not_share_a_target():
    plain = Ridge()
    other = plain.model_copy(update={"precondition": True})
    assert plain.target(3).basis is None
    assert other.target(3).basis is not None
    keys = [Subject("t", each, 3, 1).identity(with_chains=False) for each in (plain, other)]
    assert keys[0] != keys[1]


def test_unstandardised_breast_cancer_is_whitened(tmp_path):
    frame = load_breast_cancer(as_frame=True).frame
    frame.to_csv(tmp_path / "cancer.csv", index=False)
    settings = {"label": "target", "standardise": False, "precondition": True}
    target = Logistic(data=tmp_path / "cancer.csv", **settings).example
    features = np.column_stack([frame.drop(columns="target"), np.ones(len(frame))])
    chances = expit(features @ target.mode)
    hessian = np.eye(31) + features.T * chances * (1 - chances) @ features
    assert np.linalg.cond(hessian) > 1e6
    np.testing.assert_allclose(target.basis.T @ hessian @ target.basis, np.eye(31), atol=1e-4)
    # The bound is reached where all weights are zero.
    steepest = target.basis.T @ (np.eye(31) + features.T @ features / 4) @ target.basis
    assert target.beta == pytest.approx(operator_norm(steepest))
