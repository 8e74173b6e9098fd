"""The laws that need no measurement."""

import numpy as np

from ulastudy.complexity.limit.factor import decompose, fits_a_grid
from ulastudy.complexity.limit.gaussian import GaussianLaw
from ulastudy.complexity.limit.law import Law, affordable_draws
from ulastudy.complexity.limit.product import ProductLaw
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.targets.base import Family, Offset, Target

_DEEPEST_START = 18.0  # of the potential above the mode's: beyond, eigenfunctions lose their digits


def has_exact_ingredients(family: Family, target: Target) -> bool:
    """Whether the law needs no measurement, at any step size up to 1/β."""
    if family.has_exact_law(target):
        return True
    factor = target.factor
    if factor is None or family.start == "spiked" or (family.sigma and family.noise != "gaussian"):
        return False
    offset = family.start.in_frame_of(target) if isinstance(family.start, Offset) else np.zeros(1)
    depths = factor.potential(offset[:, None]) - factor.potential(np.zeros(1))
    return bool(depths.max() <= _DEEPEST_START) and fits_a_grid(factor)


def exact_ingredients(dynamics: Dynamics, delta: float, seed: int) -> Law | None:
    """For a target that `has_exact_ingredients`. None if the step size is too large for them."""
    target = dynamics.target
    draws = affordable_draws(target.d, delta)
    if chain := dynamics.exact_law:
        stable = dynamics.step_size < target.divergent_step
        return GaussianLaw(chain, draws, seed) if stable else None
    assert target.factor is not None
    modes = decompose(target.factor, dynamics.step_size, dynamics.family.sigma**2)
    if modes is None:
        return None
    return ProductLaw(modes, dynamics.step_size, dynamics.offset, draws, seed)
