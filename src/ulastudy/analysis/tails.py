"""Paper B's radii and Lyapunov bounds against the measured distance from the mode."""

import math
from itertools import product

import numpy as np
import xarray as xr

from ulastudy.analysis.radius_sample import RadiusSample
from ulastudy.analysis.tidy import Measured, Row, dataset_from
from ulastudy.experiments.radii import tail_dynamics
from ulastudy.experiments.store import Store
from ulastudy.status import Status
from ulastudy.study.design import Design
from ulastudy.study.tail_cells import TailCell
from ulastudy.theory.bound import Bound
from ulastudy.theory.paper_b import SubExponential, SubGaussian

_CELL = ["target", "d", "eta", "sigma"]
_WEIGHTS = 0.25, 0.5, 1.0, 2.0  # λ, in the unit `lambda_unit`


def tails(design: Design, store: Store) -> xr.Dataset:
    """Variables that end in `_stationary` describe π_η, and have no dimension t."""
    section = design.study.tails
    assert section is not None
    cells = [_MeasuredCell(cell, store) for cell in design.tails]
    # The survival function, inverted: four levels a decade, down to 20 chains beyond the radius.
    quarter_decades = range(1, int(4 * math.log10(section.chains / 20)) + 1)
    levels = [0.9, 0.7, *(10 ** (-k / 4) for k in quarter_decades)]
    quantities = [
        ("radius", "delta", section.grid.delta, _MeasuredCell.radius),
        ("survival_radius", "level", levels, _MeasuredCell.radius),
        ("lyapunov", "weight", _WEIGHTS, _MeasuredCell.lyapunov),
    ]
    parts = [dataset_from((cell.facts() for cell in cells), _CELL)]
    for name, axis, values, measure in quantities:
        rows = (
            cell.place | {"t": step, axis: value} | measure(cell, name, step, value)
            for cell, step, value in product(cells, [*section.grid.t, math.inf], values)
        )
        found = dataset_from(rows, [*_CELL, "t", axis])
        stationary = {key: str(key).replace(name, f"{name}_stationary") for key in found}
        parts.append(found.isel(t=slice(-1)).assign_coords(t=list(section.grid.t)))
        parts.append(found.isel(t=-1, drop=True).rename(stationary))
    unit = "1/beta" if section.relative else "1"
    return xr.merge(parts, join="exact").assign_attrs(chains=section.chains, eta_unit=unit)


class _MeasuredCell:
    def __init__(self, cell: TailCell, store: Store) -> None:
        subject, target = cell.subject, cell.subject.target
        self._cell, self._d = cell, subject.d
        self.place = dict(
            zip(_CELL, (subject.name, subject.d, cell.eta, subject.family.sigma), strict=True)
        )
        shared = target.beta, subject.d, cell.step_size, tail_dynamics(cell).variance_proxy
        self._theory = (
            SubGaussian(target.alpha, *shared)
            if target.alpha
            else SubExponential(target.beta, target.beta / 2, *shared)
        )
        shards = [store.arrays(shard) for shard in cell.shards]
        statuses = [Status(str(shard["status"])) for shard in shards]
        self._status = Status.DIVERGED if Status.DIVERGED in statuses else statuses[0]
        self._samples: dict[float, RadiusSample] = {}
        self._settled = math.nan
        if self._status is Status.DIVERGED:
            return
        bins, at = np.unique(
            np.concatenate([shard["bins"] for shard in shards]), return_inverse=True
        )
        every_count = np.concatenate([shard["counts"] for shard in shards], axis=1)
        for step, counts in zip(shards[0]["steps"], every_count, strict=True):
            merged = np.bincount(at, counts)
            self._samples[step] = RadiusSample(bins[merged > 0], merged[merged > 0])
        if self._status is Status.OK:
            self._settled = int(shards[0]["settled"])
            self._samples[math.inf] = self._samples[self._settled]

    @property
    def _unit(self) -> float:
        """The proof's own λ, or for a sub-Gaussian one over the root of its variance proxy."""
        theory = self._theory
        return (
            theory.weight if isinstance(theory, SubExponential) else theory.variance_proxy() ** -0.5
        )

    def facts(self) -> Row:
        return self.place | {
            "status": self._status,
            "tail": "sub-Gaussian" if isinstance(self._theory, SubGaussian) else "sub-exponential",
            "step_size": self._cell.step_size,
            "variance_proxy": self._theory.proxy,
            "steps_to_stationarity": self._settled,
            "lambda_unit": self._unit,
        }

    def radius(self, name: str, step: float, delta: float) -> Row:
        missing = Measured(*[math.inf] * 3) if self._status is Status.DIVERGED else Measured()
        measured = self._samples[step].radius(delta) if step in self._samples else missing
        return {name: measured, f"{name}_bound": self._theory.radius(delta, step)}

    def _log_lyapunov(self, step: float, weight: float) -> Measured:
        if step == 0:
            return Measured(0, 0, 0)
        known = step in self._samples and not math.isnan(weight)
        return self._samples[step].log_lyapunov(self._d, weight) if known else Measured()

    def lyapunov(self, name: str, step: float, multiple: float) -> Row:
        theory, weight = self._theory, multiple * self._unit
        if isinstance(theory, SubGaussian):
            bound = theory.log_lyapunov(weight, step)
            # From the upper end of the earlier value, since that is measured too.
            recursion = theory.log_lyapunov_after(weight, self._log_lyapunov(step - 1, weight).high)
        else:
            own = multiple == 1
            bound = theory.log_lyapunov(step) if own else Bound(math.nan, "needs the proof's λ")
            recursion = Bound(math.nan, "needs a strongly convex potential")
        measured = self._log_lyapunov(step, weight)
        return {name: measured, f"{name}_bound": bound, f"{name}_recursion_bound": recursion}
