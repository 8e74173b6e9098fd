"""The `sensitivity` section."""

from dataclasses import replace

from ulastudy.common.axes import Axis
from ulastudy.common.settings import NonNegative, Positive
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.settings import CovarianceGrid, OneCell
from ulastudy.experiments.settings import Design, from_the_mode
from ulastudy.targets.base import Offset
from ulastudy.theory.bound import unmet


class Sensitivity(OneCell):
    """The gap against the step size and against the distance of a cold start."""

    eta_ratio: Axis[Positive] = (0.0625, 0.125, 0.25, 0.5)
    """Values of η/ε; the starts vary at the largest."""
    offset: Axis[NonNegative] = (0.0, 1e1, 1e3, 1e5)
    """Distances |x₀ − x*|, along the top eigenvector of Cov(π). Past 10⁶/√β only Gaussians run."""

    datasets = figures = ("sensitivity",)
    cell_axes = "eta_ratio", "offset"

    def objection(self, design: Design, name: str) -> str:
        return super().objection(design, name) or unmet(from_the_mode(design.targets[name]))

    def cells(self, design: Design) -> list[Comparison]:
        """Every step size from the mode, then every other start at the largest step size."""
        grid, found = CovarianceGrid(epsilon=(self.epsilon,)), list[Comparison]()
        for subject in self.subjects(design):
            for ratio in self.eta_ratio:
                found += self.comparisons(design, subject, grid, ratio)
            for offset in self.offset:
                if 0 < offset <= self.farthest_start(subject.family):
                    family = subject.family.model_copy(update={"start": Offset(offset=(offset,))})
                    moved = replace(subject, family=family)
                    found += self.comparisons(design, moved, grid, self.eta_ratio[-1])
        return found
