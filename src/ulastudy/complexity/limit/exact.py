"""The laws that need no measurement."""

import numpy as np

from ulastudy.complexity.limit.factor import decompose
from ulastudy.complexity.limit.gaussian import GaussianLaw
from ulastudy.complexity.limit.law import Law, affordable_draws
from ulastudy.complexity.limit.product import ProductLaw
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.targets.base import Target

_DEEPEST_START = 18.0  # of the potential above the mode's: beyond, eigenfunctions lose their digits


def exact_ingredients(
    dynamics: Dynamics, factor: Target | None, delta: float, seed: int
) -> Law | None:
    """The law of a Gaussian or a product target, or None if it has to be measured.

    `factor` is one coordinate of a product target, as a target with d = 1. The step size must be
    below the target's `divergent_step`.
    """
    draws = affordable_draws(dynamics.target.d, delta)
    if chain := dynamics.exact_law:
        return GaussianLaw(chain, draws, seed)
    gaussian_noise = dynamics.family.noise == "gaussian" or not dynamics.variance_proxy
    if factor is None or dynamics.spike.any() or not gaussian_noise:
        return None
    depths = factor.potential(dynamics.offset[:, None]) - factor.potential(np.zeros(1))
    if depths.max() > _DEEPEST_START:
        return None
    modes = decompose(factor, dynamics.step_size, dynamics.variance_proxy)
    if modes is None:
        return None
    return ProductLaw(modes, dynamics.step_size, dynamics.offset, draws, seed)
