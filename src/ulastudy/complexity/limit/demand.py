"""How many iterates an estimate must pool for its error to be at most ε.

With bias B, a draw of G succeeds when −εI ⪯ B + G/√size ⪯ εI. That holds exactly when √size is at
least the top eigenvalues of both R₊ G R₊ᵀ and −R₋ G R₋ᵀ, where R±ᵀR± = (εI ∓ B)⁻¹. So each draw
demands a size of its own, and the estimate needs the 1 − δ quantile of those demands.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from ulastudy.common.arrays import Array
from ulastudy.complexity.limit.law import Law
from ulastudy.sampling.eigenvalues import extreme_eigenvalues

Root: TypeAlias = Array | sparse.dia_array

_BATCH = 2**20  # entries of G held at once
_LANCZOS_FROM = 129  # the dimension from which two eigenvalues are quicker to find than all
_RESIDUAL = 3e-3  # at which Lanczos stops; an eigenvalue's relative error is then about 10⁻⁵
_NEGLIGIBLE = 1e-4  # of ε: a bias off the diagonal that is this small is dropped
_BAND = 0.25  # of δ: averaging the quantiles this near 1 − δ moves the result by under 0.3%


@dataclass(frozen=True)
class Demand:
    """The size that a law demands at one ε and δ, judged from its first `draws` draws of G."""

    law: Law
    epsilon: float
    delta: float
    draws: int
    weights: Array  # (resample, group): how much more each group of draws counts in a resample
    sketch: "Demand | None" = None  # of the law's sketch, from many more draws

    def briefly(self, share: int) -> "Demand":
        """From one draw in `share`, and without resamples."""
        sketch = self.sketch.briefly(share) if self.sketch else None
        draws = math.ceil(self.draws / share)
        return replace(self, draws=draws, weights=self.weights[:1], sketch=sketch)

    def of(self, law: Law, epsilon: float) -> "Demand":
        """From as many draws, for the same target at another step size or ε."""
        smaller = law.sketch() if self.sketch else None
        sketch = self.sketch.of(smaller, epsilon) if self.sketch and smaller else None
        return replace(self, law=law, epsilon=epsilon, sketch=sketch)

    def log_size(self, burn_in: float, length: float) -> Array:
        """log(K n) for this window, by resample. It is infinite if the bias alone fails."""
        found = self._quantile(burn_in, length)
        if self.sketch is None or math.isinf(found[0]):
            return found
        # Our draws mislead about the law as much as they do about its sketch, where we can tell.
        same_draws = replace(self.sketch, draws=self.draws)
        luck = same_draws._quantile(burn_in, length) - self.sketch._quantile(burn_in, length)
        return np.asarray(found - luck)

    def _quantile(self, burn_in: float, length: float) -> Array:
        demands = log_demands(self.law, self.epsilon, burn_in, length, self.draws)
        if np.isinf(demands).any():
            return np.full(len(self.weights), math.inf)
        reach = _BAND * self.delta
        levels = 1 - self.delta + np.linspace(-reach, reach, 9)
        band = np.quantile(demands, levels, method="median_unbiased")
        # How far each draw pulls the mean of a band of quantiles: its influence function.
        pulls = np.clip(demands, band[0], band[-1]).mean(axis=1) / (2 * reach)
        groups = self.weights.shape[1]
        by_group = np.bincount(np.arange(self.draws) % groups, pulls - pulls.mean(), groups)
        return np.asarray(band.mean() + self.weights @ by_group / self.draws)


def log_demands(
    law: Law, epsilon: float, burn_in: float, length: float, draws: int, error: Array | float = 0.0
) -> Array:
    """The log size that each draw G demands, and that the equally likely −G does: (draw, 2).

    `error` is added to the law's bias.
    """
    bias = (law.discretisation_bias + law.start_up_bias(burn_in, length) + error) / epsilon
    try:
        upper, lower = _inverse_root(-bias), _inverse_root(bias)
    except linalg.LinAlgError:
        return np.full((draws, 2), math.inf)
    batch, roots = max(1, _BATCH // bias.size), []
    for first in range(0, draws, batch):
        drawn = law.fluctuations(burn_in, length, slice(first, min(first + batch, draws)))
        (least_above, top_above), (least_below, top_below) = _extremes(drawn, (upper, lower))
        roots.append(np.maximum([top_above, -least_above], [-least_below, top_below]).T)
    return np.asarray(2 * np.log(np.concatenate(roots) / epsilon))


def _inverse_root(shift: Array) -> Root:
    """R with RᵀR = (I + shift)⁻¹. Raises LinAlgError unless I + shift is positive definite."""
    d, diagonal = len(shift), np.diagonal(shift)
    if diagonal.min() <= -1:
        raise linalg.LinAlgError("the bias leaves no room")
    if d >= _LANCZOS_FROM and np.abs(shift - np.diag(diagonal)).sum(axis=1).max() < _NEGLIGIBLE:
        return sparse.diags_array((1 + diagonal) ** -0.5)
    triangle = linalg.cholesky(np.eye(d) + shift, lower=True)
    return linalg.solve_triangular(triangle, np.eye(d), lower=True)


def _extremes(matrices: Array, roots: Sequence[Root]) -> Array:
    """The least and the greatest eigenvalue of R G Rᵀ, with shape (root, 2, draw)."""
    if matrices.shape[-1] < _LANCZOS_FROM:
        return np.array([extreme_eigenvalues(R @ matrices @ R.T) for R in roots])
    scale = np.abs(np.diagonal(matrices[0])).max()  # keeps any units within float32's range
    scaled = np.divide(matrices, scale, out=np.empty(matrices.shape, np.float32))
    ends = [[_lanczos(matrix, root.astype(np.float32)) for matrix in scaled] for root in roots]
    return np.asarray(scale * np.array(ends, float).mT)


def _lanczos(matrix: Array, root: Root) -> Array:
    transposed, start = root.T, np.ones(len(matrix), np.float32)
    product = LinearOperator(
        matrix.shape, lambda x: root @ (matrix @ (transposed @ x)), dtype=np.float32
    )
    return np.sort(
        eigsh(product, 2, which="BE", v0=start, tol=_RESIDUAL, return_eigenvectors=False)
    )
