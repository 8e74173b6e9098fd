"""Bayesian logistic regression on the user's data."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.calculus import Gradient, find_mode, inverse_hessian
from ulastudy.common.settings import Count, File, OneOrMore, Positive
from ulastudy.targets.base import Family, Target
from ulastudy.targets.preconditioned import Preconditioned
from ulastudy.targets.readers.labelled_data import read_labelled_data
from ulastudy.targets.readers.standardising import standardised
from ulastudy.targets.stretches import Stretch

_TILE = 2**17  # numbers in the chains × rows intermediate, which should stay in cache
_BLOCK_ROWS = 1024  # of the data at a time, which stay in cache while a tile's points meet them
_FEWEST_POINTS = 16  # in a tile, which must repay reading its rows
_VECTOR = 8  # numbers; BLAS is faster on rows that are whole vectors


class _Block(NamedTuple):
    """Some rows h_i, laid out for each of the gradient's two products."""

    forward: Array  # (d + 1, rows); the last row holds h_i·x*, for a coordinate that is always 1
    backward: Array  # (rows, d), padded to whole vectors


class LogisticTarget(Target):
    """f(w) = |w|²/(2s²) + Σ_i log(1 + exp(−a_i·w)), where row a_i is ±1 times the features.

    With h_i = a_i/2, the gradient is w/s² + Σ_i (tanh(h_i·w) − 1) h_i.
    """

    def __init__(self, signed_rows: Array, prior_sd: float, names: list[str]) -> None:
        rows, self.d = signed_rows.shape
        self._names = names
        self._padded = np.pad(signed_rows, [(0, 0), (0, -self.d % _VECTOR)])
        self._padded /= 2
        self._halves = self._padded[:, : self.d]
        self._total = self._halves.sum(axis=0)
        self.alpha = prior_sd**-2
        self._hessian_bound = self.alpha * np.eye(self.d) + self._halves.T @ self._halves
        self.beta = float(operator_norm(self._hessian_bound))
        self.gradient_cost = 1 + rows * (0.03 + 0.4 / self.d)  # per row, two products and a tanh
        # Rounding in the sum over rows, times a distance that the prior allows, must be tiny.
        largest_sum = max(np.abs(column).sum() for column in self._halves.T)
        self.single_precision = bool(largest_sum * prior_sd < 1e4)
        zero = np.zeros(self.d)
        self._centre_on(zero)
        self._centre_on(find_mode(self.gradient, zero, self.alpha, self.beta, self._hessian))

    @property
    def names(self) -> list[str]:
        return self._names

    def _centre_on(self, mode: Array) -> None:
        self._mode = mode
        self._terms: dict[np.dtype[Any], tuple[list[_Block], Array]] = {}

    def _terms_in(self, dtype: np.dtype[Any]) -> tuple[list[_Block], Array]:
        """The blocks, and the gradient's constant term. Made on demand, since they are large."""
        if dtype not in self._terms:
            blocks = []
            for start in range(0, len(self._padded), _BLOCK_ROWS):
                backward = self._padded[start : start + _BLOCK_ROWS]
                halves = backward[:, : self.d]
                forward = np.vstack([halves.T, halves @ self._mode]).astype(dtype, order="C")
                blocks.append(_Block(forward, np.ascontiguousarray(backward, dtype)))
            self._terms[dtype] = blocks, (self.alpha * self._mode - self._total).astype(dtype)
        return self._terms[dtype]

    @property
    def mode(self) -> Array:
        return self._mode

    @property
    def hessian_bound(self) -> Array:
        return np.asarray(self._hessian_bound)

    def _hessian(self, x: Array) -> Array:
        """αI + Σ_i (1 − tanh²(h_i·w)) h_i h_iᵀ, which costs a fraction of what differences do."""
        matrix = self.alpha * np.eye(self.d)
        for block in self._terms_in(x.dtype)[0]:
            columns = block.forward[:-1]
            matrix += columns * (1 - np.tanh(np.append(x, 1) @ block.forward) ** 2) @ columns.T
        return matrix

    def laplace_covariance(self) -> Array:
        return inverse_hessian(self._hessian(np.zeros(self.d)), self.alpha)

    @cached_property
    def spread(self) -> Array:
        return np.linalg.eigvalsh(self.laplace_covariance())

    def _tiles(self, x: Array, rows: int) -> list[Array]:
        """The points, each followed by a 1, in groups that meet `rows` rows at a time."""
        points = np.ones((x.size // self.d, self.d + 1), x.dtype)
        points[:, :-1] = x.reshape(-1, self.d)
        size = max(_FEWEST_POINTS, _TILE // rows)
        return [points[start : start + size] for start in range(0, len(points), size)]

    def _over_rows(self, term: Callable[[Array, _Block], Array], x: Array) -> Array:
        """For each point, the sum over blocks of a term that may overwrite the products h_i·w."""
        (first, *others), _ = self._terms_in(x.dtype)
        sums = []
        for tile in self._tiles(x, len(first.backward)):
            total = term(tile @ first.forward, first)
            for block in others:
                total += term(tile @ block.forward, block)
            sums.append(total)
        return np.concatenate(sums)

    def potential(self, x: Array) -> Array:
        weights = x + self._mode
        losses = self._over_rows(_even_losses, x).reshape(x.shape[:-1]) - weights @ self._total
        return np.asarray(self.alpha * np.sum(weights**2, axis=-1) / 2 + losses)

    def gradient(self, x: Array) -> Array:
        _, constant = self._terms_in(x.dtype)
        pulls = self._over_rows(_pulls, x)[:, : self.d].reshape(x.shape)
        return np.asarray(pulls + self.alpha * x + constant)

    @cached_property
    def _rows_by_dtype(self) -> dict[np.dtype[Any], Array]:
        return {
            np.dtype(each): self._padded.astype(each, copy=False) for each in (np.float32, float)
        }

    def minibatch_gradient(self, x: Array, size: int, generator: np.random.Generator) -> Array:
        """An unbiased gradient from `size` rows, drawn with replacement for each point."""
        halves = self._rows_by_dtype[x.dtype]
        sums = []
        weights = x + self._mode.astype(x.dtype)
        for tile in self._tiles(weights, size * self.d):
            chosen = generator.integers(len(halves), size=(len(tile), size))
            rows = halves.take(chosen, axis=0)[..., : self.d]
            sums.append((np.tanh(rows @ tile[:, :-1, None]) - 1).mT @ rows)
        scale = len(halves) / size
        return np.asarray(self.alpha * weights + scale * np.concatenate(sums).reshape(x.shape))

    def minibatch_proxy(self, size: int, stretch: Stretch | None = None) -> float:
        """A variance proxy for every x, by Hoeffding's lemma: each term is within ±max|a_i|."""
        halves = self._halves if stretch is None else stretch.slopes(self._halves)
        longest = 2 * float(np.linalg.norm(halves, axis=1).max())
        return (len(halves) * longest) ** 2 / size


def _even_losses(products: Array, block: _Block) -> Array:
    """log(1 + exp(−2u)) is −u + |u| + log(1 + exp(−2|u|)). This sums all but the linear term."""
    sizes = np.abs(products, out=products)
    total = sizes.sum(axis=1)
    sizes *= -2
    np.exp(sizes, out=sizes)
    sizes += 1
    return np.asarray(total + np.log(sizes, out=sizes).sum(axis=1))


def _pulls(products: Array, block: _Block) -> Array:
    return np.asarray(np.tanh(products, out=products) @ block.backward)


class Logistic(Family):
    """The posterior of a logistic regression with the prior N(0, prior_sd² I)."""

    family: Literal["logistic"] = "logistic"
    data: File
    """A CSV file with features and a label."""
    label: str = "label"
    """The column that holds the two classes: 0/1, ±1 or two words."""
    ignore: Annotated[tuple[str, ...], OneOrMore] = ()
    """Columns that are not features."""
    categorical: Annotated[tuple[str, ...], OneOrMore] = ()
    """Columns of classes, each coded as 0/1 indicators of all its classes but the first."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, needed only if the file leaves it in doubt."""
    prior_sd: Positive = 1.0
    """The prior's standard deviation, for every weight."""
    standardise: bool = True
    """Centre each feature and divide it by its standard deviation (ddof 0)."""
    bias: bool = True
    """Append a column of ones, last."""
    minibatch: Count | None = None
    """Estimate each gradient from this many rows, drawn with replacement."""

    @property
    def files(self) -> list[Path]:
        return [self.data]

    @property
    def exact_gradient(self) -> bool:
        return super().exact_gradient and not self.minibatch

    def gradient_estimate(
        self, target: Target, step_size: float, generator: np.random.Generator
    ) -> Gradient:
        if not self.minibatch:
            return target.gradient
        own = cast(LogisticTarget, target.original)
        estimate = partial(own.minibatch_gradient, size=self.minibatch, generator=generator)
        return target.transformed(estimate) if isinstance(target, Preconditioned) else estimate

    def variance_proxy(self, target: Target) -> float:
        if not self.minibatch:
            return self.sigma**2
        own = cast(LogisticTarget, target.original)
        stretch = target.stretch if isinstance(target, Preconditioned) else None
        return self.sigma**2 + own.minibatch_proxy(self.minibatch, stretch)

    def build(self, d: int | None = None) -> LogisticTarget:
        names, features, signs = read_labelled_data(
            self.data, self.label, self.ignore, self.categorical, self.decimal
        )
        if self.standardise:
            features = standardised(features, names, self.data.name)
        if self.bias:
            features = np.column_stack([features, np.ones(len(features))])
            names = [*names, "(bias)"]
        features *= signs[:, None]
        return LogisticTarget(features, self.prior_sd, names)
