"""One cell, read at one ε: each estimator's optimum, or the reason why there is none."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status, obstacle
from ulastudy.complexity.answer import Optimum, no_optimum
from ulastudy.complexity.cell import Arm, gradients
from ulastudy.complexity.least_cost import least_cost
from ulastudy.complexity.plan import Plan
from ulastudy.complexity.quantiles import resample_counts, resampled_quantiles
from ulastudy.targets.base import Reference


@dataclass(frozen=True)
class Errors:
    """One arm's simulated errors. The same resamples serve every ε."""

    arm: Arm
    burn_ins: Array
    sizes: Array
    values: Array  # (m, size, replicate)

    @cached_property
    def _quantiles(self) -> Array:
        cell = self.arm.cell
        generator = np.random.default_rng(
            [cell.resampling_seed, *f"error_{self.arm.name}".encode()]
        )
        counts = resample_counts(cell.replicates, generator)
        return resampled_quantiles(self.values, 1 - cell.delta, counts)

    def optimum(self, epsilon: float, plan: Plan, reference: Reference) -> Optimum:
        if np.isinf(self.values).any():
            return no_optimum(Status.DIVERGED)
        status = obstacle(epsilon, reference.norm, reference.error, plan.bias)
        if status is not Status.OK:
            return no_optimum(status)
        if not self.values.size:
            return no_optimum(plan.status)
        burn_ins, sizes, start_up = self.burn_ins, self.sizes, plan.start_up
        if start_up is None:
            hopeless = burn_ins[-1] * plan.step_size < reference.norm
            return no_optimum(Status.M_SHORT if hopeless else plan.status)

        parallel, room = self.arm.estimator == "ep", epsilon - plan.bias
        plateau = start_up.plateau(room, with_mean=not parallel)
        cost = partial(gradients, self.arm.estimator, n_chains=self.arm.n_chains)
        found = least_cost(self._quantiles, burn_ins, sizes, epsilon, plateau, cost)
        # A chain that keeps n iterates spreads what is left of its start over all of them.
        kept = 1 if parallel else min(found.size, sizes[-1])
        diluted = not parallel and start_up.left_after(burn_ins[-1]) < 0.02 * room * kept
        if burn_ins[-1] < plateau and not diluted:
            return no_optimum(Status.M_SHORT)
        if found.status is not Status.OK:
            return no_optimum(found.status)
        # From a cold start the variance can pass its limit and overshoot, all between two m.
        for left, right in pairwise(burn_ins):
            hidden = start_up.unseen_rise(left, right) * min(1, (right - left) / kept)
            if right > found.burn_in and hidden > 0.1 * room:
                return no_optimum(Status.M_GAP)
        return found
