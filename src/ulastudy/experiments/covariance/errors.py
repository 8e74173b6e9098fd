"""One dataset per simulated cell."""

import xarray as xr

from ulastudy.complexity.cell import SIZE_NAME
from ulastudy.experiments.covariance.results import CellResults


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
