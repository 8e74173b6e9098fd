"""A cell's answer by the limit law, with the step size that the cell's own rule gives."""

import math
from collections.abc import Iterable

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.answer import Answer, no_optimum
from ulastudy.complexity.cell import Arm, Cell
from ulastudy.complexity.limit.burn_ins import plateau
from ulastudy.complexity.limit.exact import exact_ingredients
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.measured import MeasuredIngredients
from ulastudy.complexity.limit.optimum import optimum
from ulastudy.complexity.limit.schemes import Parallel, Pooled
from ulastudy.complexity.step_sizes import StepSize, is_too_large
from ulastudy.targets.base import Reference


def solve(
    cell: Cell,
    arms: Iterable[Arm],
    candidates: Iterable[StepSize],
    reference: Reference,
    measurement: dict[str, Array] | None,
) -> Answer:
    """At the first candidate that is small enough. Without a measurement, by an exact law.

    All cells of a subject share their random numbers, so that the law's errors move together.
    """
    epsilon, stream = cell.absolute_epsilon(reference.norm), cell.subject.stream("limit law")
    seed = int(stream.generator.integers(2**63))
    measured = measurement and MeasuredIngredients(measurement, stream, cell.delta)
    law: Law | Status
    for step_size in candidates:
        if measured:
            law = measured.law(step_size.value)
        else:
            dynamics = cell.dynamics(reference, step_size.value)
            law = exact_ingredients(dynamics, cell.delta, seed) or Status.LAW_STEP
        bias = math.nan if isinstance(law, Status) else law.discretisation_norm
        if law is not Status.LAW_STEP and not is_too_large(cell, bias, epsilon):
            break
    if isinstance(law, Status):
        return Answer(
            "limit", step_size, bias, math.nan, {arm.name: no_optimum(law) for arm in arms}
        )
    optima = {}
    for arm in arms:
        scheme = Parallel() if arm.estimator == "ep" else Pooled(arm.n_chains)
        optima[arm.name] = optimum(law, scheme, epsilon, cell.delta, seed)
    settled = plateau(law, epsilon) if law.obstacle(epsilon) is Status.OK else math.nan
    return Answer("limit", step_size, bias, settled, optima)
