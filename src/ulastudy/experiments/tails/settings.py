"""The `tails` section."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated

from pydantic import Field

from ulastudy.common.axes import Axis, WholeAxis
from ulastudy.common.errors import Problem
from ulastudy.common.settings import Count, NonNegative, Positive, Probability, Settings
from ulastudy.experiments.settings import Design, TargetExperiment, from_the_mode, too_few
from ulastudy.experiments.tails.jobs import TailCell
from ulastudy.runner.job import Job
from ulastudy.targets.base import Family
from ulastudy.theory.bound import unmet

LEAST_EXCEEDANCES = 20  # chains expected beyond a radius
_Slope = Annotated[Positive, Field(ge=0.01, le=10)]


class TailsGrid(Settings):
    d: WholeAxis[Count] | None = None
    """Dimensions; targets of fixed dimension ignore them."""
    eta: Axis[Positive] = (0.1,)
    """Step sizes."""
    sigma: Axis[NonNegative] | None = None
    """Gradient noise per coordinate; by default, each target's own `sigma`."""
    t: WholeAxis[Count] = (1, 10, 100)
    """Iterate numbers. The stationary law is measured as well."""
    delta: Axis[Probability] = (0.01, 0.1)
    """Tail probabilities."""


class Tails(TargetExperiment):
    """Paper B: the distance from the mode, along the trajectory and at stationarity."""

    chains: Count = 100_000
    """Independent chains per cell; at least 20/delta."""
    relative: bool = False
    """Read eta in units of 1/β."""
    budget: Positive = 1e11
    """Coordinate-steps per cell for reaching stationarity."""
    slopes: Annotated[Axis[_Slope], Field(max_length=6)] = (0.25, 1.0)
    """Huber slopes whose stationary laws are computed on a grid."""
    grid: TailsGrid

    datasets = "tails", "tightness"
    figures = "survival", "radius", "lyapunov", "tightness"
    cell_axes = "d", "eta", "sigma"
    forms_matrices = False

    def objection(self, design: Design, name: str) -> str:
        return unmet(from_the_mode(design.targets[name]))

    def problems(self, design: Design) -> Iterator[Problem]:
        yield from super().problems(design)
        yield from too_few(("tails", "chains"), self.chains, self.grid.delta[0], LEAST_EXCEEDANCES)

    def step_unit(self, family: Family) -> float:
        return 1 / family.example.beta if self.relative else 1

    def cells(self, design: Design) -> list[TailCell]:
        found = []
        for subject in self.subjects(design):
            for eta, sigma in product(self.grid.eta, self.grid.sigma or [subject.family.sigma]):
                noisy = replace(subject, family=subject.family.model_copy(update={"sigma": sigma}))
                step_size = eta / subject.target.beta if self.relative else eta
                found.append(TailCell(noisy, eta, step_size, self.grid.t, self.chains, self.budget))
        return found

    def jobs(self, cells: list[TailCell]) -> list[Job]:
        return [shard for cell in cells for shard in cell.shards]
