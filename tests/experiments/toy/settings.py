"""The `toy` section."""

from ulastudy.common.axes import WholeAxis
from ulastudy.common.settings import Count, Probability, Several
from ulastudy.experiments.settings import Design, TargetExperiment, from_the_mode
from ulastudy.experiments.toy.jobs import Walk
from ulastudy.runner.job import Job
from ulastudy.theory.bound import unmet


class Toy(TargetExperiment):
    """The mean squared distance from the mode, along the trajectory."""

    d: WholeAxis[Count] = (2,)
    """Dimensions; targets of fixed dimension ignore them."""
    eta_beta: Probability = 0.1
    """The step size, as the product ηβ."""
    t: WholeAxis[Count] = (1, 10, 100)
    """Iterate numbers."""
    chains: Several = 1000
    """Independent chains per cell."""

    datasets = ("toy",)
    figures = ("spreading",)
    forms_matrices = False

    def objection(self, design: Design, name: str) -> str:
        return unmet(from_the_mode(design.targets[name]))

    def cells(self, design: Design) -> list[Walk]:
        return [
            Walk(subject, self.eta_beta / subject.target.beta, self.t, self.chains)
            for subject in self.subjects(design)
        ]

    def jobs(self, cells: list[Walk]) -> list[Job]:
        return [*cells]
