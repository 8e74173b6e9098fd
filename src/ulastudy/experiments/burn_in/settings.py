"""The `burn_in` section."""

from typing import Annotated

from pydantic import Field

from ulastudy.common.axes import Axis, WholeAxis
from ulastudy.common.settings import Count, Positive, Several
from ulastudy.experiments.burn_in.cases import FEWEST_CHAINS
from ulastudy.experiments.burn_in.jobs import DimensionRun
from ulastudy.experiments.settings import Design, Experiment
from ulastudy.runner.job import Job


class BurnIn(Experiment):
    """How the burn-in time of parallel chains, and with it the gap, grows with the dimension."""

    d: WholeAxis[Several] = tuple(16**k for k in range(1, 6))
    """Dimensions; the cost hardly depends on them."""
    epsilon: Axis[Positive] = (0.04, 0.1)
    """Start-up biases and errors to reach. A gap needs epsilon ≤ 0.05·‖Cov‖."""
    delta: Annotated[float, Field(ge=0.01, le=0.5)] = 0.1
    """Allowed failure probability, for the gaps."""
    eta: Annotated[float, Field(ge=1e-4, le=0.1)] = 0.002
    """Step size of the burn-in times. Each gap chooses its own."""
    kappa: Annotated[Positive, Field(le=10)] = 4.0
    """The ridge's and the lever's kappa."""
    chains: Annotated[Count, Field(ge=FEWEST_CHAINS)] = 16_384
    """Chains per dimension on the ridge. The lever takes a quarter, and at least 1024."""

    datasets = figures = ("burn_in",)
    cell_axes = ("d", "epsilon")
    forms_matrices = False

    def cells(self, design: Design) -> list[DimensionRun]:
        shared = self.epsilon, self.delta, self.eta, self.kappa, self.chains, design.seed
        return [DimensionRun(d, *shared) for d in self.d]

    def jobs(self, cells: list[DimensionRun]) -> list[Job]:
        return [*cells]
