"""Running a recipe many times, to see the error that it really reaches."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import operator_norm
from ulastudy.common.progress import progress_bar
from ulastudy.complexity.advice.question import Question
from ulastudy.complexity.quantiles import quantile_with_interval
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.paths import Run


class Trial(NamedTuple):
    error: float  # its 1 − δ quantile
    doubt: float  # the standard error of the logarithm of that


def trial(question: Question, run: Run, replicates: int, stream: Stream) -> Trial:
    grid, delta = Grid("ula", [run.burn_in], [run.draws], run.n_chains), question.goal.delta
    dynamics, blocks = question.dynamics(run.step_size), grid.blocks(question.subject.d, replicates)
    with progress_bar("Trying the recipe", replicates * run.gradients) as progress:
        errors = np.concatenate(
            [
                operator_norm(estimate.covariance - question.reference.covariance)
                for _, estimate in estimates(dynamics, stream, grid, blocks, progress)
            ]
        )
    quantile = float(quantile_with_interval(errors, 1 - delta)[0])
    # A quantile's standard error, for errors that are about normal.
    density = NormalDist().pdf(NormalDist().inv_cdf(delta)) / errors.std()
    sampling = math.sqrt(delta * (1 - delta) / replicates) / density
    return Trial(quantile, sampling / quantile)
