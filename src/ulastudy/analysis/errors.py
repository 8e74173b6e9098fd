"""Shards into one dataset per cell, and cells into the cube of error quantiles."""

import math
from collections.abc import Iterable

import numpy as np
import xarray as xr

from ulastudy.analysis.quantiles import quantile_with_interval
from ulastudy.experiments.store import Store
from ulastudy.study.cells import Arm, Comparison
from ulastudy.study.jobs import Subject
from ulastudy.theory.bound import unmet

SIZE_NAME = {"ula": "n", "ep": "N"}
_LONG_NAMES = {
    "eta": "step size η",
    "m": "burn-in steps",
    "n": "iterates kept by the single chain",
    "N": "parallel chains",
}


def variable_name(arm: Arm) -> str:
    return f"error_pooled{arm.n_chains}" if arm.estimator == "pooled" else f"error_{arm.estimator}"


def _arm_errors(arm: Arm, store: Store) -> xr.DataArray:
    shards = [store.arrays(shard, "burn_ins", "sizes", "errors") for shard in arm.shards]
    size = SIZE_NAME.get(arm.estimator, f"n_pooled{arm.n_chains}")
    return xr.DataArray(
        np.concatenate([shard["errors"] for shard in shards], axis=-1),
        {"m": shards[0]["burn_ins"], size: shards[0]["sizes"]},
        ("m", size, "replicate"),
        attrs={"estimator": arm.estimator, "n_chains": arm.n_chains},
    )


def cell_dataset(comparison: Comparison, store: Store) -> xr.Dataset:
    """Every replicate's errors, with all that is needed to read a complexity from them."""
    cell, subject = comparison.cell, comparison.cell.subject
    plan, reference, target = store.plan(cell), store.reference(subject), subject.target
    arms = {variable_name(arm): _arm_errors(arm, store) for arm in comparison.arms}
    dataset = xr.Dataset(dict(zip(arms, xr.align(*arms.values(), join="outer"), strict=True)))
    if plan.settling:
        dataset = dataset.assign_coords(step=plan.settling.steps).assign(
            start_up_covariance=("step", plan.settling.covariance_bias),
            start_up_mean=("step", plan.settling.mean_bias),
        )
    objection = store.dynamics(cell).setting.objection or unmet(
        (subject.family.start == "mode", "needs a start at the mode"),
        (target.beta <= 10 * reference.curvature, "β is far above the curvature that π meets"),
    )
    return dataset.assign_attrs(
        cell=cell.label,
        resampling_seed=str(cell.stream("resampling").generator.integers(2**63)),
        target=subject.name,
        d=subject.d,
        alpha=target.alpha,
        beta=target.beta,
        eta=plan.step_size,
        step_rule=plan.step_rule,
        plan_status=plan.status.value,
        delta=cell.delta,
        ep_method="wishart" if cell.wishart else "simulation",
        covariance_norm=reference.norm,
        reference_error=reference.error,
        discretisation_bias=plan.bias,
        discretisation_bias_error=plan.bias_error,
        paper_objection=objection,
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
        for suffix, values in zip(("", "_low", "_high", "_mean"), found, strict=True):
            summary[f"error_{estimator}{suffix}"] = ("m", size), values
    coordinates = {name: cell[name] for name in ("m", "n", "N")}
    return summary.assign_coords(coordinates).assign_attrs(replicates=cell.sizes["replicate"])


def error_cube(summaries: Iterable[xr.Dataset]) -> xr.Dataset:
    """NaN where nothing was run, and infinite where a chain diverged.

    If two cells share a step size, the earlier one stands at the points that both ran.
    """
    cells = list(summaries)
    axes = {"target": list(dict.fromkeys(cell.target for cell in cells))}
    axes |= {name: sorted({cell.attrs[name] for cell in cells}) for name in ("d", "eta")}
    sizes = {name: np.unique(np.concatenate([cell[name] for cell in cells])) for name in "mnN"}
    cube = xr.Dataset(coords=axes | sizes, attrs={"delta": cells[0].delta})
    for name, layer in cells[0].items():
        shape = [cube.sizes[dimension] for dimension in (*axes, *layer.dims)]
        cube[name] = (*axes, *layer.dims), np.full(shape, np.nan, np.float32)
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
    for name, meaning in _LONG_NAMES.items():
        cube[name].attrs["long_name"] = meaning
    for estimator in SIZE_NAME:
        cube[f"error_{estimator}"].attrs["long_name"] = "1 − δ quantile of ‖estimate − Cov π‖"
    return cube


def target_dataset(subject: Subject, store: Store) -> xr.Dataset:
    """The target and its reference covariance, in the user's own coordinates."""
    target, reference = subject.target, store.reference(subject)
    basis = np.eye(target.d) if target.basis is None else target.basis
    variables = {
        "mode": ("row", target.mode),
        "covariance": (("row", "col"), basis @ reference.covariance @ basis.T),
        "covariance_error": reference.error,
        "alpha": target.alpha,
        "beta": target.beta,
        "curvature_met": reference.curvature,
    }
    return xr.Dataset(
        variables, attrs={"target": subject.name, "reference_method": reference.method}
    )
