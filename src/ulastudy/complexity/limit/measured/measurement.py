"""One measurement, which serves every ε and step size of a target and start."""

import math

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import DivergenceError
from ulastudy.common.progress import Progress, no_progress
from ulastudy.common.status import Status
from ulastudy.complexity.limit.measured.coupled import CoupledChains
from ulastudy.complexity.limit.measured.discretisation import measure_discretisation
from ulastudy.complexity.limit.measured.fluctuation import measure_fluctuation
from ulastudy.complexity.limit.measured.frame import Frame
from ulastudy.complexity.limit.measured.sizing import DEFAULT_WORK, SCOUTING, SCOUTS, Sizing
from ulastudy.complexity.limit.measured.start_up import measure_start_up
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.targets.base import Reference


def measure(
    dynamics: Dynamics,
    reference: Reference,
    stream: Stream,
    work: float = DEFAULT_WORK,
    progress: Progress = no_progress,
) -> dict[str, Array]:
    """The arrays from which `MeasuredIngredients` builds laws, for no more than about `work`.

    The step size of `dynamics` plays no part. A measurement that is refused, or whose chains
    diverge, holds only its `status`.
    """
    sizing = Sizing(dynamics, reference, reference.norm).within(work)
    try:
        if sizing.obstacle(work) is Status.OK:
            relaxation_time = measure_relaxation_time(sizing, stream.child("scouts"), progress)
            sizing = Sizing(dynamics, reference, relaxation_time).within(work)
        if sizing.obstacle(work) is not Status.OK:
            return {"status": np.array(sizing.obstacle(work).name)}
        return measure_sized(sizing, sizing.spare_gradients(work), stream, progress)
    except DivergenceError:
        return {"status": np.array(Status.DIVERGED.name)}


def measure_sized(
    sizing: Sizing, spare_gradients: float, stream: Stream, progress: Progress
) -> dict[str, Array]:
    """The three stages, at sizes that are already settled."""
    return {
        "status": np.array(Status.OK.name),
        "variances": Frame.of(sizing.reference.covariance).variances,
        "step_pair": np.array(sizing.step_pair),
        **measure_discretisation(sizing, stream.child("discretisation"), progress),
        **measure_start_up(sizing, spare_gradients, stream.child("start-up"), progress),
        **measure_fluctuation(sizing, stream.child("fluctuation"), progress),
    }


def measure_relaxation_time(sizing: Sizing, stream: Stream, progress: Progress) -> float:
    """From how fast pairs of chains on the same noise approach. It is never below ‖Cov π‖."""
    step_size = sizing.step_pair[0]
    chains = CoupledChains(sizing, [step_size], SCOUTS, stream, progress)
    chains.add_copy([np.roll(chains.positions[0][0], 1, axis=0)], sign=1)
    # The first half lets the quick directions die away.
    steps = sizing.steps(SCOUTING / 2, step_size)
    chains.advance(steps)
    before = chains.distance(0, 1)
    chains.advance(steps)
    after = chains.distance(0, 1)
    if after >= before:
        return math.inf
    return max(sizing.reference.norm, steps * step_size / math.log(before / after))
