"""From a study's sections to the cells that they ask for."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import product

from ulastudy.study.cells import (
    AUTO_BURN_INS,
    AUTO_SIZES,
    Arm,
    Cell,
    Comparison,
    Estimator,
    auto_replicates,
    farthest_start,
    has_wishart_law,
)
from ulastudy.study.forecast import spread
from ulastudy.study.jobs import Job, Subject, subjects, with_needs
from ulastudy.study.model import CovarianceGrid, Protocol, Study
from ulastudy.study.scope import chosen
from ulastudy.study.sharding import arm_shards, tail_shards
from ulastudy.study.tail_cells import RidgeRun, TailCell
from ulastudy.targets import Ridge
from ulastudy.targets.base import Offset

Reuse = Callable[[Cell], Cell]


def comparisons(
    subject: Subject,
    protocol: Protocol,
    grid: CovarianceGrid,
    eta_ratio: float,
    pooled: tuple[int, ...] = (),
    reuse: Reuse = lambda cell: cell,
) -> list[Comparison]:
    """The subject's cells. `reuse` may swap each for an equivalent one that is already planned."""
    sizes: dict[Estimator, tuple[int, ...] | None] = {"ula": grid.n, "ep": grid.N}
    longest = max(len(axis) if axis else AUTO_SIZES for axis in sizes.values())
    points = longest * (len(grid.m) if grid.m else AUTO_BURN_INS)
    found = []
    # From large ε to small, so that adding a smaller one leaves errors.nc's values in place.
    epsilons = [None] if grid.explicit else sorted(grid.epsilon or (), reverse=True)
    for eta, epsilon in product(grid.eta or [None], epsilons):
        coarse = (epsilon or 0) > 0.3 * (1 if protocol.relative else spread(subject)[0])
        replicates = auto_replicates(subject.d, protocol.delta, coarse, points)
        cell = Cell(
            subject,
            step_size=eta,
            eta_ratio=None if eta else eta_ratio,
            epsilon=epsilon,
            relative=protocol.relative and epsilon is not None,
            delta=protocol.delta,
            replicates=protocol.replicates or replicates,
            wishart=protocol.wishart and has_wishart_law(subject.family),
            longest_burn_in=grid.m[-1] if grid.m else None,
            auto_sizes=tuple(estimator for estimator, axis in sizes.items() if axis is None),
            budget=protocol.budgets.get(subject.name, protocol.budget),
        )
        cell = reuse(cell)
        arms = [Arm(cell, estimator, grid.m, axis) for estimator, axis in sizes.items()]
        arms += [Arm(cell, "pooled", None, None, n_chains) for n_chains in pooled]
        sharded = tuple(replace(arm, n_shards=arm_shards(arm)) for arm in arms)
        found.append(Comparison(cell, sharded, (epsilon,) if epsilon else grid.epsilon or ()))
    return found


class Design:
    """Each experiment's cells. Equal cells have equal keys, so experiments share simulations."""

    def __init__(self, study: Study, reuse: Reuse = lambda cell: cell) -> None:
        self.study, self._reuse = study, reuse

    def subjects(self, section: str, dimensions: tuple[int, ...] | None) -> list[Subject]:
        return subjects(chosen(self.study, section), dimensions, self.study.seed)

    @cached_property
    def covariance(self) -> list[Comparison]:
        if not (section := self.study.covariance):
            return []
        settings = section, section.grid, section.eta_ratio, (), self._reuse
        every = self.subjects("covariance", section.grid.d)
        return [found for subject in every for found in comparisons(subject, *settings)]

    def reusing(self, section: str) -> list[Comparison]:
        """The covariance cells that a section analyses further."""
        names = chosen(self.study, section) if getattr(self.study, section) else {}
        return [found for found in self.covariance if found.cell.subject.name in names]

    @cached_property
    def frontier(self) -> list[Comparison]:
        if not (section := self.study.frontier):
            return []
        grid = CovarianceGrid(epsilon=(section.epsilon,))
        settings = section, grid, section.eta_ratio, section.chains, self._reuse
        every = self.subjects("frontier", (section.d,))
        return [found for subject in every for found in comparisons(subject, *settings)]

    @cached_property
    def sensitivity(self) -> list[Comparison]:
        """Every step size from the mode, then every other start at the largest step size."""
        if not (section := self.study.sensitivity):
            return []
        grid, found = CovarianceGrid(epsilon=(section.epsilon,)), []
        for subject in self.subjects("sensitivity", (section.d,)):
            variants = [(subject, ratio) for ratio in section.eta_ratio]
            farthest = farthest_start(subject.family, subject.target.beta, section.wishart)
            for offset in (offset for offset in section.offset if 0 < offset <= farthest):
                moved = subject.family.model_copy(update={"start": Offset(offset=(offset,))})
                variants.append((replace(subject, family=moved), section.eta_ratio[-1]))
            for variant, ratio in variants:
                found += comparisons(variant, section, grid, ratio, reuse=self._reuse)
        return found

    @cached_property
    def burn_in(self) -> list[RidgeRun]:
        if not (section := self.study.burn_in):
            return []
        ridges = subjects({"ridge": Ridge(kappa=section.kappa)}, section.d, self.study.seed)
        return [RidgeRun(subject, section.eta, section.chains) for subject in ridges]

    @cached_property
    def tails(self) -> list[TailCell]:
        if not (section := self.study.tails):
            return []
        grid, found = section.grid, []
        for subject in self.subjects("tails", grid.d):
            for eta, sigma in product(grid.eta, grid.sigma or [subject.family.sigma]):
                noisy = replace(subject, family=subject.family.model_copy(update={"sigma": sigma}))
                step_size = eta / subject.target.beta if section.relative else eta
                cell = TailCell(noisy, eta, step_size, grid.t, section.chains, section.budget)
                found.append(replace(cell, n_shards=tail_shards(cell)))
        return found

    def jobs_of(self, experiment: str) -> list[Job]:
        """Every job whose result the experiment reads."""
        if experiment == "tails":
            return [shard for cell in self.tails for shard in cell.shards]
        if experiment == "burn_in":
            return [*self.burn_in]
        if experiment == "ingredients":
            return []
        reuses = experiment in {"decomposition", "concentration"}
        cells = self.reusing(experiment) if reuses else getattr(self, experiment)
        return with_needs([shard for comparison in cells for shard in comparison.shards])

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.key: job for name in self.study.experiments for job in self.jobs_of(name)}
