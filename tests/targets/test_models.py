"""Models as people have them: without curvature bounds, one point at a time, or in JAX."""

import inspect
import math
import pydoc
import runpy
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_mean_is, run_in_process, study_from
from pydantic import ValidationError
from scipy.special import logsumexp, polygamma, softmax

import ulastudy
from ulastudy.common.arrays import operator_norm
from ulastudy.common.errors import InputError
from ulastudy.experiments.tails.jobs import steps_to_stationarity
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.study.size import size_report
from ulastudy.targets import FAMILIES, Functions, Logistic, Python
from ulastudy.theory.bound import ONLY_MEASURED

POISSON = ROOT / "config/examples/poisson.py"
MATRIX, CENTRE = np.array([[2.0, -1, 0], [-1, 3, 1], [0, 1, 4]]), np.array([1.0, -2, 5])


def log_gamma(centres, scales, **settings):
    """Each (x − centre)/scale is the log of a Gamma(5, 5) variable, so β is infinite and α is 0."""

    def potential(x):
        u = (x - centres) / scales
        return 5 * np.sum(np.exp(u) - u, axis=-1)

    def gradient(x):
        return 5 * np.expm1((x - centres) / scales) / scales

    return Functions(d=len(centres), potential=potential, gradient=gradient, **settings)


def normal_model(data):
    """Flat in the mean and in the log of the scale. It is not convex a standard deviation away."""

    def both(x):
        errors = (data - x[0]) * math.exp(-x[1])
        slopes = [errors.sum() * math.exp(-x[1]), errors @ errors - len(data)]
        return -len(data) * x[1] - errors @ errors / 2, slopes

    return {"d": 2, "log_density_and_gradient": both}


def mixture(centre, width=1.0, log_height=0.0):
    centre = np.array(centre, float)

    def logs(x):
        second = np.sum((x - centre) ** 2, -1) / width**2 - 2 * log_height
        return -np.stack([np.sum(x**2, -1), second], -1) / 2

    def gradient(x):
        shares = softmax(logs(x), axis=-1)
        return shares[..., :1] * x + shares[..., 1:] * (x - centre) / width**2

    return Functions(d=len(centre), potential=lambda x: -logsumexp(logs(x), -1), gradient=gradient)


def student(freedom, centre=0.0):
    return Functions(
        d=1,
        potential=lambda x: (freedom + 1) / 2 * np.log1p((x - centre) ** 2 / freedom).sum(-1),
        gradient=lambda x: (freedom + 1) * (x - centre) / (freedom + (x - centre) ** 2),
    )


@pytest.mark.parametrize(
    ("centres", "scales"),
    [
        ([0.02, -1], [1e-4, 1e-4]),
        ([1e9, -1e6], [1e4, 1e4]),
        ([1e3, 1e7, -300], [1e-4, 1e4, 1]),
        ([1e8], [1]),
    ],
)
def test_no_scale_or_place_needs_a_hint(centres, scales):
    centres, scales = np.array(centres), np.array(scales)
    family = log_gamma(centres, scales, tolerance=0.01, precondition=True)
    found = ulastudy.reference(family)
    np.testing.assert_allclose((found["mode"] - centres) / scales, 0, atol=1e-4)
    exact = polygamma(1, 5) * np.eye(len(scales))
    error = operator_norm(found.covariance.values / np.outer(scales, scales) - exact)
    assert error < 2 * 0.01 * exact[0, 0]
    own = family.example.original
    assert (own.curvature_is_promised, found.curvature) == (False, "measured")
    assert own.alpha == pytest.approx(5 / scales.max() ** 2, rel=0.01)
    assert 1 < own.beta / (5 / scales.min() ** 2) < 10


@pytest.mark.parametrize(("mean", "scale"), [(1, 2), (5, 1e-4), (1e6, 1e4)])
def test_a_normal_model_with_unknown_scale_is_accepted(mean, scale):
    data = np.random.default_rng(0).normal(mean, scale, 20)
    family = Functions(**normal_model(data))
    mode = (family.checked() if scale == 2 else family.example).mode
    np.testing.assert_allclose([(mode[0] - data.mean()) / scale], 0, atol=1e-6)
    assert mode[1] == pytest.approx(np.log(data.std()))


def test_a_positive_parameter_works_if_its_boundary_has_no_mass():
    family = Functions(
        d=1, potential=lambda x: np.sum(x - 400 * np.log(x), -1), gradient=lambda x: 1 - 400 / x
    )
    assert family.checked().mode == pytest.approx([400])


def test_alpha_alone_is_a_promise_of_convexity():
    data = np.random.default_rng(0).normal(size=20)
    with pytest.raises(InputError, match=r"not convex: .*`alpha` promises"):
        Functions(**normal_model(data), alpha=0.01).checked()


def quadratic(**settings):
    """Its curvatures are 1.27, 3 and 4.73."""
    functions = {
        "potential": lambda x: np.sum((x - CENTRE) @ MATRIX * (x - CENTRE), -1) / 2,
        "gradient": lambda x: (x - CENTRE) @ MATRIX,
    }
    return Functions(d=3, **functions, **settings)


@pytest.mark.parametrize(
    ("given", "expected"), [({"alpha": 1}, (1, 4.73)), ({"beta": 9}, (1.27, 9)), ({}, (1.27, 4.73))]
)
def test_a_missing_bound_is_measured(given, expected):
    target = quadratic(**given).checked()
    assert (target.alpha, target.beta, target.curvature_is_promised) == (*expected, False)


@pytest.mark.parametrize("given", [{"alpha": 2}, {"alpha": 9}, {"beta": 4}, {"beta": 0.5}])
def test_a_single_bound_is_checked(given):
    with pytest.raises(InputError, match=f"(below|above) {next(iter(given))} ="):
        quadratic(**given).checked()


@pytest.mark.parametrize(
    "family",
    [mixture([3.5, 0]), mixture([5] * 30), mixture([6, -5, 7], 0.1), mixture([40], 1, -15)],
)
def test_a_second_mode_is_refused_without_any_promise(family):
    with pytest.raises(InputError, match="and a second one towards"):
        family.checked()


def banana():
    """Rays from its mode cross the curved valley, so the potential falls along them."""

    def gradient(x):
        bend = 4 * (x[..., 1] - x[..., 0] ** 2)
        return np.stack([x[..., 0] * (1 - 2 * bend), bend], axis=-1)

    return Functions(
        d=2,
        potential=lambda x: x[..., 0] ** 2 / 2 + 2 * (x[..., 1] - x[..., 0] ** 2) ** 2,
        gradient=gradient,
    )


@pytest.mark.parametrize(
    ("family", "mode"), [(banana(), 0), (student(8, 1e4), 1e4), (mixture([40], 1, -30), 0)]
)
def test_one_peak_is_enough_and_a_negligible_second_does_not_count(family, mode):
    np.testing.assert_allclose(family.checked().mode, mode, atol=1e-6)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (student(2), "has no covariance"),
        (Functions(d=1, log_density=lambda x: x @ x + x[0], gradient=lambda x: 2 * x + 1), "sign"),
        (
            Functions(
                d=2, log_density=lambda x: -(sum(x) ** 2), gradient=lambda x: [-2 * sum(x)] * 2
            ),
            "give a proper prior",
        ),
    ],
)
def test_what_has_no_peak_or_covariance_is_refused(family, message):
    with pytest.raises(InputError, match=message):
        family.checked()


@pytest.fixture(scope="module")
def poisson_moments():
    """The oracle sums the density over a plain grid."""
    points = np.stack(np.meshgrid(*[np.linspace(-1.5, 2, 200)] * 2), axis=-1).reshape(-1, 2)
    weights = softmax(-runpy.run_path(POISSON)["potential"](points))
    return weights @ points, np.cov(points.T, aweights=weights, bias=True)


def poisson(**settings):
    defined = runpy.run_path(POISSON)
    given = {key: defined[key] for key in ("potential", "gradient", "parameter_names")}
    return Functions(**given, tolerance=0.01, **settings)


@pytest.mark.filterwarnings("ignore:step_size")
def test_poisson_regression_has_draws_and_a_reference(poisson_moments):
    mean, covariance = poisson_moments
    found = ulastudy.reference(poisson())
    assert operator_norm(found.covariance.values - covariance) < 2 * found.covariance_error
    run = {"step_size": 0.01, "burn_in": 700, "draws": 1, "n_chains": 2000}
    draws = ulastudy.sample(poisson(precondition=True), **run)
    assert list(draws.parameter) == ["intercept", "slope"]
    assert_mean_is(draws.values[:, 0], mean)
    with pytest.raises(InputError, match="step_size: a chain diverged"):
        ulastudy.estimate(poisson(), **run | {"step_size": 0.03})


def test_the_papers_bounds_do_not_apply_to_a_measured_curvature():
    found = ulastudy.measure(poisson(precondition=True), epsilon=0.5, relative=True, replicates=60)
    assert found.gap.item() > 0
    assert found.paper_objection.item() == ONLY_MEASURED
    for name in "gap_predicted", "cost_ula_paper", "cost_ep_paper":
        assert found[name].isnull().all()
        assert found[name].not_applicable == ONLY_MEASURED
    with pytest.raises(InputError, match=r"grid\.eta: .*give the target both `alpha` and `beta`"):
        ulastudy.measure(poisson(), epsilon=0.5, eta="paper")


def test_tails_settle_although_a_distant_start_diverges():
    target = poisson().example
    dynamics = Dynamics(poisson(), target, 0.3 / target.beta, math.inf, np.zeros(2))
    assert steps_to_stationarity(dynamics, Stream(1, "test"), most_steps=1e4) > 100


@pytest.mark.slow
def test_a_study_with_every_section_claims_nothing_of_a_measured_curvature(tmp_path):
    cell = {"replicates": 40, "relative": True, "epsilon": 0.4}
    folder = run_in_process(
        tmp_path,
        targets={"t": {"family": "python", "file": str(POISSON), "tolerance": 0.01}},
        covariance={"replicates": 64, "relative": True, "grid": {"epsilon": [0.4, 0.001]}},
        agreement={},
        decomposition={},
        concentration={},
        frontier=cell | {"chains": [4, 32]},
        sensitivity=cell | {"eta_ratio": 0.5, "offset": [1, 1000]},
        tails={"chains": 4000, "slopes": 1, "relative": True, "grid": {"eta": 0.5, "t": [1, 10]}},
    )
    claims = pd.read_csv(folder / "claims.csv")
    # The sum of the three measured terms is a bound that needs no curvature.
    about_it = claims[claims["tightest_case"].str.contains("target=t", na=False)]
    assert set(about_it["statement"]) <= {"Equation (4)"}
    assert claims["verdict"].str.endswith(ONLY_MEASURED).sum() > 10
    assert "diverged" not in (folder / "summary.txt").read_text()
    assert "nan" not in (folder / "summary.txt").read_text().lower().split()
    assert len(pd.read_csv(folder / "figures/gap.csv").dropna(subset="gap")) == 2


def log_density(x):
    return -(x - CENTRE) @ MATRIX @ (x - CENTRE) / 2


def score(x):
    return -MATRIX @ (x - CENTRE)


def both_in_one_array(x, output=np.empty(3)):  # noqa: B008
    output[:] = score(x)
    return log_density(x), output


ONE_POINT = [
    {"log_density": log_density, "gradient": score},
    {"log_density_and_gradient": both_in_one_array},
    {"potential": lambda x: -log_density(x), "gradient": lambda x: -score(x), "batched": False},
    {"log_density": log_density},  # which JAX can trace
]


@pytest.mark.parametrize("functions", ONE_POINT)
def test_every_form_gives_the_same_target(functions):
    target, expected = Functions(d=3, **functions).example, quadratic().example
    for shape in (), (5,), (2, 150):
        x = np.random.default_rng(0).standard_normal((*shape, 3))
        np.testing.assert_allclose(target.potential(x), expected.potential(x), rtol=1e-9)
        np.testing.assert_allclose(target.gradient(x), expected.gradient(x), atol=1e-9)


def mixes_points(x):
    """For a batch, its mean runs over the other points too. Beside 10⁶, that hardly shows."""
    return x - 1e6 + (x[..., 0] - x[..., 1]).mean() * np.array([1, -1])


@pytest.mark.parametrize(
    "functions",
    [
        {"d": 3, "potential": lambda x: -log_density(x), "gradient": lambda x: -score(x)},
        {"d": 3, "potential": quadratic().potential, "gradient": lambda x: -score(x)},
        {"d": 2, "potential": lambda x: x[0] ** 2 + x[1] ** 2, "gradient": lambda x: 2 * x},
        {
            "d": 2,
            "potential": lambda x: (((x - 1e6) ** 2).sum(-1) + (x[..., 0] - x[..., 1]) ** 2) / 2,
            "gradient": mixes_points,
        },
    ],
)
def test_a_function_of_one_point_is_not_misread_as_batched(functions):
    with pytest.raises(InputError, match="batched = False"):
        Functions(**functions).checked()


def test_an_error_far_out_counts_as_an_overflow_and_one_near_the_mode_stops_the_run():
    def raising(limit):
        def gradient(x):
            if abs(x[0]) > limit:
                raise RuntimeError("scale parameter is inf")
            return -x - x**3

        return Functions(d=1, log_density=lambda x: -(x @ x) / 2 - x[0] ** 4 / 4, gradient=gradient)

    with pytest.raises(InputError, match="step_size: a chain diverged"):
        ulastudy.sample(raising(1e3), step_size=1.5, burn_in=50, draws=1)
    with pytest.raises(InputError, match=r"at line \d+ with RuntimeError\('scale parameter"):
        raising(1.5).example.gradient(np.array([[0.0], [2.0]]))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"log_density": log_density, "gradient": lambda x: -score(x)}, "of the log density, and"),
        ({"log_density_and_gradient": log_density}, "must return a pair"),
        ({"log_density": lambda x: x, "gradient": score}, "must give one number"),
        ({"log_density": lambda x: -np.exp(x).sum()}, r"JAX fails to derive one at line \d+"),
        ({"log_density": log_density, "potential": log_density}, "exactly one of"),
        ({"log_density_and_gradient": score, "gradient": score}, "remove `gradient`"),
        ({"log_density": log_density, "parameter_names": ["a", "b"]}, "3 different names"),
        ({"log_density": log_density, "parameter_names": ["a", "b", "a"]}, "3 different names"),
    ],
)
def test_each_mistake_in_a_form_is_named(given, message):
    with pytest.raises((InputError, ValidationError), match=message):
        Functions(d=3, **given).checked()


def test_missing_jax_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(InputError, match="pip install jax"):
        Functions(d=3, log_density=log_density).checked()


def test_jax_works_in_float64_compiles_few_shapes_and_keeps_the_users_settings(tmp_path):
    import jax.numpy as jnp

    (tmp_path / "own.py").write_text(
        "import jax.numpy as jnp\nparameter_names = ['a', 'b']\n"
        "def log_density(x):\n    print(end='.', file=open('traces', 'a'), flush=True)\n"
        "    return -jnp.sum(jnp.sqrt(1 + (x - 1e8) ** 2))"
    )
    target = Python(file=tmp_path / "own.py").example
    for count in range(1, 600, 7):
        x = np.linspace(-1, 1, 2 * count).reshape(count, 2)
        np.testing.assert_allclose(target.gradient(x), x / np.hypot(1, x), atol=1e-7)
    assert len((tmp_path / "traces").read_text()) <= 1 + 2 * 3  # a trial, and each size of both
    assert (target.names, jnp.ones(1).dtype) == (["a", "b"], np.float32)


@pytest.mark.slow  # the docs' NumPyro example runs with the other tests
def test_a_numpyro_model_has_its_conjugate_posterior():
    import jax
    import numpyro
    import numpyro.distributions as dist
    from jax.flatten_util import ravel_pytree
    from numpyro.infer.util import initialize_model

    counts = np.array([[3, 40], [0, 55], [2, 61]])

    def model():
        rates = numpyro.sample("rates", dist.Gamma(2.0, 1.0).expand([2]))
        numpyro.sample("counts", dist.Poisson(rates), obs=counts)

    compiled = initialize_model(jax.random.key(0), model)
    start, unravel = ravel_pytree(compiled.param_info.z)
    family = Functions(d=len(start), potential=lambda x: compiled.potential_fn(unravel(x)))
    found, shapes = ulastudy.reference(family), 2 + counts.sum(axis=0)
    # Each log rate is the log of a Gamma(shape, 4) variable.
    np.testing.assert_allclose(found["mode"], np.log(shapes / 4), rtol=1e-9)
    error = operator_norm(found.covariance.values - np.diag(polygamma(1, shapes)))
    assert error < 2 * found.covariance_error


def test_a_file_may_keep_a_log_density_as_a_helper_of_its_potential(tmp_path):
    (tmp_path / "own.py").write_text(
        "d = 1\ndef log_density(x): return -((x - 2) ** 2).sum(-1)\n"
        "def potential(x): return -log_density(x)\ndef gradient(x): return 2 * (x - 2)"
    )
    assert Python(file=tmp_path / "own.py").example.mode == pytest.approx([2])


def test_checking_a_study_executes_a_file_twice(tmp_path):
    (tmp_path / "own.py").write_text(POISSON.read_text() + "print(1, file=open('runs', 'a'))")
    study = {
        "name": "test",
        "targets": {"t": {"family": "python", "file": "own.py", "precondition": True}},
        "covariance": {"relative": True, "grid": {"epsilon": [0.4, 0.2]}},
        "sensitivity": {"eta_ratio": 0.5, "offset": 10},
        "tails": {"grid": {"sigma": [0, 1]}},
    }
    size_report(study_from(tmp_path, study))
    assert (tmp_path / "runs").read_text().split() == ["1", "1"]


@pytest.mark.parametrize("family", [*FAMILIES, Functions])
def test_a_family_shows_its_keyword_arguments_and_their_meanings(family):
    parameters = inspect.signature(family).parameters
    assert set(parameters) == set(family.model_fields) - {"family"}
    assert parameters["tolerance"].default == 0.003
    assert all(f"\n{name}\n    " in pydoc.getdoc(family) for name in parameters)


def test_the_signature_survives_the_first_use():
    Logistic(data=ROOT / "config/examples/made_up.csv")
    assert str(inspect.signature(Logistic)).startswith("(*, data, label='label', ")
