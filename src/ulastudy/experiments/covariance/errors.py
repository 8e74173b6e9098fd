"""Shards into one dataset per cell, and cells into the cube of error quantiles."""

import math
from collections.abc import Iterable

import numpy as np
import xarray as xr

from ulastudy.complexity.cell import SIZE_NAME, Arm, paper_setting
from ulastudy.complexity.least_cost import Optimum
from ulastudy.complexity.quantiles import quantile_with_interval
from ulastudy.complexity.reading import Errors
from ulastudy.experiments.covariance.jobs import Comparison, Shard
from ulastudy.runner.store import Store
from ulastudy.theory.bound import unmet


def _merged(arm: Arm, shards: list[Shard], store: Store) -> Errors:
    parts = [store.arrays(shard, "burn_ins", "sizes", "errors") for shard in shards]
    values = np.concatenate([part["errors"] for part in parts], axis=-1)
    if np.isinf(values).any():  # whichever shard met the divergence
        values[...] = np.inf
    return Errors(arm, parts[0]["burn_ins"], parts[0]["sizes"], values)


class SimulatedCell:
    """All that the jobs of one comparison found."""

    def __init__(self, comparison: Comparison, store: Store) -> None:
        self.cell, self.subject = comparison.cell, comparison.cell.subject
        self.plan = comparison.pilot.plan(store)
        self.reference = comparison.pilot.reference.result(store)
        self.errors = {
            arm.name: _merged(arm, shards, store) for arm, shards in comparison.shards.items()
        }
        self.ep_method = "wishart" if self.cell.wishart else "simulation"
        setting = paper_setting(self.cell.dynamics(self.reference, self.plan.step_size))
        met = setting.beta <= 10 * self.reference.curvature
        self.paper_objection = setting.objection or unmet(
            (self.subject.family.start == "mode", "needs a start at the mode"),
            (met, "β is far above the curvature that π meets"),
        )

    def optimum(self, arm: str, epsilon: float) -> Optimum:
        return self.errors[arm].optimum(epsilon, self.plan, self.reference)

    def dataset(self) -> xr.Dataset:
        """Every replicate's errors, with all that is needed to read a complexity from them."""
        plan, target, arms = self.plan, self.subject.target, {}
        for name, errors in self.errors.items():
            axes = {"m": errors.burn_ins, SIZE_NAME[name]: errors.sizes}
            notes = {
                "long_name": "‖estimate − Cov π‖",
                "estimator": name,
                "n_chains": errors.arm.n_chains,
            }
            arms[f"error_{name}"] = xr.DataArray(
                errors.values, axes, [*axes, "replicate"], attrs=notes
            )
        dataset = xr.Dataset(dict(zip(arms, xr.align(*arms.values(), join="outer"), strict=True)))
        if plan.start_up:
            dataset = dataset.assign_coords(step=plan.start_up.steps).assign(
                start_up_covariance=("step", plan.start_up.covariance_bias),
                start_up_mean=("step", plan.start_up.mean_bias),
            )
        return dataset.assign_attrs(
            cell=self.cell.label,
            resampling_seed=str(self.cell.resampling_seed),
            target=self.subject.name,
            d=target.d,
            alpha=target.alpha,
            beta=target.beta,
            eta=plan.step_size,
            step_rule=plan.step_rule,
            plan_status=plan.status.value,
            delta=self.cell.delta,
            ep_method=self.ep_method,
            covariance_norm=self.reference.norm,
            reference_error=self.reference.error,
            discretisation_bias=plan.bias,
            discretisation_bias_error=plan.bias_error,
            paper_objection=self.paper_objection,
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
    return cube
