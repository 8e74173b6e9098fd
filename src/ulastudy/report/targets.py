"""Each target's reference covariance, as a file of its own."""

from pathlib import Path

import xarray as xr

from ulastudy.datasets.netcdf import write_dataset
from ulastudy.datasets.variables import Meanings, described
from ulastudy.runner.reference_job import ReferenceJob
from ulastudy.runner.store import Store

_VARIABLES: Meanings = {
    "mode": ("mode x*", "x"),
    "covariance": ("reference covariance Cov π", "x²"),
    "covariance_error": ("95% bound on its error in operator norm", "x²"),
    "beta": ("greatest curvature β", "1/x²"),
    "curvature_met": ("greatest curvature that draws from π meet", "1/x²"),
}


def write_targets(jobs: dict[str, ReferenceJob], store: Store, folder: Path, record: str) -> None:
    for name, job in jobs.items():
        write_dataset(folder / name, target_dataset(job, store), record)


def target_dataset(job: ReferenceJob, store: Store) -> xr.Dataset:
    """The target and its reference covariance, in the user's own coordinates."""
    target, reference = job.subject.target, job.result(store)
    variables = {
        "mode": ("row", target.mode),
        "covariance": (("row", "col"), target.covariance_for_user(reference.covariance)),
        "covariance_error": target.error_for_user(reference.error),
        "alpha": target.alpha,
        "beta": target.beta,
        "curvature_met": reference.curvature,
    }
    notes = {
        "target": job.subject.name,
        "reference_method": reference.method,
        "curvature": "promised" if target.curvature_is_promised else "measured",
        "curvature_coordinates": "preconditioned" if job.subject.family.precondition else "own",
    }
    return described(xr.Dataset(variables, attrs=notes), _VARIABLES)
