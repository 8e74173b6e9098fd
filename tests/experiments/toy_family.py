"""An example family. It is not strongly convex, and gives only what every target must."""

from typing import Literal

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.base import Family, Target


class SechTarget(Target):
    """f(x) = Σ log cosh x_j."""

    def __init__(self, d: int) -> None:
        self.d, self.alpha, self.beta = d, 0.0, 1.0

    def potential(self, x: Array) -> Array:
        return np.asarray(np.logaddexp(x, -x).sum(axis=-1))

    def gradient(self, x: Array) -> Array:
        return np.asarray(np.tanh(x))


class Sech(Family):
    """Independent coordinates, each with the density sech(x)/π."""

    family: Literal["sech"] = "sech"

    def build(self, d: int) -> SechTarget:
        return SechTarget(d)
