"""Reference covariances by sampling, with methods that do not share ULA's bias."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array, noise_floor, operator_norm, outer
from ulastudy.common.calculus import difference_step, inverse_hessian, largest_curvature
from ulastudy.common.errors import InputError
from ulastudy.targets.base import Reference, Target

_GROUPS = 32  # independent estimates, whose spread gives the error
_DRAWS = 64 * _GROUPS  # at a time
_MOST_WORK = 4e10  # draws × d × gradient cost, in one attempt: a few minutes
_DEGREES_OF_FREEDOM = 10  # polynomial tails dominate every log-concave target
_LEAST_EFFICIENCY = 0.1  # effective sample size per draw
_LEAST_SPREAD = 0.1  # the share of π's E[x·∇f] below which a sampler's draws count as stuck


class _Draws(NamedTuple):
    points: Array
    gradients: Array
    weights: Array


def laplace_covariance(target: Target) -> Array:
    """The inverse Hessian at the mode: a first guess, never a reference."""
    step = difference_step(target.beta, float(np.abs(target.mode).max()))
    return inverse_hessian(target.gradient, np.zeros(target.d), target.alpha, step)


def laplace_spread(target: Target) -> Array:
    return np.linalg.eigvalsh(laplace_covariance(target))


def reference_covariance(target: Target, tolerance: float, rng: np.random.Generator) -> Reference:
    """Cov(π): known if it can be, else sampled until its error is below tolerance · ‖Cov‖."""
    return target.known_reference() or sampled_reference(target, tolerance, rng)


def sampled_reference(target: Target, tolerance: float, rng: np.random.Generator) -> Reference:
    """Importance sampling, or Metropolis-adjusted Langevin chains where its weights degenerate.

    If the tolerance is out of reach, the result carries the error that was reached.
    """
    try:
        return _sample(target, tolerance, rng)
    except np.linalg.LinAlgError:
        raise _no_progress("the covariance of its draws is singular") from None


def _no_progress(reason: str) -> InputError:
    return InputError(
        f"the sampler for the reference covariance makes no progress: {reason}; check that the "
        "potential is smooth and matches the gradient, or rescale x so that it is less stiff"
    )


def _sample(target: Target, tolerance: float, rng: np.random.Generator) -> Reference:
    method, source = "importance sampling", _adapted_importance_sampler(target, rng)
    if source is None:
        method, source = "Metropolis-adjusted Langevin", _metropolis_sampler(target, rng)
    trial = _gather(source, 4 + target.d // 100)
    # Under π, integration by parts gives E[x·∇f] = d.
    spread = np.average(np.vecdot(trial.points, trial.gradients), weights=trial.weights) / target.d
    if spread < _LEAST_SPREAD:
        raise _no_progress(f"its draws ({method}) stay at the mode")
    control = np.linalg.inv(_covariance(trial.gradients, trial.weights))
    rounds, most = 16, max(16, int(_MOST_WORK / (_DRAWS * target.d * target.gradient_cost)))
    while True:
        # Each attempt starts afresh, so the earlier ones serve the chains as burn-in.
        estimates = _estimates(source, rounds, control)
        if not np.isfinite(estimates).all():
            raise _no_progress(f"its estimates ({method}) are not finite")
        covariance, error = estimates.mean(axis=0), noise_floor(estimates, rng)
        excess = error / (tolerance * float(operator_norm(covariance)))
        if excess <= 1 or rounds == most:
            break
        rounds = min(most, math.ceil(rounds * min(32, 1.5 * excess**2)))
    met = rng.choice(trial.points, 256, p=trial.weights / trial.weights.sum())
    step = difference_step(target.beta, float(np.abs(target.mode).max()))
    curvature = largest_curvature(target.gradient, np.vstack([met, np.zeros(target.d)]), step)
    return Reference(covariance, error, method, min(curvature, target.beta))


def _estimates(source: Iterator[_Draws], rounds: int, control: Array) -> Array:
    """One covariance per group.

    Integration by parts gives Cov(∇f, x) = I, so Cov(x) = Cov(x − B∇f, x) + B for any B. With
    B = Cov(∇f)⁻¹, `control`, only the target's departure from a Gaussian is left to sample.
    """
    d = len(control)
    sums = np.zeros((_GROUPS, d + 1, d + 1))
    for _ in range(rounds):
        points, gradients, weights = next(source)
        left = np.column_stack([points - gradients @ control, np.ones(_DRAWS)]) * weights[:, None]
        right = np.column_stack([points, np.ones(_DRAWS)])
        sums += left.reshape(_GROUPS, -1, d + 1).mT @ right.reshape(_GROUPS, -1, d + 1)
    # Centre on the pooled means: each group's own would bias it by 1/(its sample size).
    pooled = sums.sum(axis=0) / sums[:, d, d].sum()
    left_centring = np.column_stack([np.eye(d), -pooled[:d, d]])
    right_centring = np.column_stack([np.eye(d), -pooled[d, :d]])
    centred = left_centring @ sums @ right_centring.T
    residual = centred.sum(axis=0) / sums[:, d, d].sum()
    cross = residual + (centred - sums[:, d:, d:] * residual) / sums[:, d, d].mean()
    return np.asarray((cross + cross.mT) / 2 + control)


def _gather(source: Iterator[_Draws], rounds: int) -> _Draws:
    return _Draws(*map(np.concatenate, zip(*(next(source) for _ in range(rounds)), strict=True)))


def _covariance(points: Array, weights: Array) -> Array:
    mean = np.average(points, axis=0, weights=weights)
    return np.asarray((points.T * weights) @ points / weights.sum() - outer(mean))


def _adapted_importance_sampler(
    target: Target, rng: np.random.Generator
) -> Iterator[_Draws] | None:
    """Move a Student t proposal from the Laplace approximation towards π's own moments."""
    mean, covariance = np.zeros(target.d), laplace_covariance(target)
    for _ in range(4):
        source = _importance_sampler(target, mean, covariance, rng)
        points, _, weights = _gather(source, 8)
        relative = weights / max(weights.max(), np.finfo(float).tiny)
        effective = relative.sum() ** 2 / max(relative @ relative, 1)
        if effective < 5 * target.d + 20:
            return None
        mean, covariance = np.average(points, 0, relative), _covariance(points, relative)
    return source if effective > _LEAST_EFFICIENCY * len(weights) else None


def _importance_sampler(
    target: Target, mean: Array, covariance: Array, rng: np.random.Generator
) -> Iterator[_Draws]:
    freedom, factor, shift = _DEGREES_OF_FREEDOM, np.linalg.cholesky(covariance), None
    while True:
        stretch = np.sqrt(freedom / rng.chisquare(freedom, (_DRAWS, 1)))
        standard = rng.standard_normal((_DRAWS, target.d)) * stretch
        points = mean + standard @ factor.T
        log_proposal = -(freedom + target.d) / 2 * np.log1p(np.sum(standard**2, 1) / freedom)
        with np.errstate(all="ignore"):  # far in the proposal's tail a potential may overflow
            potentials, gradients = target.potential(points), target.gradient(points)
            finite = np.isfinite(potentials) & np.isfinite(gradients).all(axis=1)
            log_weights = np.where(finite, -potentials - log_proposal, np.finfo(float).min)
            shift = log_weights.max() if shift is None else shift
            weights = np.where(finite, np.exp(np.minimum(log_weights - shift, 300)), 0)
            gradients = np.where(weights[:, None] > 0, gradients, 0)
        yield _Draws(points, gradients, weights)


def _metropolis_sampler(target: Target, rng: np.random.Generator) -> Iterator[_Draws]:
    """One chain per draw. The step and the preconditioner adapt, then stay fixed."""
    factor: Array = np.linalg.cholesky(laplace_covariance(target))
    points = np.zeros((_DRAWS, target.d))
    potentials, gradients = np.array(target.potential(points)), np.array(target.gradient(points))
    step = 0.1 / target.d

    def advance() -> float:
        noise = rng.standard_normal(points.shape)
        move = math.sqrt(2 * step) * noise - step * gradients @ factor
        proposed = points + move @ factor.T
        with np.errstate(all="ignore"):  # an overflow rejects the proposal
            new_potentials, new_gradients = target.potential(proposed), target.gradient(proposed)
            back = np.sum((move - step * new_gradients @ factor) ** 2, axis=1) / (4 * step)
            log_ratio = potentials - new_potentials + np.sum(noise**2, axis=1) / 2 - back
        accepted = (-rng.standard_exponential(_DRAWS) < log_ratio) & np.isfinite(log_ratio)
        points[accepted], gradients[accepted] = proposed[accepted], new_gradients[accepted]
        potentials[accepted] = new_potentials[accepted]
        return float(accepted.mean())

    for _ in range(6):
        spread = np.zeros_like(factor)
        for iteration in range(100):
            step *= math.exp(advance() - 0.6)
            if iteration >= 50:
                spread += _covariance(points, np.ones(_DRAWS)) / 50
        factor = np.linalg.cholesky(spread)
    for _ in range(50):
        step *= math.exp((advance() - 0.6) / 2)
    while True:
        advance()
        yield _Draws(points.copy(), gradients.copy(), np.ones(_DRAWS))
