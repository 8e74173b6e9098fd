"""The `ingredients` section."""

from collections.abc import Iterator

from ulastudy.common.axes import Axis, WholeAxis
from ulastudy.common.errors import Problem
from ulastudy.common.settings import Count, NonNegative, Probability
from ulastudy.experiments.settings import (
    Design,
    Limits,
    TargetExperiment,
    from_the_mode,
    strongly_convex,
)
from ulastudy.sampling.subject import Subject
from ulastudy.theory.bound import unmet

_MOST_STEPS = 10**5  # a product target's law is advanced one step at a time
_STIFFEST = 1e4  # β/α, whose root sets the number of points on its grid


class Ingredients(TargetExperiment):
    """Paper A's lemmas and propositions against exact laws."""

    d: WholeAxis[Count] = (1, 16)
    """Dimensions."""
    eta_beta: Axis[Probability] = (0.02, 0.1, 0.5)
    """Step sizes, as the product ηβ."""
    offset: Axis[NonNegative] = (0.0, 3.0)
    """Starts: every coordinate of x₀ − x*, in units of 1/√α."""
    steps: WholeAxis[Count] = tuple(2**k for k in range(11))
    """Iterate numbers i, and chain lengths n."""

    datasets = figures = ("ingredients",)
    cell_axes = "d", "eta_beta", "offset"

    def objection(self, design: Design, name: str) -> str:
        family = design.targets[name]
        target = family.example
        gaussian = target.precisions is not None
        known = (gaussian or target.factor is not None) and family.exact_gradient
        mend = "use a Gaussian or product target with exact gradients"
        return unmet(
            strongly_convex(family),
            (known, f"its laws are not known; {mend}"),
            (gaussian or target.beta <= _STIFFEST * target.alpha, "a grid needs β/α ≤ 10⁴"),
            from_the_mode(family),
        )

    def excesses(self, design: Design, limits: Limits) -> Iterator[Problem]:
        yield from super().excesses(design, limits)
        if self.steps[-1] > _MOST_STEPS:
            yield Problem(self.place("steps"), f"{self.steps[-1]} is past {_MOST_STEPS}; reduce it")

    def cells(self, design: Design) -> list[Subject]:
        return self.subjects(design)

    def analysis_identity(self, cells: list[Subject]) -> object:
        return [subject.identity(with_chains=False) for subject in cells]
