"""The `frontier` section."""

from ulastudy.common.axes import WholeAxis
from ulastudy.common.settings import Positive, Several
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.settings import CovarianceGrid, OneCell
from ulastudy.experiments.settings import Design


class Frontier(OneCell):
    """Total gradients against sequential steps, for K chains that each keep n draws."""

    eta_ratio: Positive = 0.5
    """η/ε."""
    chains: WholeAxis[Several] = (4, 16, 64, 256, 1024)
    """Values of K between the two ends."""

    datasets = figures = ("frontier",)
    cell_axes = ("chains",)

    def cells(self, design: Design) -> list[Comparison]:
        grid = CovarianceGrid(epsilon=(self.epsilon,))
        return [
            comparison
            for subject in self.subjects(design)
            for comparison in self.comparisons(design, subject, grid, self.eta_ratio, self.chains)
        ]
