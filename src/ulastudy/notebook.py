"""The covariance experiment as one function call, without Snakemake."""

import tempfile
from pathlib import Path
from typing import Any

import xarray as xr
from pydantic import ValidationError

from ulastudy.analysis.complexity import Reading, complexity_datasets, read_cell
from ulastudy.analysis.errors import cell_dataset, cell_quantiles, error_cube
from ulastudy.errors import InputError
from ulastudy.experiments.run import run_job
from ulastudy.experiments.store import Store
from ulastudy.study.design import Design
from ulastudy.study.limits import past_limits
from ulastudy.study.model import Covariance, CovarianceGrid, Study
from ulastudy.study.problems import describe, suggestion
from ulastudy.study.review import review
from ulastudy.targets import Family


def measure(target: Family, *, name: str = "target", seed: int = 1, **settings: Any) -> xr.Dataset:
    """Run both estimators on one target, on one core.

    Parameters
    ----------
    target
        Any family from `ulastudy.targets`, such as ``Logcosh(alpha=1, beta=4)``.
    name, seed
        With a study's target name and seed, the numbers are that study's.
    **settings
        The keys of a study file's `covariance` section and of its `grid`, side by side:
        ``d=[2, 8], epsilon=0.2, replicates=200``.

    Returns
    -------
    xarray.Dataset
        The variables of complexity.nc and errors.nc, without the dimension `target`.
    """
    study = _checked_study(target, name, seed, settings)
    design, summaries, readings = Design(study), [], list[Reading]()
    assert study.covariance is not None
    with tempfile.TemporaryDirectory() as folder:
        paths = {key: Path(folder, job.path) for key, job in design.jobs.items()}
        store = Store(paths.values())
        for key, job in design.jobs.items():
            run_job(job, store, paths[key])
        for comparison in design.covariance:
            cell = cell_dataset(comparison, store)
            summaries.append(cell_quantiles(cell))
            readings += read_cell(cell, comparison.epsilons, study.covariance.relative)
    errors = error_cube(summaries).drop_vars(["replicates", "ep_method"])
    merged = errors.merge(complexity_datasets(readings)[0], join="outer") if readings else errors
    return merged.sel(target=name, drop=True)


def _checked_study(target: Family, name: str, seed: int, settings: dict[str, Any]) -> Study:
    if not isinstance(target, Family):
        raise InputError(f"{target!r} is no target; pass one such as `targets.Gaussian(alpha=1)`")
    known = [
        *CovarianceGrid.model_fields,
        *sorted(Covariance.model_fields.keys() - {"grid", "targets"}),
    ]
    for key in (key for key in settings if key not in known):
        raise InputError(f"{key}: unknown setting; {suggestion(key, known)}")
    grid = {key: settings.pop(key) for key in CovarianceGrid.model_fields if key in settings}
    document = {"name": name, "seed": seed, "covariance": settings | {"grid": grid}}
    try:
        study = Study.model_validate(document).model_copy(update={"targets": {name: target}})
        problems = list(review(study)) or past_limits(study)
    except ValidationError as error:
        problems = [describe(details, document) for details in error.errors()]
    if problems:
        raise InputError("\n".join(map(str, problems)))
    return study
