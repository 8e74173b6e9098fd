"""What the limit law leads us to expect of a cell, if its target were Gaussian.

It is quick, and needs only the eigenvalues of Cov π or a guess of them. It centres the pilot's
ladders, and forecasts costs.
"""

import math
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.complexity import ladders
from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.limit.rough import Rough, rough
from ulastudy.complexity.step_sizes import is_too_large, step_sizes
from ulastudy.sampling.blocks import Grid
from ulastudy.targets.base import Offset
from ulastudy.theory.gaussian import GaussianChain

_USUAL_EPSILON = 0.1  # of ‖Cov‖, for a cell that has none: only its explicit axes matter then
# Without a Gaussian's symmetry, the covariance settles at the mean's rate, which is half as fast.
# Most other targets lie between.
_SLOWER_SETTLING = 1.5


class Expectation(NamedTuple):
    cell: Cell
    step_size: float
    variances: Array
    law: Rough | None  # None if it is certain that no size reaches ε

    def size(self, estimator: str) -> float:
        """n or N, at which the error's quantile crosses ε."""
        if self.law is None:
            return 1
        return max(1, self.law.n_chains if estimator == "ep" else self.law.length)

    def grid(self, arm: Arm) -> Grid:
        """The arm's own axes, or else those that the pilot would choose."""
        single, parallel = (0, 0) if self.law is None else self.law[2:]
        slower = 1 if self.cell.subject.target.precisions is not None else _SLOWER_SETTLING
        plateaus = math.ceil(slower * single), math.ceil(slower * parallel)
        burn_ins = ladders.burn_in_axes(self.cell, *plateaus)[arm.estimator]
        estimator = "ep" if arm.estimator == "ep" else "ula"
        sizes = ladders.sizes_around(
            self.cell, estimator, self.size(estimator), plateaus[1], self.variances
        )
        if arm.estimator == "pooled":
            sizes = ladders.pooled_size_axis(sizes[-1], arm.n_chains)
        return Grid(arm.scheme, arm.burn_ins or burn_ins, arm.sizes or sizes, arm.n_chains)

    @property
    def budget_used(self) -> float:
        """The fraction of the cell's budget that its `auto` axes will want."""
        cell, longest = self.cell, self.cell.longest_burn_in
        burn_ins = None if longest is None else (longest,)
        grids = (self.grid(Arm(cell, estimator, burn_ins, None)) for estimator in cell.auto_sizes)
        return (
            sum(grid.gradients for grid in grids) * cell.replicates * cell.subject.d / cell.budget
        )


def expect_at(cell: Cell, step_size: float, variances: Array) -> Expectation:
    chain = _gaussian_chain(cell, step_size, variances)
    norm = float(variances.max())
    epsilon = cell.absolute_epsilon(norm) if cell.epsilon else _USUAL_EPSILON * norm
    law = None
    if chain and chain.discretisation_bias < epsilon:
        law = rough(chain, epsilon, cell.delta)
    elif chain and not cell.subject.family.has_exact_law(cell.subject.target):
        # Only chains can tell if the real bias is smaller. At best it leaves all of ε as room.
        law = rough(chain, chain.discretisation_bias + epsilon, cell.delta)
    return Expectation(cell, step_size, variances, law)


def expect(cell: Cell) -> Expectation:
    """From the study file alone, before the reference covariance is known."""
    variances = cell.subject.target.spread
    norm, curvature = float(variances.max()), 1 / float(variances.min())
    for step_size, _ in step_sizes(cell, norm, curvature):
        chain = _gaussian_chain(cell, step_size, variances)
        if chain and not is_too_large(cell, chain.discretisation_bias, cell.absolute_epsilon(norm)):
            break
    return expect_at(cell, step_size, variances)


def _gaussian_chain(cell: Cell, step_size: float, variances: Array) -> GaussianChain | None:
    """With a start as far out as the cell's, along the widest direction. None if it diverges."""
    family, target = cell.subject.family, cell.subject.target
    precisions, widest = np.sort(1 / variances), np.eye(1, target.d)[0]
    if step_size * precisions[-1] >= 2:
        return None
    start = family.start
    distance = math.hypot(*start.in_frame_of(target)) if isinstance(start, Offset) else 0
    spike = math.sqrt(target.d / target.alpha) if family.start == "spiked" else 0
    return GaussianChain(precisions, step_size, distance * widest, spike * widest, family.sigma**2)
