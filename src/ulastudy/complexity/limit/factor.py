"""One coordinate of a product target: its chain's eigenfunctions, computed on a grid.

With them, any expectation is a sum of decaying exponentials,
E[φ(X_k) | X₀ = x] = E φ + Σⱼ cⱼ ψⱼ(x) exp(−k·rateⱼ), where the cⱼ expand φ in the ψⱼ.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import brentq
from scipy.special import softmax

from ulastudy.common.arrays import Array
from ulastudy.targets.base import Target

_DEPTH = 36.0  # the grid ends where the density has fallen by exp(−36), about 10⁻¹⁶
_DIFFUSIVE = 0.01  # ηβ below which the chain is the diffusion, to a share ηβ of every ingredient
_WARMEST_DIFFUSION = 1 + 2 * _DIFFUSIVE  # the factor by which π_η is then wider than π, at most
_FEATURE_SPACING = 0.1  # of 1/√β, the width of the narrowest feature
_FEWEST_POINTS = 400
_MOST_POINTS = 1200  # the decomposition then takes about a second
_MODES = 64  # the slowest ones, which are all that smooth functions such as x and x² contain


class Factor(NamedTuple):
    """The slowest modes of a one-dimensional chain, without the constant one."""

    points: Array
    masses: Array  # of π_η
    variance: float  # of π
    excess: float  # the variance of π_η, less that
    rates: Array  # per step, by mode
    functions: Array  # ψⱼ, as (point, mode)
    duals: Array  # (mode, point): cⱼ = duals @ φ


def fits_a_grid(target: Target) -> bool:
    """Whether the narrowest feature and the widest tail both fit, at the smallest step sizes."""
    left, right = (_reach(target, side, _DEPTH * _WARMEST_DIFFUSION) for side in (-1, 1))
    return right - left <= _MOST_POINTS * _FEATURE_SPACING / math.sqrt(target.beta)


def decompose(target: Target, step_size: float, gradient_variance: float) -> Factor | None:
    """The modes of ULA on a target with d = 1, or None if a grid cannot resolve them."""
    stiffness = step_size * target.beta
    heating = 1 + step_size * gradient_variance / 2
    if stiffness > 1:
        return None
    # A Gaussian of curvature β has this much more variance under π_η than under π.
    temperature = heating / (1 - stiffness / 2)
    left, right = (_reach(target, side, _DEPTH * temperature) for side in (-1, 1))
    diffusive = max(stiffness, heating - 1) <= _DIFFUSIVE
    deviation = math.sqrt(2 * step_size * heating)
    coarsest = _FEATURE_SPACING / math.sqrt(target.beta) if diffusive else deviation
    spacing = min(coarsest, (right - left) / _FEWEST_POINTS)
    if right - left > _MOST_POINTS * spacing:
        return None
    points = spacing * np.arange(math.floor(left / spacing), math.ceil(right / spacing) + 1)
    if diffusive:
        return _from_generator(target, points, step_size, gradient_variance)
    return _from_kernel(target, points, step_size, deviation, temperature)


def _reach(target: Target, side: int, depth: float) -> float:
    """The point on this side of the mode at which the potential has risen by `depth`."""
    level = target.potential(np.zeros(1)) + depth
    farthest = 2 * side * math.sqrt(depth / target.alpha)
    excess = lambda x: target.potential(np.array([x])) - level  # noqa: E731
    return float(brentq(excess, 0, farthest, xtol=1e-12 * abs(farthest)))


def _variance(points: Array, masses: Array) -> float:
    return float(masses @ (points - masses @ points) ** 2)


def _from_kernel(
    target: Target, points: Array, step_size: float, deviation: float, temperature: float
) -> Factor:
    """From the matrix of ULA's transition probabilities."""
    potential = target.potential(points[:, None])
    means = points - step_size * target.gradient(points[:, None])[:, 0]
    kernel = softmax(-(((points - means[:, None]) / deviation) ** 2) / 2, axis=1)
    # Scaled by roughly √π_η it is nearly symmetric. Unscaled, its eigenvectors would be noise.
    root = np.sqrt(softmax(-potential / temperature))
    values, vectors = linalg.eig(root[:, None] * kernel / root)
    order = np.argsort(-np.abs(values))[: _MODES + 1]
    functions, duals = vectors[:, order] / root[:, None], linalg.inv(vectors)[order] * root
    masses = (duals[0] / duals[0].sum()).real
    variance = _variance(points, softmax(-potential))
    excess, rates = _variance(points, masses) - variance, -np.log(values[order[1:]])
    return Factor(points, masses, variance, excess, rates, functions[:, 1:], duals[1:])


def _from_generator(
    target: Target, points: Array, step_size: float, gradient_variance: float
) -> Factor:
    """From the Langevin diffusion, as a reversible walk between neighbouring points."""
    potential, spacing = target.potential(points[:, None]), points[1] - points[0]
    masses, rises = softmax(-potential), np.diff(potential)
    leaving = np.append(np.exp(-rises / 2), 0) + np.append(0, np.exp(rises / 2))
    values, vectors = linalg.eigh_tridiagonal(
        leaving, -np.ones(len(rises)), select="i", select_range=(1, _MODES)
    )
    root, variance = np.sqrt(masses), _variance(points, masses)
    # To first order π_η ∝ π exp(η(f′²/4 − f″/2 + σ²f/2)). Integrating by parts removes f″.
    slopes = target.gradient(points[:, None])[:, 0]
    tilt = gradient_variance * potential / 2 - slopes**2 / 4
    excess = step_size * (1 + masses @ (((points - masses @ points) ** 2 - variance) * tilt))
    rates = step_size * values / spacing**2
    return Factor(
        points, masses, variance, excess, rates, vectors / root[:, None], vectors.T * root
    )
