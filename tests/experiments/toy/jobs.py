"""The one job of each cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ulastudy.runner.job import Job
from ulastudy.runner.store import Store
from ulastudy.sampling.chains import Chains
from ulastudy.sampling.cost import Forecast, step_seconds
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.subject import Subject

_BYTES_PER_COORDINATE = 48  # six float64: the position, the noise and a step's temporaries


@dataclass(frozen=True)
class Walk(Job):
    """Independent chains from the mode of one subject."""

    subject: Subject
    step_size: float
    steps: tuple[int, ...]
    chains: int

    kind = "walk"

    @property
    def label(self) -> str:
        return self.subject.label

    def identity(self) -> Any:
        return self.subject.identity(with_chains=True), self.step_size, self.steps, self.chains

    def run(self, store: Store) -> dict[str, Any]:
        """Every chain's |X_t − x*|², by t and chain. Summaries are left to the analysis."""
        family, target = self.subject.family, self.subject.target
        no_direction = np.zeros(target.d)  # only a start away from the mode needs one
        dynamics = Dynamics(family, target, self.step_size, target.variance_bound, no_direction)
        stream = self.subject.stream("toy", self.step_size)
        chains = Chains(dynamics, dynamics.start((self.chains,), stream), stream)
        strides = np.diff(self.steps, prepend=0).tolist()
        return {"squares": [np.sum(chains.advance(stride) ** 2, axis=1) for stride in strides]}

    def forecast(self) -> Forecast:
        gradients = self.chains * self.steps[-1]
        work = gradients * self.subject.d
        return Forecast(
            seconds=work * step_seconds(self.subject),
            memory=_BYTES_PER_COORDINATE * self.chains * self.subject.d,
            work=work,
            gradients=gradients,
        )
