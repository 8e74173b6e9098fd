"""A target's reference covariance as one function call."""

import tempfile
from pathlib import Path

import xarray as xr

from ulastudy.api.arguments import subject_of
from ulastudy.common.errors import InputError
from ulastudy.experiments.settings import Limits
from ulastudy.report.targets import target_dataset
from ulastudy.runner.reference_job import ReferenceJob
from ulastudy.runner.store import Store
from ulastudy.sampling.subject import Subject
from ulastudy.targets import Family


def require_small_matrix(subject: Subject, or_else: str = "") -> None:
    if subject.d > (largest := Limits().d):
        mend = f"use at most {largest}{or_else}"
        raise InputError(f"d: {subject.d} is too large for a d × d matrix; {mend}")


def reference(target: Family, *, d: int | None = None, seed: int = 1) -> xr.Dataset:
    """The covariance of the target itself, free of ULA's bias.

    Parameters
    ----------
    target
        Any family from `ulastudy.targets`. Its `tolerance` sets the error of a sampled reference.
    d
        The dimension, unless the target has its own.
    seed
        All randomness follows from it.

    Returns
    -------
    xarray.Dataset
        `covariance`, and `covariance_error`, a 95% bound on its error in operator norm, with the
        other variables of a study's `targets/` files.
    """
    job = ReferenceJob(subject_of(target, d, seed))
    require_small_matrix(job.subject)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store.run(job)
        found = target_dataset(job, store)
    names = job.subject.target.names
    return found.assign_coords(row=names, col=names)
