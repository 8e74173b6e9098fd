"""What sampling will cost, on one core of the machine in docs/performance.md.

Forecasts decide how work is shared out and which resources it declares, but never a result.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ulastudy.sampling.subject import Subject

INTERPRETER_BYTES = 150e6  # Python, with NumPy, SciPy and this package
_STEP_SECONDS = 0.7e-9  # per coordinate of a Gaussian, in a wide batch
_GRADIENT_NOISE_SECONDS = 0.5e-9  # per coordinate
_WORTH_TWO_CORES = 12  # seconds; below this, starting a second job saves too little
_SHARD_SECONDS = 120  # about what a crash may lose
_MOST_SHARDS = 10_000  # so that a study past every limit is still refused quickly


class Forecast(NamedTuple):
    """Beyond what starting Python takes."""

    seconds: float
    memory: float = 0  # bytes
    disk: float = 0  # bytes
    work: float = 0  # coordinate-steps
    gradients: float = 0
    budget_seconds: float = 0  # if the forecast is wrong, and a budget alone limits the work
    stepping: float = 0  # the part of `seconds` that rests on `step_seconds`

    def part(self, fraction: float) -> "Forecast":
        """For a share of the replicates, which needs as much memory as all of them."""
        return Forecast(*(fraction * amount for amount in self))._replace(memory=self.memory)


def step_seconds(subject: Subject) -> float:
    """Per coordinate, in a wide batch. It follows from the study file, so shards can rest on it."""
    noise = _GRADIENT_NOISE_SECONDS if subject.family.sigma else 0
    return _STEP_SECONDS * subject.target.gradient_cost + noise


@dataclass(frozen=True)
class Share:
    """Which of several shards this is."""

    index: int
    count: int

    def of(self, blocks: list[range]) -> list[range]:
        """Its nearly equal part, which is empty if there are more shards than blocks."""
        first, last = (len(blocks) * k // self.count for k in (self.index, self.index + 1))
        return blocks[first:last]

    def __str__(self) -> str:
        return f"{self.index + 1}of{self.count}"


def shares(seconds: float, blocks: int) -> list[Share]:
    """An even number if it can be, which keeps two cores busy to the end."""
    wanted = 1 if seconds < _WORTH_TWO_CORES else 2 * math.ceil(seconds / (2 * _SHARD_SECONDS))
    count = min(wanted, blocks, _MOST_SHARDS)
    return [Share(index, count) for index in range(count)]
