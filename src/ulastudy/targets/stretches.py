"""The linear map x = Rz from preconditioned coordinates z to a target's own."""

from abc import ABC, abstractmethod

import numpy as np

from ulastudy.common.arrays import Array

_FLOATS = np.dtype(np.float32), np.dtype(np.float64)
_SINGLE_PRECISION_RATIO = 100  # of longest to shortest, which multiplies the rounding of a product


class Stretch(ABC):
    """Its methods take rows, and keep their dtype."""

    shortest: float  # that R makes a vector of length 1
    longest: float
    single_precision: bool
    cost: float  # of mapping a point and its gradient, in the unit of `Target.gradient_cost`

    @abstractmethod
    def points(self, z: Array) -> Array:
        """Rz."""

    @abstractmethod
    def slopes(self, gradients: Array) -> Array:
        """Rᵀg: the gradient with respect to z, from that with respect to x."""

    @abstractmethod
    def undo(self, x: Array) -> Array:
        """R⁻¹x."""


class AxisStretch(Stretch):
    """A diagonal R, which needs no d × d matrix. One scale may stand for all."""

    cost = 0.5

    def __init__(self, scales: Array) -> None:
        self.shortest, self.longest = float(scales.min()), float(scales.max())
        self.single_precision = self.shortest > 1e-12 and self.longest < 1e12  # squares must fit
        with np.errstate(over="ignore"):
            self._scales = {dtype: scales.astype(dtype) for dtype in _FLOATS}

    def points(self, z: Array) -> Array:
        return np.asarray(z * self._scales[z.dtype])

    def slopes(self, gradients: Array) -> Array:
        return self.points(gradients)

    def undo(self, x: Array) -> Array:
        return np.asarray(x / self._scales[x.dtype])


class MatrixStretch(Stretch):
    def __init__(self, root: Array) -> None:
        self._inverse = np.linalg.inv(root)
        self.shortest = 1 / float(np.linalg.norm(self._inverse, 2))
        self.longest = float(np.linalg.norm(root, 2))
        in_range = AxisStretch(np.array([self.shortest, self.longest])).single_precision
        self.single_precision = in_range and self.longest < _SINGLE_PRECISION_RATIO * self.shortest
        self.cost = AxisStretch.cost + 0.03 * len(root)  # as for a logistic regression's products
        with np.errstate(over="ignore"):
            self._roots = {dtype: root.astype(dtype) for dtype in _FLOATS}

    def points(self, z: Array) -> Array:
        return np.asarray(z @ self._roots[z.dtype].T)

    def slopes(self, gradients: Array) -> Array:
        return np.asarray(gradients @ self._roots[gradients.dtype])

    def undo(self, x: Array) -> Array:
        return np.asarray(x @ self._inverse.T)
