"""Refusing a study that is too large, before anything of that size is built."""

import math
from collections.abc import Iterator

from ulastudy.study.cells import Shard
from ulastudy.study.design import Design
from ulastudy.study.forecast import analysis_memory, forecast
from ulastudy.study.model import Study
from ulastudy.study.problems import Problem
from ulastudy.study.scope import chosen

_LARGEST_D = 2**24  # of the experiments that form no d × d matrix
_CELL_AXES = {
    "covariance": ("d", "eta", "epsilon"),
    "tails": ("d", "eta", "sigma"),
    "ingredients": ("d", "eta_beta", "offset"),
    "burn_in": ("d",),
    "frontier": ("chains",),
    "sensitivity": ("eta_ratio", "offset"),
}


def past_limits(study: Study) -> list[Problem]:
    return list(_too_many(study)) or list(_too_costly(study))


def _over(key: tuple[str, ...], amount: str, limit: str, value: float) -> Problem:
    return Problem(
        key, f"{amount} is past the limit of {value:g}; reduce it, or raise `limits.{limit}`"
    )


def _too_many(study: Study) -> Iterator[Problem]:
    limits = study.limits
    for name in (name for name in study.experiments if name in _CELL_AXES):
        section = getattr(study, name)
        grid = getattr(section, "grid", section)
        at = (name,) if grid is section else (name, "grid")
        families = {} if name == "burn_in" else chosen(study, name)
        cells = math.prod(len(getattr(grid, axis) or [1]) for axis in _CELL_AXES[name])
        if (cells := cells * max(1, len(families))) > limits.cells:
            yield _over(at, f"{cells:,} cells", "cells", limits.cells)
        fixed = [
            family.shared_target(0).d for family in families.values() if family.fixed_dimension
        ]
        d = max([*fixed, *([grid.d] if isinstance(grid.d, int) else grid.d or ())], default=1)
        if name not in {"tails", "burn_in"} and d > limits.d:
            yield _over((*at, "d"), f"d = {d}", "d", limits.d)
        elif d > _LARGEST_D:
            yield Problem((*at, "d"), f"d = {d} is past {_LARGEST_D}; reduce it")
    if study.ingredients and study.ingredients.steps[-1] > 10**5:
        steps = study.ingredients.steps[-1]
        yield Problem(("ingredients", "steps"), f"{steps} is past 100000; reduce it")


def _too_costly(study: Study) -> Iterator[Problem]:
    limits, design = study.limits, Design(study)
    for name in study.experiments:
        if name in {"decomposition", "concentration"}:
            continue
        costs = [(forecast(job), job) for job in design.jobs_of(name)]
        # Python's overhead makes even the narrowest step cost as much as this many coordinates.
        work = sum(max(cost.work, 1e8 * cost.seconds) for cost, _ in costs)
        if work > limits.work:
            job = max(costs, key=lambda pair: pair[0].seconds)[1]
            amount = f"{work:.2g} coordinate-steps, most in {job.label}{_largest_sizes(job)},"
            yield _over((name,), amount, "work", limits.work)
        for cost, job in sorted(costs, key=lambda pair: pair[0].memory)[-1:]:
            memory = max(cost.memory, analysis_memory(job for _, job in costs))
            if memory > limits.memory:
                amount = f"{memory:.2g} bytes, for cells like {job.label}{_largest_sizes(job)},"
                yield _over((name,), amount, "memory", limits.memory)


def _largest_sizes(job: object) -> str:
    if not isinstance(job, Shard):
        return ""
    axes = {"m": job.arm.burn_ins, "N" if job.kind == "ep" else "n": job.arm.sizes}
    listed = [f"{len(axis)} × {name} up to {axis[-1]:g}" for name, axis in axes.items() if axis]
    cell = job.arm.cell
    listed.append(f"{cell.replicates} replicates for delta = {cell.delta:g}")
    return f" ({', '.join(listed)})"
