"""Bayesian logistic regression on the user's data."""

from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient, find_mode
from ulastudy.common.settings import Count, File, OneOrMore, Positive
from ulastudy.targets.base import Family, Target
from ulastudy.targets.readers.labelled_data import read_labelled_data
from ulastudy.targets.readers.standardising import standardised
from ulastudy.targets.references.sampled import laplace_spread

_TILE = 2**17  # numbers in the chains × rows intermediate, which should stay in cache
_FEWEST_POINTS = 16  # in a tile, which must repay reading all the rows
_VECTOR = 8  # numbers; BLAS is faster on rows that are whole vectors


class LogisticTarget(Target):
    """f(w) = |w|²/(2s²) + Σ_i log(1 + exp(−a_i·w)), where row a_i is ±1 times the features.

    With h_i = a_i/2, the gradient is w/s² + Σ_i (tanh(h_i·w) − 1) h_i.
    """

    def __init__(self, signed_rows: Array, prior_sd: float, names: list[str]) -> None:
        rows, self.d = signed_rows.shape
        self._names = names
        self._halves = signed_rows / 2
        self.alpha = prior_sd**-2
        self.beta = self.alpha + float(np.linalg.norm(self._halves, 2)) ** 2
        self.gradient_cost = 1 + rows * (0.03 + 0.4 / self.d)  # per row, two products and a tanh
        self._centre_on(np.zeros(self.d))
        self._centre_on(find_mode(self.gradient, np.zeros(self.d), self.alpha, self.beta))
        # Rounding in the sum over rows, times a distance that the prior allows, must be tiny.
        self.single_precision = bool(np.abs(self._halves).sum(axis=0).max() * prior_sd < 1e4)

    @property
    def names(self) -> list[str]:
        return self._names

    def _centre_on(self, mode: Array) -> None:
        self._mode = mode
        # A last row for a constant coordinate lets one product give the margins about the mode.
        forward = np.vstack([self._halves.T, self._halves @ mode])
        constant = self.alpha * mode - self._halves.sum(axis=0)
        backward = np.pad(self._halves, [(0, 0), (0, -self.d % _VECTOR)])
        self._terms = {
            np.dtype(dtype): [a.astype(dtype, order="C") for a in (forward, backward, constant)]
            for dtype in (np.float32, np.float64)
        }

    @property
    def mode(self) -> Array:
        return self._mode

    @cached_property
    def spread(self) -> Array:
        return laplace_spread(self)

    def _tiles(self, x: Array, rows: int) -> list[Array]:
        """The points, each followed by a 1, in groups that meet `rows` rows at a time."""
        points = np.ones((x.size // self.d, self.d + 1), x.dtype)
        points[:, :-1] = x.reshape(-1, self.d)
        size = max(_FEWEST_POINTS, _TILE // rows)
        return [points[start : start + size] for start in range(0, len(points), size)]

    def potential(self, x: Array) -> Array:
        forward, halves, _ = self._terms[x.dtype]
        losses = []
        for tile in self._tiles(x, len(halves)):
            half = tile @ forward
            size = np.abs(half)
            losses.append(np.sum(size - half + np.log1p(np.exp(-2 * size)), axis=1))
        prior = self.alpha * np.sum((x + self._mode) ** 2, axis=-1) / 2
        return np.asarray(prior + np.concatenate(losses).reshape(x.shape[:-1]))

    def gradient(self, x: Array) -> Array:
        forward, halves, constant = self._terms[x.dtype]
        sums = []
        for tile in self._tiles(x, len(halves)):
            half = tile @ forward
            sums.append((np.tanh(half, out=half) @ halves)[:, : self.d])
        return np.asarray(np.concatenate(sums).reshape(x.shape) + self.alpha * x + constant)

    def minibatch_gradient(self, x: Array, size: int, generator: np.random.Generator) -> Array:
        """An unbiased gradient from `size` rows, drawn with replacement for each point."""
        _, halves, _ = self._terms[x.dtype]
        sums = []
        weights = x + self._mode.astype(x.dtype)
        for tile in self._tiles(weights, size * self.d):
            chosen = generator.integers(len(halves), size=(len(tile), size))
            rows = halves.take(chosen, axis=0)[..., : self.d]
            sums.append((np.tanh(rows @ tile[:, :-1, None]) - 1).mT @ rows)
        scale = len(halves) / size
        return np.asarray(self.alpha * weights + scale * np.concatenate(sums).reshape(x.shape))

    def minibatch_proxy(self, size: int) -> float:
        """A variance proxy for every x, by Hoeffding's lemma: each term is within ±max|a_i|."""
        longest = 2 * float(np.linalg.norm(self._halves, axis=1).max())
        return (len(self._halves) * longest) ** 2 / size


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
        assert isinstance(target, LogisticTarget)
        if not self.minibatch:
            return target.gradient
        return partial(target.minibatch_gradient, size=self.minibatch, generator=generator)

    def variance_proxy(self, target: Target) -> float:
        assert isinstance(target, LogisticTarget)
        return self.sigma**2 + (target.minibatch_proxy(self.minibatch) if self.minibatch else 0)

    def build(self, d: int | None = None) -> LogisticTarget:
        names, features, signs = read_labelled_data(
            self.data, self.label, self.ignore, self.categorical, self.decimal
        )
        if self.standardise:
            features = standardised(features, names, self.data.name)
        if self.bias:
            features = np.column_stack([features, np.ones(len(features))])
            names = [*names, "(bias)"]
        return LogisticTarget(signs[:, None] * features, self.prior_sd, names)
