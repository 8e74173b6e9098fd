"""Any target, in the coordinates where its Hessian at the mode is the identity."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.calculus import Gradient, difference_step
from ulastudy.common.errors import InputError
from ulastudy.targets.base import Reference, Target
from ulastudy.targets.curvature import Landscape, laplace_root, measured_range, whitened_step
from ulastudy.targets.references.supplied import supplied_reference
from ulastudy.targets.stretches import AxisStretch, MatrixStretch, Stretch

_LARGEST_MATRIX = 4096  # dimensions, in which each job takes about a minute to find the Hessian


class Preconditioned(Target):
    """z ↦ f(Rz), where f is the original's potential and RRᵀ its inverse Hessian at the mode."""

    def __init__(self, original: Target) -> None:
        self._original, self.d = original, original.d
        self.stretch = stretch = self._find_stretch()
        self.single_precision = original.single_precision and stretch.single_precision
        self.gradient_cost = original.gradient_cost + stretch.cost
        self.fewest_points = original.fewest_points
        self.curvature_is_promised = original.curvature_is_promised
        if original.precisions is not None:
            self.precisions = np.ones(self.d)
            self.single_precision, self.gradient_cost = True, original.gradient_cost
        if original.supplied_covariance is not None:
            self.supplied_covariance = _on_both_sides(stretch.undo, original.supplied_covariance)
        slope, offset = original.linear_growth
        self.linear_growth = slope * stretch.shortest, offset
        self.alpha, self.beta = self._curvature_range()

    def _find_stretch(self) -> Stretch:
        original = self._original
        self._difference_step = difference_step(1)
        if (curvatures := original.axis_curvatures) is not None:
            return AxisStretch(curvatures**-0.5)
        if (factor := original.factor) is not None:
            return AxisStretch(laplace_root(factor.gradient, factor.mode)[0])
        if self.d > _LARGEST_MATRIX:
            raise InputError(
                f"`precondition` needs a d × d matrix for this target, and d = {self.d} is past "
                f"{_LARGEST_MATRIX}; reduce d, or remove the key"
            )
        root = laplace_root(original.landscape.gradient, original.mode)
        self._difference_step = whitened_step(root, original.mode)
        return MatrixStretch(root)

    def _curvature_range(self) -> tuple[float, float]:
        """The Hessian is now RᵀHR, so bounds on the original's H still bound it."""
        original, stretch = self._original, self.stretch
        if self.precisions is not None:
            return 1.0, 1.0
        if not self.curvature_is_promised:
            return measured_range(self.landscape, np.eye(self.d), stretch.undo(original.mode))
        beta = original.beta * stretch.longest**2
        if (bound := original.hessian_bound) is not None:
            beta = float(operator_norm(_on_both_sides(stretch.slopes, bound)))
        # The curvature at the mode is 1, whatever rounding says.
        return min(original.alpha * stretch.shortest**2, 1.0), max(beta, 1.0)

    def transformed(self, gradient: Gradient) -> Gradient:
        """The counterpart of a gradient of the original, or of an estimate of it."""
        return lambda z: self.stretch.slopes(gradient(self.stretch.points(z)))

    def potential(self, x: Array) -> Array:
        return self._original.potential(self.stretch.points(x))

    def gradient(self, x: Array) -> Array:
        if self.precisions is not None:
            return x.copy()
        return self.transformed(self._original.gradient)(x)

    def gradient_for_chains(self, step_size: float, is_stable: bool) -> Gradient:
        if self.precisions is not None:
            return self.gradient
        return self.transformed(self._original.gradient_for_chains(step_size, is_stable))

    @property
    def landscape(self) -> Landscape:
        potential, gradient = self._original.landscape
        return Landscape(lambda z: potential(self.stretch.points(z)), self.transformed(gradient))

    @property
    def original(self) -> Target:
        return self._original

    @property
    def mode(self) -> Array:
        return self._original.mode

    @property
    def names(self) -> list[str] | range:
        return self._original.names

    @property
    def basis(self) -> Array:
        root, axes = self.stretch.points(np.eye(self.d)).T, self._original.basis
        return root if axes is None else np.asarray(axes @ root)

    def points_for_user(self, points: Array) -> Array:
        return self._original.points_for_user(self.stretch.points(points.astype(float)))

    def offset_from_user(self, offset: Array) -> Array:
        return self.stretch.undo(self._original.offset_from_user(offset))

    def error_for_user(self, error: float) -> float:
        return error * self.stretch.longest**2

    @property
    def divergent_step(self) -> float:
        return 2.0 if self.precisions is not None else super().divergent_step

    @property
    def difference_step(self) -> float:
        return self._difference_step

    def laplace_covariance(self) -> Array:
        return np.eye(self.d)

    @cached_property
    def _factor(self) -> Target | None:
        factor = self._original.factor
        return None if factor is None else Preconditioned(factor)

    @property
    def factor(self) -> Target | None:
        return self._factor

    @property
    def variance_bound(self) -> float:
        if self.precisions is not None:
            return 1.0
        return self._original.variance_bound / self.stretch.shortest**2

    @cached_property
    def spread(self) -> Array:
        if self.stretch.shortest == self.stretch.longest:
            return self._original.spread / self.stretch.longest**2
        return np.ones(self.d)

    def known_reference(self) -> Reference | None:
        if self.precisions is not None:
            return Reference(np.eye(self.d), 0.0, "exact", self.beta)
        if self.supplied_covariance is not None:
            return supplied_reference(self)  # here, an error along a narrow direction shows too
        known = self._original.known_reference()
        if known is None:
            return None
        covariance = _on_both_sides(self.stretch.undo, known.covariance)
        error = known.error / self.stretch.shortest**2
        return Reference(covariance, error, known.method, self.beta)


def _on_both_sides(of_rows: Callable[[Array], Array], symmetric: Array) -> Array:
    """MSMᵀ, from the function that multiplies each row by M."""
    product = of_rows(of_rows(symmetric).T)
    return np.asarray((product + product.T) / 2)
