"""How many shards a cell gets. It follows from the study file alone, so the DAG is static."""

import math

from ulastudy.study.cells import Arm
from ulastudy.study.forecast import budget_used, whole_arm, whole_tail_cell
from ulastudy.study.tail_cells import TailCell


def _count(seconds: float, most: int) -> int:
    """Two shards for work that is worth a second core; past that, shards of two minutes."""
    return max(1, min(most, 1 if seconds < 12 else 2 * math.ceil(seconds / 240)))


def arm_shards(arm: Arm) -> int:
    seconds, replicates = whole_arm(arm).seconds, arm.cell.replicates
    if arm.sizes is None and budget_used(arm.cell) > 4:
        return 1  # all but certain to be censored
    if arm.sizes is None:
        seconds /= max(1, budget_used(arm.cell))
    if arm.estimator == "ep":
        return _count(seconds, replicates)
    # A narrow batch takes as long as a wider one, so splitting it would only multiply the time.
    narrowest = 1024 if seconds < 600 else 256
    width = replicates * arm.cell.subject.d * arm.n_chains
    return _count(seconds, min(replicates, width // narrowest))


def tail_shards(cell: TailCell) -> int:
    return _count(whole_tail_cell(cell).seconds, cell.chains)
