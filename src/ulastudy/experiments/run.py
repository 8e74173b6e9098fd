"""Running one job."""

from dataclasses import asdict

import numpy as np
from threadpoolctl import threadpool_limits

from ulastudy.errors import InputError
from ulastudy.experiments.pilot import make_plan
from ulastudy.experiments.radii import run_tail_shard
from ulastudy.experiments.ridge_run import run_ridge
from ulastudy.experiments.shards import run_shard
from ulastudy.experiments.store import Store
from ulastudy.storage import PathLike, write_arrays, write_text
from ulastudy.study.cells import Cell, Shard
from ulastudy.study.jobs import Job, Subject
from ulastudy.study.tail_cells import RidgeRun, TailShard
from ulastudy.targets import Reference
from ulastudy.targets.reference import reference_covariance


def run_job(job: Job, store: Store, output: PathLike) -> None:
    """On one thread, because the order of a threaded sum would change the last bits."""
    # Once it has freed a large block, glibc reuses memory for each step's temporaries instead of
    # mapping them afresh.
    np.empty(2**24, np.uint8)
    with threadpool_limits(1):
        match job:
            case Subject():
                write_arrays(output, asdict(_reference(job)))
            case Cell():
                write_text(output, make_plan(job, store.reference(job.subject)).to_json())
            case Shard():
                cell = job.arm.cell
                with cell.subject.target.running_chains(store.plan(cell).step_size):
                    write_arrays(output, run_shard(job, store))
            case TailShard():
                with job.cell.subject.target.running_chains(job.cell.step_size):
                    write_arrays(output, run_tail_shard(job))
            case RidgeRun():
                write_arrays(output, run_ridge(job))
            case _:
                raise TypeError(f"no way to run a {type(job).__name__}")


def _reference(subject: Subject) -> Reference:
    generator = subject.stream("reference").generator
    try:
        return reference_covariance(subject.target, subject.family.tolerance, generator)
    except InputError as error:
        raise InputError(f"targets.{subject.name}: {error}") from None
