"""The range in which slopes are fitted, and the slopes that relaxation predicts."""

import numpy as np
import pytest
from helpers import analysed, dynamics_of, simulate, standard_error
from scipy import integrate, linalg

from ulastudy.complexity.limit.exact import exact_ingredients
from ulastudy.complexity.limit.relaxation import Relaxation
from ulastudy.datasets.straight import StraightPart
from ulastudy.experiments.burn_in.predictions import predictions
from ulastudy.targets import Gaussian, Logcosh, Skewed
from ulastudy.theory.gap import isotropic_gap

EPSILON, D = (axis.ravel() for axis in np.meshgrid(10.0 ** -np.arange(1, 7), 4 ** np.arange(1, 6)))
X, Y = -np.log(EPSILON), np.log(D)


def fitted(truth, noise=0.0, seed=0, cells=slice(None)):
    generator = np.random.default_rng(seed)
    estimate = truth + noise * generator.standard_normal(len(truth))
    resamples = estimate[:, None] + noise * generator.standard_normal((len(truth), 200))
    curve = np.column_stack([estimate, resamples])[cells]
    part = StraightPart(curve, EPSILON[cells], D[cells])
    return part.extent | part.slopes(curve)


@pytest.mark.parametrize(
    ("truth", "epsilon_from", "d_from"),
    [
        (X / 2 + Y / 4, 0.1, 4),
        (X / 2 + Y / 4 + X**2 / 1000, 0.1, 4),  # certain, but too slight to matter
        (np.maximum(X, X[1]) / 2 + Y / 4, 0.01, 4),
        (X / 2 + np.maximum(Y, np.log(64)) / 4, 0.1, 64),
        (np.where(D == 4, 0.3, 0.5) * (X - X.mean()) + Y / 4, 0.1, 16),
    ],
)
def test_only_what_bends_materially_is_dropped(truth, epsilon_from, d_from):
    fit = fitted(truth)
    assert (fit["epsilon_from"], fit["epsilon_to"]) == pytest.approx((epsilon_from, 1e-6))
    assert (fit["d_from"], fit["d_to"], fit["bent"]) == (d_from, 1024, 0)
    assert fit["slope_epsilon"].value == pytest.approx(0.5, abs=0.02)
    assert fit["slope_d"].value == pytest.approx(0.25)


def test_a_curve_that_is_nowhere_straight_keeps_three_values_and_says_so():
    fit = fitted(X**2)
    assert (fit["epsilon_from"], fit["bent"], fit["bent_epsilon"]) == pytest.approx((1e-4, 1, 1))


def test_an_s_shape_is_bent_although_no_square_shows_it():
    in_d, in_epsilon = fitted(X / 2 + np.tanh(Y - Y.mean())), fitted(np.tanh(X - X.mean()))
    assert (in_d["cells"], in_d["bent"], in_d["bent_epsilon"]) == (len(X), 1, 0)
    assert (in_epsilon["cells"], in_epsilon["bent"], in_epsilon["bent_epsilon"]) == (len(X), 1, 1)


def test_dropping_a_d_never_takes_the_slope_in_epsilon_with_it():
    fit = fitted(X / 2 + Y**2, cells=(D == 4) | (EPSILON == 0.1))
    assert (fit["d_from"], fit["bent"], fit["bent_epsilon"]) == (4, 1, 0)
    assert np.isfinite(fit["slope_epsilon"].value)


def test_intervals_cover_the_slope_of_a_noisy_line_although_the_range_is_chosen():
    runs = 100
    slopes = [fitted(X / 2, noise=0.3, seed=seed)["slope_epsilon"] for seed in range(runs)]
    covered = np.mean([slope.low <= 0.5 <= slope.high for slope in slopes])
    assert covered > 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)


def spectrum(family):
    """The generator's rates, and the shares of x's variance in them, by Hermite polynomials."""
    x = np.linspace(-12, 12, 4001)
    masses = np.exp(-family.target(1).potential(x[:, None]))
    masses /= integrate.trapezoid(masses)
    basis = [np.polynomial.HermiteE.basis(k) for k in range(13)]
    values, slopes = np.array([p(x) for p in basis]), np.array([p.deriv()(x) for p in basis])
    rates, vectors = linalg.eigh(slopes * masses @ slopes.T, values * masses @ values.T)
    shares = (vectors.T @ values @ (masses * x))[1:] ** 2
    return rates[1:], shares / shares.sum()


def relaxation_of(family, d):
    return Relaxation.of(exact_ingredients(dynamics_of(family, d, 1e-7), 0.1, seed=1), 0.1)


@pytest.mark.parametrize(
    ("family", "mode"),
    [
        (Gaussian(alpha=3), 1),
        (Logcosh(alpha=0.5, beta=1.35), 1),  # by symmetry, the variance misses the slowest mode
        (Skewed(alpha=0.6, beta=2), 0),
    ],
)
def test_the_two_times_follow_from_the_generators_spectrum(family, mode):
    rates, shares = spectrum(family)
    relaxation = relaxation_of(family, d=128)
    time = relaxation.settling_time(1e-6) - relaxation.settling_time(1e-4)
    assert np.log(100) / time == pytest.approx(rates[mode], rel=0.005)
    # The diagonal, which this leaves out, is one entry in 128 of each row.
    off_diagonal = shares @ (2 / (rates[:, None] + rates)) @ shares
    assert relaxation.correlation_time(0.25) == pytest.approx(off_diagonal, rel=0.02)


def test_the_levers_prediction_follows_from_its_factors_spectrum():
    rates, shares = spectrum(Skewed(alpha=0.6, beta=2))
    correlation_time = shares @ (2 / (rates[:, None] + rates)) @ shares
    expected = 0.5 / (rates[0] * correlation_time)
    assert predictions()["lever"].gap_slope == pytest.approx(expected, rel=0.005)


def test_predictions_and_the_closed_form_stand_beside_the_limit_laws_gaps(tmp_path):
    targets = {
        "isotropic": {"family": "gaussian", "alpha": 4},
        "anisotropic": {"family": "gaussian", "alpha": 1, "beta": 4},
    }
    section = {"route": "limit", "grid": {"d": 8, "epsilon": [1e-4, 1e-8]}}
    found = analysed("covariance", *simulate(tmp_path, targets=targets, covariance=section))
    fits = found["fits"].sel(response="gap", step_rule="proportional")
    np.testing.assert_allclose(fits.relaxation_rate_limit, [8, 2], rtol=1e-4)
    # 0.674 is the slope of the independent gaps in tests/reference/limit.csv.
    np.testing.assert_allclose(fits.slope_epsilon_predicted_limit, [0.5, 0.674], rtol=0.02)
    cells = found["complexity"].sel(target="isotropic")
    np.testing.assert_allclose(cells.gap_closed_form[0], np.log(2 / (4 * cells.epsilon)) / 2)
    assert (abs(cells.gap - cells.gap_closed_form) < 4 * standard_error(cells, "gap")).all()
    assert found["complexity"].gap_closed_form.sel(target="anisotropic").isnull().all()


@pytest.mark.slow
def test_measured_ingredients_predict_a_gaussians_rate_and_slope(tmp_path):
    target = {"family": "ridge", "kappa": 1e-6}  # N(0, I), but without its exact law
    section = {"route": "limit", "grid": {"d": 2, "epsilon": [0.01, 0.001]}}
    found = analysed("covariance", *simulate(tmp_path, targets={"t": target}, covariance=section))
    fit = found["fits"].sel(response="gap").squeeze()
    allowed = 4 * float(standard_error(fit, "slope_epsilon_limit")) / 0.5  # from the same noise
    assert fit.slope_epsilon_predicted_limit == pytest.approx(0.5, rel=allowed)
    assert fit.relaxation_rate_limit == pytest.approx(2, rel=allowed)


@pytest.mark.parametrize("step_size", [1e-9, 3e-3])
def test_there_is_no_closed_form_at_a_negligible_or_an_excessive_step_size(step_size):
    assert np.isnan(isotropic_gap(1, step_size, epsilon=1e-3))
