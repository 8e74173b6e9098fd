"""A small stand-in for a large law in which a few wide directions decide the error.

There the norm of G varies as much as at a small d, but large matrices are too dear to draw often.
"""

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.independent import IndependentLaw
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.symmetric_noise import CORNER, symmetric_noise

_DRAWS = 8192  # a gap is then good to about 1%, even if one direction decides alone
_FEW = 3  # leading directions of a law so small that `CORNER` of them would save no time


class Sketch(Law):
    """The leading directions of a law, each with one partner that stands for all the others.

    The other entries of a leading row are many and small, so the row's length hardly varies. The
    sketch puts that length into a single fixed entry.
    """

    def __init__(self, law: IndependentLaw) -> None:
        self._law, self.draws = law, max(_DRAWS, law.draws)
        self._leading = CORNER if len(law.discretisation_bias) > 2 * CORNER else _FEW
        self.step_size, self.horizon = law.step_size, law.horizon
        self.covariance_norm = law.covariance_norm
        self.discretisation_bias = self._shrunk(law.discretisation_bias)

    def start_up_bias(self, burn_in: float, length: float) -> Array:
        return self._shrunk(self._law.start_up_bias(burn_in, length))

    def fluctuations(self, burn_in: float, length: float, draws: slice) -> Array:
        k = self._leading
        rows = self._law.deviations(burn_in, length)[:k]
        noise = symmetric_noise(self._law.seed, CORNER, range(self.draws)[draws])[:, :k, :k]
        others = np.diag(np.linalg.norm(rows[:, k:], axis=1))
        drawn = np.zeros((len(noise), 2 * k, 2 * k))
        drawn[:, :k, :k] = rows[:, :k] * noise
        drawn[:, :k, k:] = drawn[:, k:, :k] = others
        return drawn

    def _shrunk(self, bias: Array) -> Array:
        """The leading block, and the other directions' mean bias for each partner."""
        k = self._leading
        shrunk = np.diagonal(bias)[k:].mean() * np.eye(2 * k)
        shrunk[:k, :k] = bias[:k, :k]
        return np.asarray(shrunk)
