"""Reference covariances by sampling, with methods that do not share ULA's bias."""

import logging
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array, noise_floor, operator_norm, outer
from ulastudy.common.calculus import largest_curvature
from ulastudy.common.errors import InputError
from ulastudy.common.progress import progress_bar
from ulastudy.targets.base import Reference, Target

_GROUPS = 32  # independent estimates, whose spread gives the error
_DRAWS = 64 * _GROUPS  # at a time
_MOST_WORK = 4e10  # draws × d × gradient cost, in all attempts together: a few minutes
_DEGREES_OF_FREEDOM = 10  # polynomial tails dominate every log-concave target
_LEAST_EFFICIENCY = 0.1  # effective sample size per draw
_LEAST_SPREAD = 0.1  # the share of π's E[x·∇f] below which a sampler's draws count as stuck
_FEWEST_ROUNDS = 16  # of _DRAWS, in the first attempt, which shows how many more are needed
_MOST_GROWTH = 32  # of the rounds between attempts, since a short one misjudges its error
_MARGIN = 1.5  # on the rounds that an error foretells, so that the next attempt is likely the last
_CURVATURE_POINTS = 256  # draws at which the largest curvature is sought
_PROPOSAL_REFITS = 4  # each starts nearer to π; a proposal that is still poor is given up
_METROPOLIS_REFITS = 6  # of the preconditioner, whose chains start as one point
_ACCEPTANCE = 0.6  # near the optimum of 0.574 (Roberts and Rosenthal, 1998)
_WINDOW = 50  # Metropolis steps in which the step size settles, or the covariance is measured


class _Draws(NamedTuple):
    points: Array
    gradients: Array
    weights: Array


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
        raise _stuck("the covariance of its draws is singular") from None


def _stuck(reason: str) -> InputError:
    return InputError(
        f"the sampler for the reference covariance makes no progress: {reason}; check that the "
        "potential is smooth and matches the gradient, or rescale x so that it is less stiff"
    )


def _sample(target: Target, tolerance: float, rng: np.random.Generator) -> Reference:
    weighted = _adapted_importance_sampler(target, rng)
    source = weighted or _metropolis_sampler(target, rng)
    method = "importance sampling" if weighted else "Metropolis-adjusted Langevin"
    trial = _gather(source, 4 + target.d // 100)  # at least 20 draws per dimension
    # Under π, integration by parts gives E[x·∇f] = d.
    spread = np.average(np.vecdot(trial.points, trial.gradients), weights=trial.weights) / target.d
    if spread < _LEAST_SPREAD:
        raise _stuck(f"its draws ({method}) stay at the mode")
    control = _control(trial)
    rounds = _FEWEST_ROUNDS
    left = int(_MOST_WORK / (_DRAWS * target.d * target.gradient_cost))
    while True:
        # Each attempt starts afresh, so the earlier ones serve the chains as burn-in.
        estimates = _estimates(source, rounds, control)
        if not np.isfinite(estimates).all():
            raise _stuck(f"its estimates ({method}) are not finite")
        covariance = estimates.mean(axis=0)
        error = noise_floor(estimates, rng)
        excess = error / (tolerance * float(operator_norm(covariance)))
        left -= rounds
        if excess <= 1 or left <= rounds:
            break
        rounds = min(left, math.ceil(rounds * min(_MOST_GROWTH, _MARGIN * excess**2)))
    if excess > 1:
        logging.getLogger(__name__).warning(
            f"The reference covariance has an error of {excess * tolerance:.2g} of its norm, since "
            f"a `tolerance` of {tolerance:g} would take too long on this target."
        )
    met = rng.choice(trial.points, _CURVATURE_POINTS, p=trial.weights / trial.weights.sum())
    points = np.vstack([met, np.zeros(target.d)])
    curvature = largest_curvature(target.gradient, points, target.difference_step)
    if target.curvature_is_promised:
        curvature = min(curvature, target.beta)
    return Reference(covariance, error, method, curvature)


def _control(trial: _Draws) -> Array:
    """The symmetric B for which B∇f is nearest to x, by regression on the same draws.

    It tends to Cov(∇f)⁻¹. On a nearly Gaussian target the sampling errors of the regression's two
    covariances cancel, while that inverse alone would be off by a share √(d/draws).
    """
    d = trial.points.shape[1]
    joint = _covariance(np.hstack([trial.gradients, trial.points]), trial.weights)
    slopes = np.linalg.solve(joint[:d, :d], joint[:d, d:])
    return np.asarray((slopes + slopes.T) / 2)


def _estimates(source: Iterator[_Draws], rounds: int, control: Array) -> Array:
    """One covariance per group.

    Integration by parts gives Cov(∇f, x) = I, so Cov(x) = Cov(x − B∇f, x) + B for any B. With
    B = `control`, only the target's departure from a Gaussian is left to sample.
    """
    d = len(control)
    sums = np.zeros((_GROUPS, d + 1, d + 1))
    with progress_bar("Reference covariance (a larger `tolerance` is quicker)", rounds) as progress:
        for _ in range(rounds):
            points, gradients, weights = next(source)
            left = np.column_stack([points - gradients @ control, np.ones(_DRAWS)])
            left *= weights[:, None]
            right = np.column_stack([points, np.ones(_DRAWS)])
            sums += left.reshape(_GROUPS, -1, d + 1).mT @ right.reshape(_GROUPS, -1, d + 1)
            progress(1)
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
    mean, covariance = np.zeros(target.d), target.laplace_covariance()
    for _ in range(_PROPOSAL_REFITS):
        source = _importance_sampler(target, mean, covariance, rng)
        points, _, weights = _gather(source, 8)
        relative = weights / max(weights.max(), np.finfo(float).tiny)
        effective = relative.sum() ** 2 / max(relative @ relative, 1)
        if effective < 5 * target.d + 20:  # too few to estimate the next proposal
            return None
        mean, covariance = np.average(points, 0, relative), _covariance(points, relative)
    return source if effective > _LEAST_EFFICIENCY * len(weights) else None


def _importance_sampler(
    target: Target, mean: Array, covariance: Array, rng: np.random.Generator
) -> Iterator[_Draws]:
    freedom = _DEGREES_OF_FREEDOM
    factor = np.linalg.cholesky(covariance)
    shift = None  # of every log weight; the first round sets it, so that weights are near 1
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
    factor: Array = np.linalg.cholesky(target.laplace_covariance())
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

    for _ in range(_METROPOLIS_REFITS):
        spread = np.zeros_like(factor)
        for iteration in range(2 * _WINDOW):
            step *= math.exp(advance() - _ACCEPTANCE)
            if iteration >= _WINDOW:
                spread += _covariance(points, np.ones(_DRAWS)) / _WINDOW
        factor = np.linalg.cholesky(spread)
    for _ in range(_WINDOW):
        step *= math.exp((advance() - _ACCEPTANCE) / 2)
    while True:
        advance()
        yield _Draws(points.copy(), gradients.copy(), np.ones(_DRAWS))
