"""One dataset per simulated cell, and the cube of error quantiles."""

import math
from itertools import product

import numpy as np
import xarray as xr

from ulastudy.complexity.cell import SIZE_NAME
from ulastudy.complexity.quantiles import quantile_with_interval
from ulastudy.experiments.covariance.results import CellResults

_SUFFIXES = "", "_low", "_high", "_mean"


def cell_dataset(found: CellResults) -> xr.Dataset:
    """Every replicate's errors, with all that is needed to read a complexity from them."""
    plan, target, arms = found.plan, found.subject.target, {}
    for name, errors in found.errors.items():
        axes = {"m": errors.burn_ins, SIZE_NAME[name]: errors.sizes}
        notes = {
            "long_name": "‖estimate − Cov π‖",
            "estimator": name,
            "n_chains": errors.arm.n_chains,
        }
        arms[f"error_{name}"] = xr.DataArray(errors.values, axes, [*axes, "replicate"], attrs=notes)
    dataset = xr.Dataset(dict(zip(arms, xr.align(*arms.values(), join="outer"), strict=True)))
    if plan.start_up:
        dataset = dataset.assign_coords(step=plan.start_up.steps).assign(
            start_up_covariance=("step", plan.start_up.covariance_bias),
            start_up_mean=("step", plan.start_up.mean_bias),
        )
    return dataset.assign_attrs(
        cell=found.cell.label,
        resampling_seed=str(found.cell.resampling_seed),
        target=found.subject.name,
        d=target.d,
        alpha=target.alpha,
        beta=target.beta,
        eta=plan.step_size,
        step_rule=plan.step_rule,
        plan_status=plan.status.value,
        delta=found.cell.delta,
        ep_method=found.ep_method,
        covariance_norm=found.reference.norm,
        reference_error=found.reference.error,
        discretisation_bias=plan.bias,
        discretisation_bias_error=plan.bias_error,
        paper_objection=found.paper_objection(plan.step_size),
    )


def cell_quantiles(cell: xr.Dataset) -> xr.Dataset:
    """The 1 − δ quantile of each estimator's error, with its interval and the mean."""
    summary = xr.Dataset(attrs=cell.attrs)
    for estimator, size in SIZE_NAME.items():
        errors = cell[f"error_{estimator}"]
        found = (
            *quantile_with_interval(errors.values, 1 - cell.delta),
            errors.values.mean(-1, float),
        )
        for suffix, values in zip(_SUFFIXES, found, strict=True):
            summary[f"error_{estimator}{suffix}"] = ("m", size), values
    coordinates = {name: cell[name] for name in ("m", "n", "N")}
    return summary.assign_coords(coordinates).assign_attrs(replicates=cell.sizes["replicate"])


def error_cube(cells: list[xr.Dataset]) -> xr.Dataset:
    """NaN where nothing was run, and infinite where a chain diverged.

    If two cells share a step size, the earlier one stands at the points that both ran.
    """
    axes = {"target": list(dict.fromkeys(cell.target for cell in cells))}
    axes |= {name: sorted({cell.attrs[name] for cell in cells}) for name in ("d", "eta")}
    sizes = {name: sorted({k for cell in cells for k in cell[name].values}) for name in "mnN"}
    # The types are stated, since a study that simulates nothing has empty axes.
    types = {"target": str, "eta": float}
    cube = xr.Dataset(
        coords={name: np.array(axis, types.get(name, int)) for name, axis in (axes | sizes).items()}
    )
    for (estimator, size), suffix in product(SIZE_NAME.items(), _SUFFIXES):
        dimensions = *axes, "m", size
        shape = [cube.sizes[dimension] for dimension in dimensions]
        cube[f"error_{estimator}{suffix}"] = dimensions, np.full(shape, np.nan, np.float32)
    shape = [len(axis) for axis in axes.values()]
    cube["replicates"] = tuple(axes), np.full(shape, math.nan)
    cube["ep_method"] = tuple(axes), np.full(shape, "", "U10")
    for cell in reversed(cells):
        at = tuple(axis.index(cell.attrs[name]) for name, axis in axes.items())
        cube["replicates"][at], cube["ep_method"][at] = cell.replicates, cell.ep_method
        for name, layer in cell.items():
            plane = cube[name].values[at]
            points = np.ix_(
                *(np.searchsorted(sizes[str(axis)], layer[axis]) for axis in layer.dims)
            )
            plane[points] = np.where(layer.isnull(), plane[points], layer)
    return cube
