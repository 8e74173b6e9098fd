"""The `covariance` section, and what other sections that measure complexities share with it."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, ClassVar

from humanfriendly import format_timespan
from pydantic import Field

from ulastudy.common.axes import Auto, Axis, OrPaper, WholeAxis
from ulastudy.common.errors import Problem
from ulastudy.common.settings import AnyCase, Count, Positive, Settings, Whole
from ulastudy.complexity.cell import Arm, Cell, Estimator
from ulastudy.complexity.forecast import analysis_memory, seconds_at_budget
from ulastudy.complexity.replicates import (
    AUTO_BURN_INS,
    AUTO_SIZES,
    LEAST_FAILURES,
    auto_replicates,
)
from ulastudy.experiments.covariance.comparison import Comparison, WantedRoute
from ulastudy.experiments.covariance.jobs import Pilot
from ulastudy.experiments.settings import (
    Design,
    TargetExperiment,
    strongly_convex,
    too_few,
    unknown_targets,
)
from ulastudy.runner.job import Job
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Family, Offset
from ulastudy.theory.bound import ONLY_MEASURED, unmet

LISTED_STEPS, PAPER_STEPS = "from a list", "as in Proposition 2"  # values of `eta_rule`
_MOST_NAMED = 12  # cells in one line of `ulastudy check`
_COARSE_EPSILON = 0.3  # of ‖Cov‖: above it, estimates from so few iterates are skewed
_FARTHEST_SIMULATED = 1e6  # deviations, beyond which parallel chains lose their spread to rounding
_FARTHEST_DRAWN = 1e60  # deviations, whose fourth power is still a float64


def _distance(start: Offset, family: Family) -> float:
    """In the coordinates in which the chains run."""
    target = family.target(max(2, len(start.offset)))
    return math.hypot(*start.in_frame_of(target))


class CovarianceGrid(Settings):
    d: WholeAxis[Count] | None = None
    """Dimensions; targets of fixed dimension ignore them."""
    epsilon: Axis[Positive] | None = None
    """Operator-norm errors to reach; needed unless eta, m, n and N are all explicit."""
    eta: Auto[OrPaper[Axis[Positive]]] = None
    """Step sizes, or `paper` for that of Proposition 2."""
    m: Auto[WholeAxis[Whole]] = None
    """Burn-in lengths, for both estimators."""
    n: Auto[WholeAxis[Count]] = None
    """Iterates that the single chain keeps."""
    N: Auto[WholeAxis[Count]] = None
    """Numbers of parallel chains."""

    @property
    def explicit(self) -> bool:
        """Whether no axis depends on ε."""
        return all((self.listed_steps, self.m, self.n, self.N))

    @property
    def listed_steps(self) -> tuple[float, ...]:
        return self.eta if isinstance(self.eta, tuple) else ()


class Protocol(TargetExperiment):
    """How a complexity is measured."""

    route: Annotated[WantedRoute, AnyCase] = "auto"
    """`auto` simulates what fits the budget, and otherwise uses the limit law where it holds."""
    delta: Annotated[Positive, Field(le=0.5)] = 0.1
    """Allowed failure probability: success is judged on the error's 1 − delta quantile."""
    replicates: Auto[Count] = None
    """Independent runs per cell. `auto` aims at gap intervals within ±10%."""
    relative: bool = False
    """Read epsilon as a fraction of ‖Cov(π)‖."""
    budget: Positive = 1e11
    """Coordinate-steps that `auto` axes may plan per cell; a costlier one is not simulated."""
    budgets: dict[str, Positive] = Field(default_factory=dict)
    """Other budgets for single targets, by name."""
    wishart: bool = True
    """Draw EP-ULA on Gaussians from its exact law; false forces simulation."""

    def objection(self, design: Design, name: str) -> str:
        return unmet(strongly_convex(design.targets[name]))

    def problems(self, design: Design) -> Iterator[Problem]:
        yield from super().problems(design)
        yield from unknown_targets(design, (self.name(), "budgets"), self.budgets)
        if self.replicates:
            key = self.name(), "replicates"
            yield from too_few(key, self.replicates, self.delta, LEAST_FAILURES)

    def misfits(self, name: str, family: Family) -> Iterator[Problem]:
        yield from super().misfits(name, family)
        start, farthest = family.start, self.farthest_start(family)
        if isinstance(start, Offset) and _distance(start, family) > farthest:
            text = f"the offset is too far for float64; keep it within {farthest:.3g}"
            yield Problem(("targets", name, "start"), text)

    def draws_wishart(self, family: Family) -> bool:
        return self.wishart and family.has_exact_law(family.example)

    def farthest_start(self, family: Family) -> float:
        deviations = _FARTHEST_DRAWN if self.draws_wishart(family) else _FARTHEST_SIMULATED
        return deviations / math.sqrt(family.example.beta)

    def comparisons(
        self,
        design: Design,
        subject: Subject,
        grid: CovarianceGrid,
        eta_ratio: float,
        pooled: tuple[int, ...] = (),
    ) -> Iterator[Comparison]:
        sizes: dict[Estimator, tuple[int, ...] | None] = {"ula": grid.n, "ep": grid.N}
        longest = max(len(axis) if axis else AUTO_SIZES for axis in sizes.values())
        points = longest * (len(grid.m) if grid.m else AUTO_BURN_INS)
        # From large ε to small, so that adding a smaller one leaves errors.nc's values in place.
        epsilons = [None] if grid.explicit else sorted(grid.epsilon or (), reverse=True)
        for eta, epsilon in product(grid.listed_steps or [None], epsilons):
            unit = 1 if self.relative else subject.target.spread.max()
            coarse = (epsilon or 0) > _COARSE_EPSILON * unit
            replicates = auto_replicates(subject.d, self.delta, coarse, points)
            cell = Cell(
                subject,
                step_size=eta,
                eta_ratio=None if grid.eta else eta_ratio,
                epsilon=epsilon,
                relative=self.relative and epsilon is not None,
                delta=self.delta,
                replicates=self.replicates or replicates,
                wishart=self.draws_wishart(subject.family),
                longest_burn_in=grid.m[-1] if grid.m else None,
                auto_sizes=tuple(estimator for estimator, axis in sizes.items() if axis is None),
                budget=self.budgets.get(subject.name, self.budget),
            )
            pilot = Pilot(cell)
            if design.earlier:
                pilot = pilot.or_finished_equivalent(design.earlier)
            arms = [Arm(pilot.cell, estimator, grid.m, axis) for estimator, axis in sizes.items()]
            arms += [Arm(pilot.cell, "pooled", None, None, n_chains) for n_chains in pooled]
            route = "simulation" if grid.m or grid.n or grid.N else self.route
            read_at = (epsilon,) if epsilon else grid.epsilon or ()
            yield Comparison(pilot, tuple(arms), read_at, self.relative, route, cell.budget)

    def jobs(self, cells: list[Comparison]) -> list[Job]:
        return [job for comparison in cells for job in comparison.jobs]

    def analysis_memory(self, cells: list[Comparison]) -> float:
        return analysis_memory([arm for comparison in cells for arm in comparison.shards])

    def remarks(self, cells: list[Comparison]) -> Iterator[str]:
        auto = [each for each in cells if each.cell.auto_sizes]
        by_law, lost = 0, []
        for each in (each for each in auto if not each.likely_simulated):
            likely = any(not solution.unlikely for solution in each.solutions.values())
            if likely and each.route != "simulation":
                by_law += 1
            else:
                lost.append(each.cell.label)
        if simulated := [each.cell for each in auto if each.shards]:
            gradients = sum(cell.budget / cell.subject.d for cell in simulated)
            time = format_timespan(round(sum(map(seconds_at_budget, simulated))), max_units=2)
            yield (
                f"Cells of `{self.name()}` with `auto` sizes ({len(simulated)}) are guessed. "
                f"Their budgets allow at most {gradients:.2g} gradients, or {time}."
            )
        if by_law:
            yield (
                f"The limit law is likely to answer {by_law} of the {len(cells)} cells of "
                f"`{self.name()}`."
            )
        if lost:
            named = lost if len(lost) <= _MOST_NAMED else [*lost[:_MOST_NAMED], "…"]
            yield f"Likely out of the reach of both routes: {', '.join(named)}."


class OverEpsilons(Protocol):
    """A section with a list of ε, which not every target can follow to its end."""

    epsilons: dict[str, Axis[Positive]] = Field(default_factory=dict)
    """Other errors to reach for single targets, by name."""

    def problems(self, design: Design) -> Iterator[Problem]:
        yield from super().problems(design)
        yield from unknown_targets(design, (self.name(), "epsilons"), self.epsilons)

    def axis(self, key: str) -> tuple[Any, ...]:
        """Of ε, the longest list, which is the one that the limit on cells must see."""
        others = self.epsilons.values() if key == "epsilon" else ()
        return max([super().axis(key), *others], key=len)

    def grid_of(self, subject: Subject, shared: CovarianceGrid) -> CovarianceGrid:
        own = self.epsilons.get(subject.name, shared.epsilon)
        return shared.model_copy(update={"epsilon": own})


class Covariance(OverEpsilons):
    """Errors and complexities of both estimators, and their gap."""

    eta_ratio: Positive = 0.5
    """With `eta: auto`, η = eta_ratio · ε before any cap or halving."""
    grid: CovarianceGrid

    datasets = "errors", "complexity", "fits"
    tables: ClassVar = {"errors": "error", "complexity": "status", "fits": "cells"}
    figures = "gap", "complexity", "protocol", "error_budget", "error_planes"
    cell_axes = "d", "eta", "epsilon"

    @property
    def eta_rule(self) -> str:
        if self.grid.eta is None:
            return f"{self.eta_ratio:g}·ε"
        return LISTED_STEPS if self.grid.listed_steps else PAPER_STEPS

    def problems(self, design: Design) -> Iterator[Problem]:
        yield from super().problems(design)
        if not self.grid.epsilon and not self.grid.explicit:
            mend = "`auto` axes size themselves from it; add it, or give eta, m, n and N"
            yield Problem(self.place("epsilon"), f"missing; {mend}")

    def misfits(self, name: str, family: Family) -> Iterator[Problem]:
        yield from super().misfits(name, family)
        if self.eta_rule == PAPER_STEPS and not family.example.curvature_is_promised:
            mend = "give the target both `alpha` and `beta`, or use `eta: auto`"
            yield Problem(self.place("eta"), f"on {name!r}, `paper` {ONLY_MEASURED}; {mend}")

    def cells(self, design: Design) -> list[Comparison]:
        return [
            comparison
            for subject in self.subjects(design)
            for comparison in self.comparisons(
                design, subject, self.grid_of(subject, self.grid), self.eta_ratio
            )
        ]

    def analysis_memory(self, cells: list[Comparison]) -> float:
        """The predicted slopes need each law's ingredients, one law at a time."""
        laws = (each.forecast().memory for cell in cells for each in cell.solutions.values())
        return max([super().analysis_memory(cells), *laws])

    def cell_files(self, cells: list[Comparison]) -> list[str]:
        return [f"cells/{comparison.cell.label}" for comparison in cells if comparison.shards]


class OneCell(Protocol):
    d: Count = 8
    """Dimension."""
    epsilon: Positive = 0.2
    """Error to reach."""


class ReusesCovariance(TargetExperiment):
    """A section that analyses the covariance experiment's simulations further."""

    def objection(self, design: Design, name: str) -> str:
        section = design.sections.get(Covariance.name())
        measured = section is not None and name in section.chosen(design)
        return unmet((measured, "it is not in the `covariance` section, whose runs are reused"))

    def misfits(self, name: str, family: Family) -> Iterator[Problem]:
        yield from ()

    def simulated(self, design: Design) -> list[Comparison]:
        names, every = self.chosen(design), design.cells(Covariance.name())
        return [each for each in every if each.shards and each.cell.subject.name in names]

    def cells(self, design: Design) -> list[Any]:
        return self.simulated(design)

    def jobs(self, cells: list[Any]) -> list[Job]:
        return [job for comparison in cells for job in comparison.shard_jobs]
