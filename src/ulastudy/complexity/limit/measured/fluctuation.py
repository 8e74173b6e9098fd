"""The fluctuation G, from blocks of stationary chains.

G is measured in two parts. The variance of each entry comes from every block, for several windows
and two step sizes. Its ratio to a Gaussian target's changes slowly, so that is what is
interpolated. The correlations between entries come from two *pools* of matrices: one of single
iterates and one of whole blocks.
"""

import math

import numpy as np
from scipy.interpolate import make_interp_spline

from ulastudy.common.arrays import Array, outer
from ulastudy.common.progress import Progress
from ulastudy.complexity.limit.gaussian import decay_rates
from ulastudy.complexity.limit.measured.coupled import CoupledChains, at_step_size
from ulastudy.complexity.limit.measured.frame import pack
from ulastudy.complexity.limit.measured.sizing import BLOCK, GROUPS, PARTS, RECORDS, Sizing
from ulastudy.complexity.limit.windows import window_inflation
from ulastudy.sampling.noise import Stream
from ulastudy.theory.gaussian import GaussianChain

_STIFFEST = 1.8  # ηλ of the Gaussian, which must stay stable where the target's chains still are
_DOUBLINGS = int(math.log2(PARTS))
_RECORDS_IN_WINDOW = [1] + [RECORDS * 2**doubling for doubling in range(_DOUBLINGS + 1)]


def measure_fluctuation(sizing: Sizing, stream: Stream, progress: Progress) -> dict[str, Array]:
    """The entries' variances by group, window and step size, and the two pools.

    A member of a pool is the sum of all that one chain gave, with random signs. That keeps the
    covariance, brings each member close to Gaussian, and lets a small pool speak for many blocks.
    """
    step_sizes, members, d = sizing.step_pair, sizing.members, sizing.dynamics.target.d
    stride = sizing.steps(BLOCK / (PARTS * RECORDS), step_sizes[-1])
    chains = CoupledChains(sizing, step_sizes, members, stream, progress)
    chains.warm_up()
    fine, coarse = (_Windows(members, d, stream.generator) for _ in step_sizes)
    paths = np.empty((len(step_sizes), RECORDS, members, d), np.float32)
    for _ in range(sizing.blocks_per_member * PARTS):
        for record in range(RECORDS):
            chains.advance(stride)
            paths[:, record] = chains.whitened(0)[0], chains.whitened(1)[0]
        fine.add_part(paths[0])
        coarse.add_part(paths[1])
    ratios = (
        fine.ratios(chains.frame.variances, step_sizes[0], 2 * stride),
        coarse.ratios(chains.frame.variances, step_sizes[1], stride),
    )
    return {
        "window_times": (np.array(_RECORDS_IN_WINDOW) - 1) * stride * step_sizes[-1],
        "variance_ratios": np.stack(ratios, axis=2),
        "iterate_pool": fine.iterate_pool,
        "block_pool": fine.block_pool,
    }


class _Windows:
    """Sums of (x − μ)(x − μ)ᵀ over one iterate, a part, two parts, and so on up to a block."""

    def __init__(self, members: int, d: int, generator: np.random.Generator) -> None:
        self._generator, entries = generator, d * (d + 1) // 2
        self.iterate_pool, self.block_pool = np.zeros((2, members, entries), np.float32)
        self._squares = np.zeros((GROUPS, len(_RECORDS_IN_WINDOW), entries))
        self._counts = np.zeros(len(_RECORDS_IN_WINDOW))
        self._first_halves: dict[int, Array] = {}

    def add_part(self, path: Array) -> None:
        """Include whitened iterates of shape (record, chain, d)."""
        path = path - path.mean(axis=0).mean(axis=0)
        by_chain = path.swapaxes(0, 1)
        iterate, part = pack(outer(path[-1])), pack(by_chain.mT @ by_chain)
        iterate -= iterate.mean(axis=0)
        part -= part.mean(axis=0)
        self._tally(0, iterate)
        self.iterate_pool += self._signs() * iterate
        self._add_window(1, part)

    def _add_window(self, window: int, sums: Array) -> None:
        self._tally(window, sums)
        if window == len(_RECORDS_IN_WINDOW) - 1:
            self.block_pool += self._signs() * sums
        elif window in self._first_halves:
            self._add_window(window + 1, self._first_halves.pop(window) + sums)
        else:
            self._first_halves[window] = sums

    def _tally(self, window: int, sums: Array) -> None:
        grouped = sums.reshape(GROUPS, -1, sums.shape[-1])
        self._squares[:, window] += np.einsum("gce,gce->ge", grouped, grouped)
        self._counts[window] += grouped.shape[1]

    def _signs(self) -> Array:
        return self._generator.choice(np.array([-1, 1], np.float32), (len(self.block_pool), 1))

    def ratios(self, variances: Array, step_size: float, stride: int) -> Array:
        """The variance of each entry of G over a Gaussian's, with shape (group, window, entry)."""
        measured = self._squares / (self._counts * _RECORDS_IN_WINDOW)[:, None]
        gaussian = [
            _gaussian_variances(variances, step_size, length, stride)
            for length in _RECORDS_IN_WINDOW
        ]
        return np.asarray(measured / gaussian)


def _gaussian_variances(
    variances: Array, step_size: float, length: float, stride: int = 1
) -> Array:
    """The packed variances of whitened G for a Gaussian, from `length` iterates `stride` apart."""
    chain = GaussianChain(np.minimum(1 / variances, _STIFFEST / step_size), step_size)
    rates = stride * decay_rates(chain)
    inflation = window_inflation(pack(rates[:, None] + rates), length).real
    stationary = outer(chain.stationary_variance / variances)
    return np.asarray(pack((1 + np.eye(len(variances))) * stationary) * inflation)


class Fluctuation:
    """Draws of whitened, packed G for any window and step size, from one set of normals."""

    def __init__(self, measurement: dict[str, Array], weights: Array, normals: Array) -> None:
        self.count, self._variances = len(normals), measurement["variances"]
        self._step_pair = measurement["step_pair"]
        ratios = np.tensordot(weights, measurement["variance_ratios"], 1)
        brevities = self._brevity(measurement["window_times"])
        self._log_ratios = make_interp_spline(brevities[::-1], np.log(ratios[::-1]), k=1)
        iterates, blocks = (
            _correlation_factor(measurement[name], weights)
            for name in ("iterate_pool", "block_pool")
        )
        self._likeness = np.sum(iterates * blocks, axis=0)
        # Three digits are plenty for a random draw, and every resample keeps its own.
        self._draws = np.stack([normals @ iterates, normals @ blocks]).astype(np.float16)

    def _brevity(self, time: Array | float) -> Array:
        """From 1 for a single iterate to 0 for an endless window.

        The variance that a long window loses at its edges is proportional to this, so a line
        through the two longest windows restores it.
        """
        return np.asarray(1 / (1 + time / self._variances[0]))

    def draws(self, step_size: float, length: float, which: slice) -> Array:
        """With shape (draw, entry), for a window of `length` iterates."""
        brevity = float(self._brevity((length - 1) * step_size))
        of_iterates, of_blocks = self._draws[:, which].astype(np.float32)
        blend = brevity * of_iterates + (1 - brevity) * of_blocks
        blend_variances = 1 - 2 * brevity * (1 - brevity) * (1 - self._likeness)
        # A line through logarithms cannot lead to a negative variance.
        log_ratios = at_step_size(step_size, self._step_pair, *self._log_ratios(brevity))
        variances = np.exp(log_ratios) * _gaussian_variances(self._variances, step_size, length)
        return np.asarray(blend * np.sqrt(variances / blend_variances))


def _correlation_factor(pool: Array, weights: Array) -> Array:
    """The triangular R for which RᵀR is the correlation matrix of the pool's entries.

    Its diagonal is positive and the widest axes come first. So the same normals give much the same
    draw from either pool and from every resample, in the entries that matter most.
    """
    scales = np.repeat(np.sqrt(weights), len(pool) // GROUPS).astype(pool.dtype)
    factor = np.linalg.qr(scales[:, None] * pool, mode="r")
    factor *= np.copysign(1, np.diagonal(factor))[:, None]
    return np.asarray(factor / np.linalg.norm(factor, axis=0))
