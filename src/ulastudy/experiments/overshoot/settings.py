"""The `overshoot` section."""

from ulastudy.common.axes import Axis
from ulastudy.common.settings import Count, Positive
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.settings import CovarianceGrid, OverEpsilons
from ulastudy.experiments.settings import Design
from ulastudy.theory.bound import ONLY_MEASURED, unmet


class Overshoot(OverEpsilons):
    """Both estimators at the step size of Propositions 2 and 3, and at the study's own."""

    d: Count = 2
    """Dimension."""
    epsilon: Axis[Positive] = (1e-6, 1e-4, 0.01)
    """Errors to reach. At the paper's step size, only the largest and d ≤ 2 can be simulated."""
    eta_ratio: Positive = 0.5
    """The study's own step size is η = eta_ratio · ε, before any cap or halving."""

    datasets = figures = ("overshoot",)
    cell_axes = ("epsilon",)

    def objection(self, design: Design, name: str) -> str:
        family = design.targets[name]
        return super().objection(design, name) or unmet(
            (family.example.curvature_is_promised, f"the paper's step size {ONLY_MEASURED}"),
            (family.start == "mode", "Propositions 2 and 3 need `start: mode`"),
            (family.exact_gradient, "Propositions 2 and 3 need exact gradients"),
        )

    def cells(self, design: Design) -> list[Comparison]:
        found: list[Comparison] = []
        for subject in self.subjects(design):
            own = self.grid_of(subject, CovarianceGrid(epsilon=self.epsilon))
            for grid in own, own.model_copy(update={"eta": "paper"}):
                found += self.comparisons(design, subject, grid, self.eta_ratio)
        return found
