"""Long chains, cut in time into segments that run side by side.

A step of a few chains takes nearly as long as one of many. But ULA contracts: two chains on the
same noise soon meet. So a segment can find its starting point without waiting for the one before
it, by running on the end of that one's noise from anywhere. It then continues the same path.
"""

import math
import operator
from collections import deque
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.progress import Progress, no_progress
from ulastudy.sampling.chains import TILE, Chains, empty_path
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import Sums, block_draws
from ulastudy.sampling.noise import Stream
from ulastudy.targets.base import Target

MET = 1e-4  # the most by which a segment may miss its predecessor's end, in units of √‖Cov π‖
_WIDEST_DRAW = 6  # in the same units: a distance that two draws of π rarely exceed
_SLOWEST_CHAIN = 2.5  # times the typical relaxation time, which the unluckiest of many may need
_LONGEST_SEGMENT = 32  # warm-ups: its own then costs little, and running it again not too much
_MOST_PASSES = 4  # over a stretch: a dozen warm-ups or more, in which contracting chains must meet
_PYTHON_NUMBERS = 5000  # a Gaussian steps this many numbers in the time that Python adds to a step
_WORTH_CUTTING = 0.85  # of the time without segments
_CACHE_WAY = 1024  # bytes: addresses a multiple of this apart share a few places in the cache
_WORTH_A_SPARE = 16  # replicates, from which one more costs less than that crowding
_PIECE = 8 * TILE  # the fewest numbers worth handing on at once

Result = TypeVar("Result")


class Piece(NamedTuple):
    """Some iterates, which the next piece overwrites."""

    points: Array  # (step, segment, chain, d)
    first: int  # how many steps precede points[0, 0]
    spacing: int  # steps from one segment to the next

    @property
    def steps_before(self) -> Array:
        """Of each iterate, with shape (step, segment)."""
        steps, segments = self.points.shape[:2]
        return np.add.outer(self.first + np.arange(steps), self.spacing * np.arange(segments))


def warm_up_steps(target: Target, variance: float, step_size: float, distance: float = 0) -> int:
    """In which chains on the same noise should meet, if one starts this far from the mode."""
    relaxation_time = min(target.variance_bound, _SLOWEST_CHAIN * variance)
    fall = math.log((_WIDEST_DRAW + distance / math.sqrt(variance)) / MET)
    return math.ceil(fall * relaxation_time / step_size)


def best_cut(target: Target, n_chains: int, steps: int, warm_up: int) -> int:
    """The number of segments that takes the least time, which is 1 if cutting gains little."""
    width = n_chains * target.d
    # What a step takes however narrow it is, in steps of these chains in a wide batch.
    overhead = max(_PYTHON_NUMBERS / target.gradient_cost, target.fewest_points * target.d) / width
    ideal = round(math.sqrt(steps * overhead / warm_up))
    segments = max(1, min(ideal, TILE // width, steps // (2 * warm_up)))
    cut = steps_in_sequence(steps, segments, warm_up) * (segments + overhead)
    uncut = steps * (1 + overhead)
    return segments if cut < _WORTH_CUTTING * uncut else 1


def steps_in_sequence(steps: int, segments: int, warm_up: int) -> float:
    """How many steps must follow each other in a stretch that is cut into so many segments."""
    return steps if segments == 1 else steps / segments + warm_up


class LongChains:
    """Independent chains from the start of `dynamics`: `n_chains` for each of `replicates`."""

    def __init__(
        self, dynamics: Dynamics, replicates: int, n_chains: int, stream: Stream, progress: Progress
    ) -> None:
        # A replicate's iterates lie a row of all replicates apart. At a round number of bytes they
        # evict each other from the cache, which doubles the time of their product.
        crowded = replicates * dynamics.target.d * dynamics.dtype.itemsize % _CACHE_WAY == 0
        spare = crowded and replicates % 2 == 0 and replicates >= _WORTH_A_SPARE
        self._wanted, self._replicates = replicates, replicates + spare
        self._dynamics, self._stream, self._progress = dynamics, stream, progress
        start = dynamics.start((n_chains * self._replicates,), stream)
        self._chains = Chains(dynamics, start, stream)
        self._patience = 1  # multiplies the warm-up, and grows whenever segments fail to meet
        self._contracts = True  # until segments fail to meet at all, as at a chaotic step size
        self.steps = 0  # taken so far

    def skip(self, steps: int) -> None:
        """Take so many steps, and keep nothing."""
        list(self.run(steps, lambda pieces: deque(pieces, maxlen=0)))

    def sums(self, steps: int) -> Sums:
        """Take so many steps, and sum their iterates for each replicate."""
        shape = self._replicates, self._dynamics.target.d

        def add_up(pieces: Iterator[Piece]) -> Sums:
            sums = Sums.zeros(*shape)
            for piece in pieces:
                sums.add(piece.points.reshape(-1, *shape))
            return sums

        total = reduce(operator.add, self.run(steps, add_up))
        return Sums(total.count, total.first[: self._wanted], total.second[: self._wanted])

    def run(self, steps: int, read: Callable[[Iterator[Piece]], Result]) -> Iterator[Result]:
        """Take so many steps, and yield what `read` makes of each stretch of them.

        `read` must use up its pieces. If the segments of a stretch did not meet, its result is
        dropped and it gets that stretch again.
        """
        dynamics, end = self._dynamics, self.steps + steps
        while left := end - self.steps:
            position = self._chains.position
            distance = float(np.abs(position).max())
            warm_up = warm_up_steps(
                dynamics.target, dynamics.variance, dynamics.step_size, distance
            )
            warm_up *= self._patience
            segments = best_cut(dynamics.target, len(position), left, warm_up)
            if segments == 1 or not self._contracts:
                yield read(self._pieces(self._chains, self.steps, left, 0, self._progress))
                self.steps = end
            else:
                length = min(left // segments, _LONGEST_SEGMENT * warm_up)
                yield from self._in_segments(segments, length, warm_up, read)

    def _in_segments(
        self, segments: int, length: int, warm_up: int, read: Callable[[Iterator[Piece]], Result]
    ) -> Iterator[Result]:
        """Yields one result, or none if the chains prove not to contract."""
        dynamics, position = self._dynamics, self._chains.position
        stream, count = self._stream.child("segments", self.steps), len(position)
        guess, progress = np.tile(position, (segments, 1)), self._progress
        ends = Chains(dynamics, guess, stream.child("tail")).advance(warm_up)
        # Each pass makes at least one more segment exact. The noise stays the same, because
        # drawing it anew would favour the paths that contract quickly.
        for _ in range(_MOST_PASSES):
            starts = np.vstack([position, ends[:-count]])
            chains = Chains(dynamics, starts, stream.child("head"))
            result = read(self._head_and_tail(chains, stream, length, warm_up, progress))
            ends = chains.position
            if np.abs(ends[:-count] - starts[count:]).max() <= MET * math.sqrt(dynamics.variance):
                self._chains.position = ends[-count:]
                self.steps += segments * length
                yield result
                return
            self._patience, progress = 2 * self._patience, no_progress
        self._contracts = False

    def _head_and_tail(
        self, chains: Chains, stream: Stream, length: int, warm_up: int, progress: Progress
    ) -> Iterator[Piece]:
        """Whole segments. Their tails meet the same noise as the warm-up did."""
        head = length - warm_up
        yield from self._pieces(chains, self.steps, head, length, progress)
        chains.draw_from(stream.child("tail"))
        yield from self._pieces(chains, self.steps + head, warm_up, length, progress)

    def _pieces(
        self, chains: Chains, first: int, steps: int, spacing: int, progress: Progress
    ) -> Iterator[Piece]:
        width, d = chains.position.shape
        draws_per_step = width // self._replicates
        at_once = max(1, block_draws(d) // draws_per_step, _PIECE // (width * d))
        path = empty_path(min(at_once, steps), chains.position)
        for done in range(0, steps, at_once):
            part = path[: steps - done]
            chains.fill(part)
            points = part.reshape(len(part), -1, *self._chains.position.shape)
            yield Piece(points, first + done, spacing)
            progress(len(part) * draws_per_step * self._wanted)
