"""Burn-in times and gaps in one dimension, at a cost that hardly depends on it."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from ulastudy.common.progress import progress_bar
from ulastudy.common.status import Status
from ulastudy.complexity.large_d.answers import gaps, settling
from ulastudy.complexity.large_d.measurement import SMALLEST_EPSILON
from ulastudy.complexity.limit.law import LARGEST_EPSILON
from ulastudy.experiments.burn_in.cases import Case, MeasuredCase, cases, lever_chains
from ulastudy.runner.job import Job
from ulastudy.runner.store import Store
from ulastudy.sampling.cost import Forecast
from ulastudy.sampling.noise import Stream

# For forecasts.
_STEPS_PER_TIME = 225  # of three ensembles, at two step sizes
_LEAST_TIME = 8.0  # to settle, and to see the start-up bias fade beyond ε
_LEVER_COORDINATES = 17
_SECONDS_PER_COORDINATE = 5e-9
_BYTES_PER_COORDINATE = 200


@dataclass(frozen=True)
class DimensionRun(Job):
    """Every case and ε in one dimension."""

    d: int
    epsilons: tuple[float, ...]
    delta: float
    step_size: float  # of the burn-in times; the gaps choose their own
    kappa: float
    chains: int
    seed: int

    kind = "burn_in"

    @property
    def label(self) -> str:
        return f"d{self.d}_eta{self.step_size!r}"

    def identity(self) -> Any:
        return self.epsilons, self.delta, self.kappa, self.chains, self.seed

    def forecast(self) -> Forecast:
        time = 0.0
        for epsilon in self.epsilons:
            if epsilon >= SMALLEST_EPSILON:
                measurements = 3 if epsilon <= LARGEST_EPSILON else 1
                time += measurements * (_LEAST_TIME + math.log1p(math.sqrt(self.d) / epsilon))
        steps, levers = _STEPS_PER_TIME * time, lever_chains(self.chains)
        coordinates = 2 * self.chains + _LEVER_COORDINATES * levers
        return Forecast(
            _SECONDS_PER_COORDINATE * steps * coordinates,
            memory=_BYTES_PER_COORDINATE * coordinates,
            disk=2e5 * len(self.epsilons),
            work=steps * coordinates,
            gradients=steps * (self.chains + levers),
        )

    def run(self, store: Store) -> dict[str, Any]:
        """Named "cell/variable", where the cells are numbered. A vector holds draws."""
        stream = Stream(self.seed, "burn-in")
        found: dict[str, Any] = {}
        cells = list(product(cases(self.d, self.kappa, self.chains, stream), self.epsilons))
        with progress_bar(self.label, len(cells)) as progress:
            for index, (case, epsilon) in enumerate(cells):
                row = self._times(case, epsilon, stream.child(case.name, "times"))
                row |= self._gaps(case, epsilon, stream.child(case.name, "gaps"))
                found |= {f"{index}/{name}": value for name, value in row.items()}
                progress(1)
        return found

    def _times(self, case: Case, epsilon: float, stream: Stream) -> dict[str, Any]:
        status = case.time_status(epsilon)
        row = {
            "case": case.name,
            "epsilon": epsilon,
            "alpha": case.alpha,
            "ingredients": "measured" if isinstance(case, MeasuredCase) else "exact",
            "status": status.value,
        }
        if status is not Status.OK:
            return row
        return row | settling(case.laws(self.step_size, epsilon), epsilon, stream)._asdict()

    def _gaps(self, case: Case, epsilon: float, stream: Stream) -> dict[str, Any]:
        status = case.gap_status(epsilon)
        if status is not Status.OK:
            return {"gap_status": status.value}
        laws_at = partial(case.laws, epsilon=epsilon)
        usual, small_step = gaps(laws_at, epsilon, self.delta, self.d, stream)
        return {
            "gap_status": status.value,
            "route": "limit",
            "gap": usual.parallel / usual.single,
            "cost_ula": usual.single,
            "cost_ep": usual.parallel,
            "gap_eta": usual.step_size,
            "gap_discretisation_bias": usual.discretisation_bias,
            "gap_time": usual.burn_in_time,
            "gap_small_step": small_step.parallel / small_step.single,
        }
