"""ULA on the ridge and on the lever, in a few coordinates whatever d is.

On both, a softplus of y + u ties a scalar y to a summary u of the other d − 1 coordinates. Their
discretisation bias moves u by a multiple of η√d. A reduced chain can add an *offset* to u, so that
a run at a large step size keeps u where a far smaller one would put it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import brentq

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import difference_step
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.step import ula_step
from ulastudy.targets.lever import FACTOR, FACTOR_MEAN, REACH, LeverTarget
from ulastudy.targets.ridge import RidgeTarget
from ulastudy.theory.grid_chain import GridChain

_KEPT = 8  # of the lever's zⱼ are followed as they are
_STAND_INS = 8  # represent all the others
_GRID_SPACING = 0.05  # half the width over which the factor's curvature changes
_FORGETTING_TIME = 36.0  # the factor's mean is then within 10⁻¹⁴ of its limit


class ReducedChain(ABC):
    """States have the axes (coordinate, ensemble, chain), and offsets (ensemble, 1)."""

    d: int
    covariance: Array  # Cov π, as a `BulkLaw` holds it
    mode: Array  # the state at the mode
    typical: Array  # a state within a few standard deviations of π's mean

    @abstractmethod
    def displacement(self, step_size: float) -> float:
        """How far the discretisation bias moves u, when there is no softplus."""

    def lag(self, step_size: float, step: float) -> float:
        """The part of u that the state leaves out at this step from the mode, which may be ∞."""
        return 0.0

    @abstractmethod
    def step(
        self, state: Array, step_size: float, offsets: Array, noise: Array, stream: Stream
    ) -> Array:
        """One ULA step. `noise` holds √(2η)·Z, and `stream` gives any further randomness.

        All ensembles share both.
        """

    @abstractmethod
    def observe(self, state: Array) -> tuple[Array, Array]:
        """The special coordinates, up to constants, and an estimate of the bulk's variance."""

    @abstractmethod
    def bulk_curvatures(self, state: Array, offsets: Array) -> Array:
        """The potential's curvature along some bulk directions: (direction, ensemble, chain)."""


def _move(
    state: Array, gradient: Callable[[Array], Array], step_size: float, noise: Array
) -> Array:
    """A ULA step of every ensemble, on the same noise."""
    shared = np.repeat(noise[:, None], state.shape[1], axis=1)
    return np.asarray(ula_step(state, gradient(state), step_size, shared))


class RidgeChain(ReducedChain):
    """The pair (y, |z|), which is a Markov chain by itself. Here u = √(d + |z|²) − √(2d)."""

    def __init__(self, target: RidgeTarget) -> None:
        self._target, self.d = target, target.d
        self.covariance = np.diag(target.variances())
        self.mode, self.typical = np.zeros(2), np.array([0, math.sqrt(self.d - 1)])

    def displacement(self, step_size: float) -> float:
        square = (self.d - 1) / (1 - step_size / 2)
        return math.sqrt(self.d + square) - math.sqrt(2 * self.d - 1)

    def _gradient(self, state: Array, offsets: Array) -> Array:
        # Adding the offset to y has the same effect on the softplus, but also pulls y back.
        pairs = np.stack([state[0] + offsets, state[1]])
        slope = np.moveaxis(self._target.gradient(np.moveaxis(pairs, 0, -1)), -1, 0)
        slope[0] -= offsets
        return slope

    def step(
        self, state: Array, step_size: float, offsets: Array, noise: Array, stream: Stream
    ) -> Array:
        """The gradient points along z, as does one noise coordinate. The rest add a χ² to |z|²."""
        moved = _move(state, lambda x: self._gradient(x, offsets), step_size, noise)
        across = 4 * step_size * stream.generator.standard_gamma((self.d - 2) / 2, noise.shape[1])
        moved[1] = np.sqrt(moved[1] ** 2 + across)
        return moved

    def observe(self, state: Array) -> tuple[Array, Array]:
        return state[:1], state[1] ** 2 / (self.d - 1)

    def bulk_curvatures(self, state: Array, offsets: Array) -> Array:
        return np.asarray(self._gradient(state, offsets)[1:] / state[1:])


class LeverChain(ReducedChain):
    """y, a few of the zⱼ, and stand-ins for the rest. Up to d = 17 it is ULA itself.

    Each zⱼ enters u with a weight w, and feels w times the softplus's push. So the law of u depends
    on the weights through Σw, Σw², Σw³ and so on, and their influence falls in that order. The
    stand-ins match Σw² and Σw³. Their Σw falls short, which the factor's exact mean makes up for.
    """

    def __init__(self, target: LeverTarget) -> None:
        self._target, self.d = target, target.d
        self._weights = _weights(self.d - 1)
        self._missing_weight = math.sqrt(self.d - 1) - self._weights.sum()
        self.covariance = block_diag(*target.covariances())
        ones = np.ones(len(self._weights))
        self.mode = np.append(target.y_at_mode, target.z_at_mode * ones)
        self.typical = np.append(0, FACTOR_MEAN * ones)

    def _shortfall(self, step_size: float, step: float) -> float:
        """E zⱼ − μ at this step from the mode, when there is no softplus."""
        means = _factor_means(step_size, self._target.z_at_mode)
        return float(means[int(min(step, len(means) - 1))]) - FACTOR_MEAN

    def displacement(self, step_size: float) -> float:
        return math.sqrt(self.d - 1) * self._shortfall(step_size, math.inf)

    def lag(self, step_size: float, step: float) -> float:
        return float(self._missing_weight * self._shortfall(step_size, step))

    def _u(self, state: Array) -> Array:
        total = np.tensordot(self._weights, state[1:], axes=1)
        return np.asarray(total - FACTOR_MEAN * self._weights.sum())

    def _gradient(self, state: Array, offsets: Array) -> Array:
        push = self._target.push(state[0] + self._u(state) + offsets)
        slope: Array = np.multiply.outer(np.append(1, self._weights), push)
        slope[0] += state[0]
        slope[1:] += FACTOR.gradient(state[1:])
        return slope

    def step(
        self, state: Array, step_size: float, offsets: Array, noise: Array, stream: Stream
    ) -> Array:
        return _move(state, lambda x: self._gradient(x, offsets), step_size, noise)

    def observe(self, state: Array) -> tuple[Array, Array]:
        kept = state[1 : 1 + _KEPT]
        # At d = 2 there is no bulk, and no direction to take a variance across.
        across = kept.var(axis=0, ddof=1) if self.d > 2 else np.zeros_like(state[0])
        return np.stack([state[0], self._u(state)]), across

    def bulk_curvatures(self, state: Array, offsets: Array) -> Array:
        z, reach = state[1 : 1 + _KEPT], difference_step(FACTOR.beta)
        return np.asarray((FACTOR.gradient(z + reach) - FACTOR.gradient(z - reach)) / (2 * reach))


def _weights(count: int) -> Array:
    """The weights in u of the coordinates that are followed, out of `count`."""
    if count <= _KEPT + _STAND_INS:
        return np.full(count, count**-0.5)
    others = count - _KEPT
    # Half the stand-ins weigh c + s and half c − s, where c² + s² = 1. Their mean cube is then
    # c(3 − 2c²), which rises from 0 to above 1 while c goes from 0 to ½.
    cube = math.sqrt(_STAND_INS / others)
    cosine = brentq(lambda c: c * (3 - 2 * c**2) - cube, 0, 0.5)
    shapes = cosine + math.sqrt(1 - cosine**2) * np.resize([1, -1], _STAND_INS)
    return np.append(np.ones(_KEPT), shapes / cube) / math.sqrt(count)


@cache
def _factor_means(step_size: float, start: float) -> Array:
    """The mean of ULA on the lever's factor, step by step until it stops moving."""
    chain = GridChain(FACTOR.gradient, step_size, REACH, _GRID_SPACING)
    laws = chain.iterates(start, list(range(1, math.ceil(_FORGETTING_TIME / step_size))))
    return np.array([start, *(law.masses @ law.points for law in laws)])
