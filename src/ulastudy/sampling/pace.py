"""How long a target's gradient really takes on this machine."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

from ulastudy.sampling.chains import TILE
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.subject import Subject

LONG_ENOUGH = 0.002  # seconds, beside which a call's own overhead is negligible
_FEWEST_POINTS = 16  # from which a batch grows, so that a very slow gradient is soon timed
_NOISE_SECONDS = 0.35e-9  # per coordinate, with the step's own arithmetic


def quickest(work: Callable[[], object]) -> float:
    """Of a few calls, since the first may compile the gradient and any may be interrupted."""
    return min(timeit.repeat(work, number=1, repeat=3))


def timed_step_seconds(subject: Subject) -> float:
    """Per coordinate, in a wide batch, as `cost.step_seconds` guesses it."""
    family, target, generator = subject.family, subject.target, np.random.default_rng(0)
    narrowest, widest = float(target.spread.min()), float(target.spread.max())
    dtype = Dynamics(family, target, narrowest / 10, widest, np.zeros(target.d)).dtype
    gradient = family.gradient_estimate(target, narrowest / 10, generator)
    count = _FEWEST_POINTS
    while True:
        points = generator.normal(0, narrowest**0.5, (count, target.d)).astype(dtype)
        seconds = quickest(partial(gradient, points))
        if seconds > 10 * LONG_ENOUGH or 2 * points.size > TILE:
            return seconds / points.size + _NOISE_SECONDS * (2 if family.sigma else 1)
        count *= 2
