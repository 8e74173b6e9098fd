"""One contract for every family."""

import ast
import re

import numpy as np
import pytest
from helpers import ROOT, assert_mean_is
from scipy.special import expit, softmax

from ulastudy.common.arrays import operator_norm
from ulastudy.targets import FAMILIES, Family, Gaussian, Logcosh, Logistic, Ridge, Skewed, Target
from ulastudy.targets.logistic import LogisticTarget
from ulastudy.targets.references.sampled import reference_covariance

# A family gets each of these that it has a key for, since defaults can be too easy, as α = β is.
VALUES = {
    "alpha": 0.5,
    "beta": 4,
    "width": 0.5,
    "slope": 3,
    "prior_sd": 1.5,
    "minibatch": 4,
    "file": ROOT / "config/examples/springs.py",
}
SLACK = 1e-4  # for the oracle's own error


def example_of(family, folder):
    rng = np.random.default_rng(0)
    features = rng.normal(2, 3, (15, 2))
    table = np.column_stack([features, features[:, 0] + rng.normal(0, 2, 15) > 2])
    np.savetxt(folder / "data.csv", table, delimiter=",", header="a,b,label", comments="")
    values = VALUES | {"data": folder / "data.csv"}
    return family(**{key: value for key, value in values.items() if key in family.model_fields})


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "preconditioned"])
def precondition(request):
    return request.param


@pytest.fixture(scope="module", params=[*FAMILIES, "Gaussian from a file"])
def family(request, precondition, tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    if request.param in FAMILIES:
        return example_of(request.param, folder).model_copy(update={"precondition": precondition})
    np.savetxt(folder / "sigma.csv", [[2, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 0.5]], delimiter=",")
    return Gaussian(covariance=folder / "sigma.csv", precondition=precondition)


@pytest.fixture(scope="module")
def target(family):
    family.checked()
    return family.target(3)


@pytest.fixture(scope="module")
def covariance(target):
    """The oracle sums the density over a plain grid."""
    points = np.stack(np.meshgrid(*[np.linspace(-9, 9, 101)] * 3), axis=-1).reshape(-1, 3)
    if target is not target.original:
        points = target.stretch.undo(points)
    return np.cov(points.T, aweights=softmax(-target.potential(points)), bias=True)


def height(target, x):
    """f(x) − f(x*)."""
    return target.potential(x) - target.potential(np.zeros(target.d))


def test_the_gradient_curvature_and_mode_are_those_of_the_potential(target):
    x, shifts = np.random.default_rng(1).normal(0, 1.5, (40, 1, target.d)), 1e-5 * np.eye(target.d)
    slopes = (target.potential(x + shifts) - target.potential(x - shifts)) / 2e-5
    np.testing.assert_allclose(target.gradient(x)[:, 0], slopes, atol=1e-6)
    curvatures = np.linalg.eigvalsh(
        (target.gradient(x + shifts) - target.gradient(x - shifts)) / 2e-5
    )
    assert target.alpha - 1e-6 <= curvatures.min() <= curvatures.max() <= target.beta + 1e-6
    np.testing.assert_allclose(target.gradient(np.zeros(target.d)), 0, atol=1e-8)

    narrow = x.astype(np.float32)
    assert target.gradient(narrow).dtype == np.float32
    np.testing.assert_array_equal(narrow, x.astype(np.float32))
    np.testing.assert_allclose(target.gradient(narrow), target.gradient(x), atol=1e-4)


def test_the_reference_is_within_its_stated_error(target, covariance):
    reference = reference_covariance(target, 0.003, np.random.default_rng(1))
    assert reference.error <= 0.003 * reference.norm
    assert operator_norm(reference.covariance - covariance) < 2 * reference.error + SLACK


def test_the_variance_bound_holds_and_the_spread_is_near(target, covariance):
    variances = np.linalg.eigvalsh(covariance)
    assert variances[-1] <= target.variance_bound + SLACK
    ratios = np.array([target.spread.max() / variances[-1], target.spread.sum() / variances.sum()])
    assert np.all((ratios > 1 / 3) & (ratios < 3)), ratios  # close enough for a forecast


def test_what_it_says_of_its_potential_is_true(target):
    x = np.random.default_rng(1).standard_normal((200, 3)) * np.geomspace(0.01, 30, 200)[:, None]
    slope, offset = target.linear_growth
    assert np.all(height(target, x) >= slope * np.linalg.norm(x, axis=1) - offset - 1e-9)
    if target.precisions is not None:
        np.testing.assert_allclose(height(target, x), x**2 @ target.precisions / 2)
    if (factor := target.factor) is not None:
        assert (factor.d, factor.alpha, factor.beta) == (1, target.alpha, target.beta)
        np.testing.assert_allclose(height(target, x), height(factor, x[..., None]).sum(axis=1))
        np.testing.assert_allclose(target.gradient(x), factor.gradient(x[..., None])[..., 0])


def test_the_gradient_estimate_is_exact_or_unbiased_and_within_its_proxy(family, target):
    estimate = family.gradient_estimate(target, 0.01, np.random.default_rng(1))
    x = np.tile([0.5, -1.0, 2.0], (20_000, 1))
    noise = estimate(x) - target.gradient(x)
    if family.exact_gradient:
        np.testing.assert_allclose(noise, 0, atol=1e-12)
        assert family.variance_proxy(target) == 0
    else:
        assert_mean_is(noise, 0)
        assert 0 < operator_norm(np.cov(noise.T)) <= family.variance_proxy(target)


def descendants(parent):
    return {each for child in parent.__subclasses__() for each in {child, *descendants(child)}}


def classes_tested_in(node):
    """The parts of an expression or pattern that name a class to compare with."""
    match node:
        case ast.Call(func=ast.Name("isinstance" | "issubclass"), args=[_, classes]):
            return [classes]
        case ast.MatchClass(cls=name):
            return [name]
        case ast.Compare(left=ast.Call(func=ast.Name("type")), comparators=classes):
            return classes
    return []


def test_no_code_outside_targets_asks_for_the_class_of_a_family_or_target():
    concrete = {each.__name__ for each in descendants(Family) | descendants(Target)}
    package = ROOT / "src/ulastudy"
    outside = [path for path in package.rglob("*.py") if package / "targets" not in path.parents]
    found = [
        f"{path.relative_to(package)}:{node.lineno}"
        for path in outside
        for node in ast.walk(ast.parse(path.read_bytes()))
        for classes in classes_tested_in(node)
        if concrete & set(re.findall(r"\w+", ast.unparse(classes)))
    ]
    assert outside
    assert found == []


def test_the_skewed_mean_is_not_the_mode():
    x = np.linspace(-9, 9, 2001)
    assert x @ softmax(-Skewed(alpha=1, beta=4).build(1).potential(x[:, None])) > 0.3


def test_ridge_variances_match_an_independent_pilot():
    np.testing.assert_allclose(Ridge(kappa=4).build(16).variances(), [0.6363, 0.8427], atol=5e-5)


def test_quadrature_survives_a_condition_number_of_1e8():
    reference = Logcosh(alpha=1, beta=1e8).build(1).known_reference()
    assert reference.norm == pytest.approx(1e-8, rel=1e-6)


def test_minibatch_gradients_are_unbiased_and_within_their_proxy(tmp_path):
    target, rng = example_of(Logistic, tmp_path).build(), np.random.default_rng(0)
    x = np.tile([0.5, -1.0, 2.0], (50_000, 1))
    noise = target.minibatch_gradient(x, 4, rng) - target.gradient(x)
    assert_mean_is(noise, 0)
    for weight in 0.01, 0.1, 0.5:
        log_mgf = np.log(np.exp(weight * np.hstack([noise, -noise])).mean(axis=0))
        assert (0 < log_mgf.max() <= weight**2 * target.minibatch_proxy(4) / 2).all()


def test_a_logistic_regression_with_many_blocks_of_rows_matches_the_plain_formulas():
    rng = np.random.default_rng(0)
    rows = rng.normal(0.3, 1, (2500, 3))
    target, x = LogisticTarget(rows, 2.0, list("abc")), rng.normal(0, 1, (300, 3))
    weights = x + target.mode
    potentials = np.logaddexp(0, -weights @ rows.T).sum(axis=1) + np.sum(weights**2, axis=1) / 8
    np.testing.assert_allclose(target.potential(x), potentials)
    np.testing.assert_allclose(target.gradient(x), weights / 4 - expit(-weights @ rows.T) @ rows)
    by_differences = Target.laplace_covariance(target)
    np.testing.assert_allclose(target.laplace_covariance(), by_differences, rtol=1e-5)
