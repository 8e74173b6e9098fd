"""Paper B's examples and lemmas, computed without sampling."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import xarray as xr
from scipy.special import roots_genlaguerre, roots_hermitenorm, roots_jacobi

from ulastudy.datasets.claims import Statement
from ulastudy.datasets.tidy import Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.targets.huber import Huber
from ulastudy.targets.logcosh import Logcosh
from ulastudy.theory import paper_b
from ulastudy.theory.grid_chain import GridChain, gibbs_law

_STEP_FRACTIONS = 0.05, 0.25, 1.0  # ηβ; Theorem 5.1 allows up to 1
_NOISE_LEVELS = 0.0, 2.0  # ησ²
_DISTANCES = np.arange(0, 24.1, 0.5)  # β times the radius
_QUADRATURE_TOLERANCE = 1e-9  # a wrong identity would miss by far more, and rounding by far less
_DECAY_LENGTHS = 60  # that a grid spans, so that its ends do not touch the tail that is measured

STATEMENTS = [
    Statement("Lemma 3.2", "relative error of the formula for φ_d", "lemma32"),
    Statement("Lemma 3.3", "relative error of the convolution identity", "lemma33"),
    Statement("Lemma 3.4", "Δ/2, against the growth of log φ_d beyond r₀", "lemma34"),
    Statement("Lemma 4.2", "distance after a gradient step", "lemma42"),
    Statement("Example 4.3", "variance proxy over variance", "proxy_ratio"),
    Statement("Lemma 5.3", "distance after a gradient step", "lemma53"),
    Statement("Example 5.4", "decay length of the tail, against C", "decay_length"),
]
VARIABLES: Meanings = {
    "slope": ("slope β of the Huber potential", "1/x"),
    "eta_slope": "step size, as ηβ",
    "eta_sigma2": "gradient noise, as ησ²",
    "distance": "distance r from the mode, as βr",
    "tail_ratio": "P(|X| > r) under π_η over the same under π",
    "decay_rate": ("exponential rate of π_η's tail", "1/x"),
    "decay_rate_predicted": ("β/(1 + ησ²/2)", "1/x"),
    "decay_length": ("one over the rate of π_η's tail", "x"),
    "eta_curvature": "step size times the curvature of a quadratic potential",
    "proxy_ratio": "Theorem 4.1's variance proxy over the variance of π_η",
    "proxy_ratio_predicted": "1 + c, for the contraction c",
    "z": "argument at which the lemmas are tried",
    "lemma32": "relative error of the formula for φ_d",
    "lemma33": "relative error of the convolution identity",
    "lemma34": "z/2, which the growth of log φ_d from r₀ to r₀ + z must reach",
    "lemma42": ("distance from the mode after a gradient step, if strongly convex", "x"),
    "lemma53": ("distance from the mode after a gradient step, if only convex", "x"),
}


def dataset(slopes: tuple[float, ...]) -> xr.Dataset:
    cases = product(slopes, _STEP_FRACTIONS, _NOISE_LEVELS)
    huber = (row for case in cases for row in _huber(*case))
    tail = dataset_from(huber, ["slope", "eta_slope", "eta_sigma2", "distance"])
    rates = tail.drop_vars("tail_ratio").isel(distance=0, drop=True)
    quadratic = dataset_from(map(_quadratic, np.arange(1, 40) / 20), ["eta_curvature"])
    lemmas = dataset_from(_lemmas(), ["d", "z"])
    return xr.merge([tail["tail_ratio"], rates, quadratic, lemmas], join="exact")


def _quadratic(step_size: float) -> Row:
    """Example 4.3: the variance proxy over the variance of π_η, for f = x²/2."""
    theory = paper_b.SubGaussian(1, 1, 1, step_size)
    reach = 9 * math.sqrt(theory.variance_proxy())
    variance = GridChain(lambda x: x, step_size, reach, spacing=1).stationary().variance
    return {
        "eta_curvature": step_size,
        "proxy_ratio": theory.variance_proxy() / variance,
        "proxy_ratio_predicted": 1 + theory.contraction,
        "proxy_ratio_bound": 2,
    }


def _huber(slope: float, fraction: float, noise: float) -> Iterator[Row]:
    """Example 5.4: P(|X| > r) under π_η over the same under π, and the rate at which it decays."""
    target = Huber(slope=slope).build(1)
    step_size = fraction / slope
    predicted = paper_b.huber_decay_rate(slope, step_size, noise / step_size)
    reach = 1 + _DECAY_LENGTHS / predicted + 10 * math.sqrt(step_size)
    spacing = max(0.1, 0.02 / slope) / max(1, slope)  # at most a tenth of a decay length
    chain = GridChain(target.gradient, step_size, reach, spacing, noise / step_size)
    law = chain.stationary()
    radii = _DISTANCES / slope
    ratios = law.survival(radii) / gibbs_law(target.potential, chain.points).survival(radii)
    far = np.searchsorted(law.points, [0.4 * reach, 0.6 * reach])
    rate = float(-np.diff(np.log(law.masses[far]))[0] / np.diff(law.points[far])[0])
    bound = paper_b.SubExponential(slope, slope / 2, slope, 1, step_size, noise / step_size)
    for distance, ratio in zip(_DISTANCES, ratios, strict=True):
        yield {
            "slope": slope,
            "eta_slope": fraction,
            "eta_sigma2": noise,
            "distance": distance,
            "tail_ratio": ratio,
            "decay_rate": rate,
            "decay_rate_predicted": predicted,
            "decay_length": 1 / rate,
            "decay_length_bound": bound.scale,
        }


def _lemmas() -> Iterator[Row]:
    """Lemmas 3.2 to 3.4, 4.2 and 5.3. An identity is checked as a relative difference."""
    for d, z in product((2, 3, 10, 30), (0.5, 2.0, 8.0)):
        log_phi = float(paper_b.log_phi(d, z))
        cosines, weights = roots_jacobi(60, (d - 3) / 2, (d - 3) / 2)
        spherical = np.average(np.exp(z * cosines), weights=weights)
        # |x + Z|² is (z + Z₁)² plus a χ² variable with d − 1 degrees of freedom.
        along, along_weights = roots_hermitenorm(40)
        half_square, square_weights = roots_genlaguerre(40, (d - 3) / 2)
        noisy = np.exp(paper_b.log_phi(d, np.sqrt((z + along[:, None]) ** 2 + 2 * half_square)))
        convolved = np.average(noisy, weights=np.outer(along_weights, square_weights))
        onset = paper_b.growth_onset(d)
        x = np.linspace(1, 2, d) * (1 + z) / np.linalg.norm(np.linspace(1, 2, d))
        smooth, convex = Logcosh(alpha=1, beta=4).build(d), Huber(slope=0.5).build(d)
        yield {
            "d": d,
            "z": z,
            "lemma32": abs(math.log(spherical) - log_phi),
            "lemma32_bound": _QUADRATURE_TOLERANCE,
            "lemma33": abs(math.log(convolved) - log_phi - 0.5),
            "lemma33_bound": _QUADRATURE_TOLERANCE,
            "lemma34": z / 2,
            "lemma34_bound": float(paper_b.log_phi(d, onset + z) - paper_b.log_phi(d, onset)),
            "lemma42": np.linalg.norm(x - 0.45 * smooth.gradient(x)),
            "lemma42_bound": paper_b.SubGaussian(1, 4, d, 0.45).contraction * (1 + z),
            "lemma53": np.linalg.norm(x - convex.gradient(x)),
            "lemma53_bound": 1 + z - paper_b.SubExponential(0.5, 0.25, 0.5, d, 1).progress,
        }
