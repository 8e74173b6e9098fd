"""Gaussian targets."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient, SplitGradient
from ulastudy.common.settings import AnyCase
from ulastudy.targets.base import CurvatureRange, Reference, Target
from ulastudy.targets.readers.matrices import Matrix, checked_matrix

_ILL_CONDITIONED = 1e8  # beyond this, eigh keeps under half the digits of the least eigenvalue


class GaussianTarget(Target):
    """f(x) = Σ λ_j x_j²/2: ULA and the operator norm commute with rotations, so any Gaussian
    runs in its eigenbasis. The precisions λ_j increase, so axis 0 has the most variance."""

    precisions: Array

    def __init__(self, precisions: Array, basis: Array | None = None) -> None:
        self.precisions, self._basis = precisions, basis
        self.d, self.alpha, self.beta = len(precisions), float(precisions[0]), float(precisions[-1])
        self._tiled: Array = precisions

    def potential(self, x: Array) -> Array:
        return np.asarray(x**2 @ self.precisions / 2)

    def gradient(self, x: Array) -> Array:
        # Broadcasting along a short last axis is several times slower than equal shapes.
        if self._tiled.shape != x.shape or self._tiled.dtype is not x.dtype:
            self._tiled = np.broadcast_to(self.precisions, x.shape).astype(x.dtype, order="C")
        slope: Array = self._tiled * x
        return slope

    def gradient_for_chains(self, step_size: float, is_stable: bool) -> Gradient:
        if self.alpha == self.beta:  # the gradient is all linear, so any array serves as its bend
            return SplitGradient(self.alpha, weight=0, bend=lambda x: x)
        return self.gradient

    @property
    def basis(self) -> Array | None:
        return self._basis

    @property
    def divergent_step(self) -> float:
        return 2 / self.beta

    def known_reference(self) -> Reference:
        return Reference(np.diag(1 / self.precisions), 0.0, "exact", self.beta)


class Gaussian(CurvatureRange):
    """N(0, Σ), with precisions from alpha to beta or a matrix from a file."""

    family: Literal["gaussian"] = "gaussian"
    spectrum: Annotated[Literal["geometric", "linear"], AnyCase] = "geometric"
    """How the precision's eigenvalues are spaced between alpha and beta."""
    precision: Matrix | None = None
    """Σ⁻¹, as a CSV or .npy file or as a list of rows."""
    covariance: Matrix | None = None
    """Σ, likewise."""

    @model_validator(mode="before")
    @classmethod
    def _isotropic_by_default(cls, given: Any) -> Any:
        if isinstance(given, dict) and "alpha" in given:
            return {"beta": given["alpha"]} | given
        return given

    @model_validator(mode="after")
    def _one_description(self) -> Self:
        by_spectrum = bool(self.model_fields_set & {"alpha", "beta", "spectrum"})
        if [bool(self.precision), bool(self.covariance), by_spectrum].count(True) > 1:
            raise ValueError("give only one of: alpha and beta, precision, covariance")
        return self

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.precision, self.covariance) if isinstance(path, Path)]

    @property
    def fixed_dimension(self) -> bool:
        return bool(self.precision or self.covariance)

    def build(self, d: int) -> GaussianTarget:
        matrix = self.precision or self.covariance
        if not matrix:
            spaced = np.geomspace if self.spectrum == "geometric" else np.linspace
            return GaussianTarget(np.clip(spaced(self.alpha, self.beta, d), self.alpha, self.beta))
        values, vectors = _eigenpairs(checked_matrix(matrix))
        precisions = values if self.precision else 1 / values
        order = np.argsort(precisions, kind="stable")
        return GaussianTarget(precisions[order], vectors[:, order])


def _eigenpairs(matrix: Array) -> tuple[Array, Array]:
    """Eigenvalues and eigenvectors, accurate even if the variables' units differ widely.

    eigh errs by a fraction of the largest eigenvalue. Jacobi's slower method, on the Cholesky
    factor, errs by a fraction of each (Demmel and Veselić, 1992).
    """
    values, vectors = np.linalg.eigh(matrix)
    if values[0] > values[-1] / _ILL_CONDITIONED:
        return values, vectors
    from scipy.linalg.lapack import dgejsv

    # joba=0 asks for accuracy under any scaling of the columns, and jobr=0 keeps tiny values.
    singular, _, vectors, work, _, _ = dgejsv(np.linalg.cholesky(matrix).T, joba=0, jobr=0)
    return (singular * work[0] / work[1]) ** 2, vectors
