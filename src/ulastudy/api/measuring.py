"""The covariance experiment as one function call, without Snakemake."""

import tempfile
from pathlib import Path
from typing import Any

import xarray as xr
from pydantic import ValidationError

from ulastudy.api.arguments import require_family
from ulastudy.common.errors import InputError, suggestion
from ulastudy.experiments.analysis import datasets_of
from ulastudy.experiments.covariance.settings import Covariance, CovarianceGrid
from ulastudy.runner.store import Store
from ulastudy.study.model import Study
from ulastudy.study.problems import describe
from ulastudy.study.review import past_limits, review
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
        The variables of complexity.nc and errors.nc, without the dimension `target`. A cell's
        errors lie at its own step size: ``cell = result.sel(d=8, epsilon=0.2)``, and then
        ``cell.error_ep.sel(eta=cell.eta_used)``.
    """
    design = _checked_study(target, name, seed, settings).design()
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store.run(*design.jobs.values())
        named = datasets_of(design.sections["covariance"], design.cells("covariance"), store)
        found = {name: dataset for name, dataset in named if name in Covariance.datasets}
    merged = found["errors"].drop_vars(["replicates", "ep_method", "status"])
    if found["complexity"].data_vars:
        merged = merged.merge(found["complexity"], join="outer")
    start = target.start if isinstance(target.start, str) else "offset"
    notes = found["complexity"].attrs | {"target": name, "start": start}  # which `plot` needs
    return merged.sel(target=name, drop=True).drop_attrs(deep=False).assign_attrs(notes)


def _checked_study(target: Family, name: str, seed: int, settings: dict[str, Any]) -> Study:
    require_family(target)
    known = [
        *CovarianceGrid.model_fields,
        *sorted(Covariance.model_fields.keys() - {"grid", "targets"}),
    ]
    if unknown := [key for key in settings if key not in known]:
        raise InputError(f"{unknown[0]}: unknown setting; {suggestion(unknown[0], known)}")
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
