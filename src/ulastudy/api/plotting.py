"""The study's figures, for a notebook."""

import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from ulastudy.api.arguments import checked
from ulastudy.common.errors import InputError, suggestion
from ulastudy.datasets.netcdf import read_datasets
from ulastudy.experiments.covariance.error_points import PLACE
from ulastudy.experiments.covariance.settings import Covariance
from ulastudy.experiments.settings import Experiment
from ulastudy.plotting.style import Figures
from ulastudy.study.catalogue import EXPERIMENTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(result: xr.Dataset | Path | str, figure: str | None = None, **style: Any) -> "Figure":
    """Draw one of the study's figures.

    Parameters
    ----------
    result
        What `measure` returned, or the folder of a study's results.
    figure
        Its name, as in a study's `figures/` folder. The default is `gap`, or `error_budget` for a
        result without ε. `measure` also supports `complexity`, `protocol` and `error_planes`.
    **style
        The keys of a study file's `figures` section, such as ``width=5`` or ``d=8``.

    Returns
    -------
    matplotlib.figure.Figure
        It belongs to pyplot, so a notebook or `plt.show()` displays it.
    """
    from matplotlib import pyplot as plt

    from ulastudy.plotting.canvas import Canvas
    from ulastudy.plotting.theme import theme

    settings = checked(Figures, **style)
    if isinstance(result, str | Path):
        figure = figure or "gap"
        experiment = _experiment_of(figure, EXPERIMENTS)
        datasets = read_datasets(Path(result, f"{name}.nc") for name in experiment.datasets)
        targets = json.loads(datasets[experiment.datasets[0]].attrs["study"])["targets"]
    else:
        datasets, targets = _datasets_of(result)
        figure = figure or ("gap" if "gap" in result else "error_budget")
        experiment = _experiment_of(figure, [Covariance])
    draw = getattr(import_module(experiment.module("figures")), figure)
    # In interactive mode pyplot would show the figure before it is finished.
    with plt.style.context(["default", theme(settings.font_size)]), plt.ioff():
        drawn: Figure = draw(Canvas(datasets, settings, targets, plt.figure)).figure
        drawn.draw_without_rendering()  # ticks take their style when they are first drawn
    return drawn


def _experiment_of(figure: str, experiments: list[type[Experiment]]) -> type[Experiment]:
    owners = {name: each for each in experiments for name in each.figures}
    if figure not in owners:
        raise InputError(f"figure: there is no {figure!r} here; {suggestion(figure, list(owners))}")
    return owners[figure]


def _datasets_of(result: Any) -> tuple[dict[str, xr.Dataset], dict[str, Any]]:
    """The datasets that `measure` merged, without the fits, and the target's name and start."""
    if not isinstance(result, xr.Dataset) or not {"target", "start"} <= result.attrs.keys():
        raise InputError("result: pass what `measure` returned, or the folder of a study's results")
    name = result.attrs["target"]
    # Selecting one value of d or ε has made that dimension a scalar.
    lost = [axis for axis in ("epsilon", "eta", "d") if axis in result.coords]
    whole = result.expand_dims([axis for axis in lost if axis not in result.dims])
    whole = whole.expand_dims(target=[name])
    curves = [str(key) for key in whole if "m" in whole[key].dims]
    errors = whole[curves].isel(epsilon=0, drop=True, missing_dims="ignore")
    errors = errors.assign(replicates=(PLACE, np.full([errors.sizes[x] for x in PLACE], np.nan)))
    complexity = whole.drop_vars(curves).drop_dims("eta")
    fits = xr.Dataset(coords={"target": [], "response": []})
    datasets = {"errors": errors.transpose(*PLACE, ...), "complexity": complexity, "fits": fits}
    return datasets, {name: {"start": result.attrs["start"]}}
