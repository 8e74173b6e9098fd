"""ULA's draws, and the moments estimated from them, in the user's own coordinates."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from ulastudy.api.arguments import checked, subject_of
from ulastudy.api.references import require_small_matrix
from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.common.progress import Progress, progress_bar
from ulastudy.datasets.variables import Meanings, described
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.sampling.paths import Run, all_draws, pooled_sums
from ulastudy.sampling.subject import Subject
from ulastudy.targets import Family
from ulastudy.targets.references.sampled import reference_covariance

MOST_NUMBERS = 250_000_000  # that `sample` returns: 2 GB
_OVERSHOOTING = 4  # times the narrowest variance: twice the step at which a Gaussian diverges
_VARIABLES: Meanings = {
    "x": ("iterate of ULA", "x"),
    "chain": "number of the chain",
    "draw": "number of the iterate, from the end of the burn-in",
    "parameter": "coordinate of the target",
    "row": "coordinate of the target",
    "col": "coordinate of the target",
    "sample_mean": ("mean of all draws", "x"),
    "covariance": ("covariance of all draws, with their number as divisor", "x²"),
}


def sample(
    target: Family,
    *,
    step_size: float,
    burn_in: int,
    draws: int,
    n_chains: int = 1,
    seed: int = 1,
    d: int | None = None,
) -> xr.DataArray:
    """Run independent ULA chains on one core, and return their draws.

    Parameters
    ----------
    target
        Any family from `ulastudy.targets`. Its `start` says where the chains begin.
    step_size
        η in x ← x − η∇f(x) + √(2η)·noise.
    burn_in, draws
        The iterates that each chain drops, and those that it then keeps.
    n_chains
        The number of chains.
    seed
        All randomness follows from it.
    d
        The dimension, unless the target has its own.

    Returns
    -------
    xarray.DataArray
        With dimensions (chain, draw, parameter), as ArviZ expects.
    """
    run = checked(Run, step_size=step_size, burn_in=burn_in, draws=draws, n_chains=n_chains)
    subject = subject_of(target, d, seed)
    shape = run.n_chains, run.draws, subject.d
    if math.prod(shape) > MOST_NUMBERS:
        raise InputError(
            f"{math.prod(shape):.3g} numbers are too many to hold (the limit is "
            f"{MOST_NUMBERS:.3g}); `ulastudy.estimate` gives their mean and covariance instead"
        )
    with _running(subject, run) as arguments:
        values = all_draws(*arguments)
    axes = {"chain": range(shape[0]), "draw": range(shape[1]), "parameter": subject.target.names}
    found = described(xr.Dataset({"x": (tuple(axes), values)}, axes), _VARIABLES)
    return found["x"].assign_attrs(run.model_dump(), seed=subject.seed)


def estimate(
    target: Family,
    *,
    step_size: float,
    burn_in: int,
    draws: int,
    n_chains: int = 1,
    seed: int = 1,
    d: int | None = None,
) -> xr.Dataset:
    """The moments of the draws that `sample` gives for the same arguments, without storing them.

    Returns
    -------
    xarray.Dataset
        `sample_mean` and `covariance` of all chains' draws together, as in Paper A's (2).
    """
    run = checked(Run, step_size=step_size, burn_in=burn_in, draws=draws, n_chains=n_chains)
    subject = subject_of(target, d, seed)
    require_small_matrix(subject)
    with _running(subject, run) as arguments:
        (mean,), (covariance,) = pooled_sums(*arguments).moments()
    variables = {
        "sample_mean": ("parameter", subject.target.points_for_user(mean)),
        "covariance": (("row", "col"), subject.target.covariance_for_user(covariance)),
    }
    axes = dict.fromkeys(["parameter", "row", "col"], subject.target.names)
    found = described(xr.Dataset(variables, axes), _VARIABLES)
    return found.assign_attrs(run.model_dump(), seed=subject.seed)


@contextmanager
def _running(subject: Subject, run: Run) -> Iterator[tuple[Dynamics, Run, Stream, Progress]]:
    """The arguments of `all_draws`, on one thread. A divergence is blamed on the step size."""
    if run.step_size >= (limit := subject.target.divergent_step):
        raise InputError(f"step_size: chains diverge from {limit:g} on; use a smaller one")
    if run.step_size > _OVERSHOOTING * (narrowest := float(subject.target.spread.min())):
        warnings.warn(
            f"step_size: from about {2 * narrowest:.2g} on, each step overshoots the mode, and the "
            "draws can be far too wide; take it from `ulastudy.advise`, or set `precondition=True`",
            stacklevel=4,
        )
    with threadpool_limits(1), progress_bar("Sampling", run.gradients) as progress:
        try:
            yield _dynamics(subject, run), run, subject.stream("draws"), progress
        except DivergenceError as error:
            raise InputError(f"step_size: {error}; use a smaller one") from None


def _dynamics(subject: Subject, run: Run) -> Dynamics:
    """Only a start along the widest direction needs the reference covariance."""
    family, target = subject.family, subject.target
    if family.start == "mode":
        variance = float(target.spread.max())
        return Dynamics(family, target, run.step_size, variance, direction=np.zeros(target.d))
    require_small_matrix(subject, or_else=", or `start='mode'`, which needs none")
    found = reference_covariance(target, family.tolerance, subject.stream("reference").generator)
    return Dynamics.of(family, target, found, run.step_size)
