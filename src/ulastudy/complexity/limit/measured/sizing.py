"""The step sizes, run lengths and numbers of chains of a measurement, and what it will cost.

Lengths are in *relaxation times*: the Langevin time in which two chains on the same noise come
closer by a factor e. For a Gaussian that is ‖Cov π‖.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ulastudy.common.status import Status
from ulastudy.complexity.limit.law import FEW_RESAMPLES, affordable_draws
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.targets.base import Reference

DEFAULT_WORK = 5e10  # in the unit of `Target.gradient_cost`: under a minute on one core
GROUPS = 32  # of independent chains, which resamples draw with replacement

# The largest step size. The law needs ε ≤ 0.05‖Cov‖ and a bias of about η/2 below ε, and ULA
# is unstable from 2/curvature on.
_LARGEST_STEP_OVER_VARIANCE = 0.12
_LARGEST_STEP_TIMES_CURVATURE = 1.6

SCOUTS = 256  # pairs of chains that measure the relaxation time
SCOUTING = 5  # relaxation times for which they run
WARM_UP = 6  # from N(x*, Cov π), which leaves e⁻⁶ of the distance to π_η
DISCRETISATION_RUN = 24  # long beside the warm-up
COALESCED = 1e-5  # the distance at which the start-up ends, in standard deviations of π
START_UP_SPACING = 0.24  # a cubic spline then follows e^(−2t) to 0.1%
BLOCK = 12  # its edges cost under a tenth of the long-run variance, which extrapolation restores
PARTS = 16  # of a block: the shortest window that is measured
RECORDS = 12  # iterates kept in each part; the ones between add almost nothing

# At full effort each of the three stages adds about 1% of error to a cost. Less than the least
# effort would give intervals too wide to be of use.
_DISCRETISATION_CHAINS = 4096
_START_UP_CHAINS = 16_384
_BLOCKS = 49_152
_LEAST_EFFORT = 1 / 24
# Further rounds of the start-up stop at this share of the work limit. They only refine a usable
# measurement, so a small target should not wait for them as long as the largest may take.
_REFINING_SHARE = 0.4
_LEAST_REFINING = 0.2  # of the work without them, which they may add in any case

_POOL_NUMBERS = 2**20  # in each stored pool, unless that leaves it too few members
_FEWEST_MEMBERS, _MOST_MEMBERS = 1024, 8192
_MOST_MEMORY = 7e8  # bytes, which keeps the whole process under 1 GB


class Expense(NamedTuple):
    """What a measurement takes. It may run only if `status` is OK."""

    status: Status
    gradients: float
    work: float  # gradients × d × the target's `gradient_cost`, and the sums over them
    memory: float  # bytes at the peak, while measuring or while solving
    spare_gradients: float  # about the most that further rounds of the start-up may add


@dataclass(frozen=True)
class Sizing:
    """One measurement's sizes."""

    dynamics: Dynamics
    reference: Reference
    relaxation_time: float
    effort: float = 1.0  # the share of the chains that are run
    reach: float | None = None  # a step size that the law must be right at, such as an advised one

    @property
    def step_sizes(self) -> list[float]:
        """Each is twice the one before: four up to `reach`, or else five that suit a small ε."""
        if self.reach:
            return [self.reach / 8, self.reach / 4, self.reach / 2, self.reach]
        largest = min(
            _LARGEST_STEP_OVER_VARIANCE * self.reference.norm,
            _LARGEST_STEP_TIMES_CURVATURE / self.reference.curvature,
        )
        return [largest / 16, largest / 8, largest / 4, largest / 2, largest]

    @property
    def step_pair(self) -> list[float]:
        """The two at which the start-up and the fluctuation, which change little, are measured."""
        return self.step_sizes[2:4]

    def steps(self, relaxations: float, step_size: float) -> int:
        """How many steps last so many relaxation times."""
        return max(1, round(relaxations * self.relaxation_time / step_size))

    @property
    def start_up_run(self) -> float:
        """The relaxation times in which chains from the start should coalesce with settled ones."""
        distance = np.linalg.norm(self.dynamics.offset) + np.linalg.norm(self.dynamics.spike)
        return math.log((1 + distance / math.sqrt(self.reference.norm)) / COALESCED)

    @property
    def discretisation_chains(self) -> int:
        return _in_groups(self.effort * _DISCRETISATION_CHAINS)

    @property
    def start_up_chains(self) -> int:
        return _in_groups(self.effort * _START_UP_CHAINS)

    @property
    def members(self) -> int:
        """The chains that run blocks. Each is one member of the pools."""
        fitting = np.clip(_POOL_NUMBERS / self._entries, _FEWEST_MEMBERS, _MOST_MEMBERS)
        return _in_groups(min(fitting, self.effort * _BLOCKS / 2))

    @property
    def blocks_per_member(self) -> int:
        return round(self.effort * _BLOCKS / self.members)

    @property
    def _entries(self) -> int:
        d = self.dynamics.target.d
        return d * (d + 1) // 2

    @property
    def gradients(self) -> float:
        def per_relaxation(step_sizes: list[float]) -> float:
            return sum(self.relaxation_time / step_size for step_size in step_sizes)

        scouting = 2 * SCOUTS * SCOUTING
        discretisation = self.discretisation_chains * (WARM_UP + DISCRETISATION_RUN)
        start_up = self.start_up_chains * (WARM_UP + 4 * self.start_up_run)
        blocks = self.members * (WARM_UP + BLOCK * self.blocks_per_member)
        return (
            scouting * per_relaxation(self.step_pair[:1])
            + discretisation * per_relaxation(self.step_sizes)
            + (start_up + blocks) * per_relaxation(self.step_pair)
        )

    @property
    def work(self) -> float:
        target = self.dynamics.target
        # Each block is summed in parts, and a part takes about 16 units for each entry.
        sums = self.members * self.blocks_per_member * PARTS * 16 * self._entries
        return self.gradients * target.d * target.gradient_cost + sums

    @property
    def memory(self) -> float:
        """Counted in packed float32 matrices, which dwarf everything else."""
        curves = 2 * GROUPS * (self.start_up_run / START_UP_SPACING + 16)
        stored = curves + 2 * self.members
        # The start-up's four populations at two step sizes, and their working copies.
        populations = 40 * self.start_up_chains * self.dynamics.target.d / self._entries
        measuring = max(28 * self.members, populations + curves)
        draws = affordable_draws(self.dynamics.target.d)
        solving = (FEW_RESAMPLES + 6) * draws + 2 * curves + 8 * self.members
        return 4 * self._entries * (stored + max(measuring, solving))

    def within(self, work: float) -> "Sizing":
        """With the most chains that leave room in `work` for refining, or the fewest of use."""
        return self.with_effort(work / ((1 + _LEAST_REFINING) * self.work))

    def with_effort(self, effort: float) -> "Sizing":
        return replace(self, effort=float(np.clip(effort, _LEAST_EFFORT, 1)))

    def spare_gradients(self, work: float) -> float:
        """How many gradients further rounds of the start-up may take."""
        target = self.dynamics.target
        spare = max(_LEAST_REFINING * self.work, _REFINING_SHARE * work - self.work)
        return spare / (target.d * target.gradient_cost)

    def obstacle(self, work: float) -> Status:
        """What rules the measurement out, if anything does."""
        if not self.dynamics.family.exact_gradient:
            return Status.LAW_NOT_COVERED
        if self.memory > _MOST_MEMORY:
            return Status.LAW_TOO_LARGE
        if self.effort == _LEAST_EFFORT and self.work > work:
            return Status.LAW_TOO_STIFF
        return Status.OK


def forecast(dynamics: Dynamics, reference: Reference, work: float = DEFAULT_WORK) -> Expense:
    """What `measure` will take, supposing a relaxation time of ‖Cov π‖. It runs no chain.

    Further rounds of the start-up are counted apart: only the chains can tell if any are needed.
    """
    sizing = Sizing(dynamics, reference, reference.norm).within(work)
    spare = sizing.spare_gradients(work)
    return Expense(sizing.obstacle(work), sizing.gradients, sizing.work, sizing.memory, spare)


def _in_groups(chains: float) -> int:
    return GROUPS * round(chains / GROUPS)
