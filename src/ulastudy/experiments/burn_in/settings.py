"""The `burn_in` section."""

from typing import Annotated

from pydantic import Field

from ulastudy.common.axes import Axis, WholeAxis
from ulastudy.common.settings import Count, Positive, Several
from ulastudy.experiments.burn_in.jobs import RidgeRun
from ulastudy.experiments.settings import Design, Experiment
from ulastudy.runner.job import Job


class BurnIn(Experiment):
    """The time that parallel chains need to bring their start-up bias under ε for good."""

    d: WholeAxis[Several] = tuple(16**k for k in range(1, 6))
    """Dimensions; the cost does not depend on them."""
    epsilon: Axis[Positive] = (0.1,)
    """Biases to reach."""
    eta: Annotated[float, Field(ge=1e-4, le=0.1)] = 0.002
    """Step size."""
    kappa: Annotated[Positive, Field(le=10)] = 4.0
    """The ridge's kappa."""
    chains: Annotated[Count, Field(ge=1024)] = 16_384
    """Chains per dimension."""

    datasets = figures = ("burn_in",)
    forms_matrices = False

    def cells(self, design: Design) -> list[RidgeRun]:
        return [RidgeRun(d, self.kappa, self.eta, self.chains, design.seed) for d in self.d]

    def jobs(self, cells: list[RidgeRun]) -> list[Job]:
        return [*cells]
