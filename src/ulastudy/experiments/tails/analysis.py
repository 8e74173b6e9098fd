"""Paper B's radii and Lyapunov bounds against the measured distance from the mode."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import xarray as xr

from ulastudy.common.status import Status
from ulastudy.datasets.claims import Claims, Statement
from ulastudy.datasets.tidy import Measured, Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.tails import findings, tightness
from ulastudy.experiments.tails.jobs import TailCell
from ulastudy.experiments.tails.radius_sample import RadiusSample
from ulastudy.experiments.tails.settings import LEAST_EXCEEDANCES, Tails
from ulastudy.runner.store import Store
from ulastudy.theory.bound import Bound
from ulastudy.theory.paper_b import SubExponential, SubGaussian

_CELL = ["target", "d", "eta", "sigma"]
_WEIGHTS = 0.25, 0.5, 1.0, 2.0  # λ, in the unit `lambda_unit`

_GAUSSIAN, _EXPONENTIAL = "tail == 'sub-Gaussian'", "tail == 'sub-exponential'"
_EXACT, _NOISY = " and variance_proxy == 0", " and variance_proxy > 0"
_RECURSION = "lyapunov_recursion_bound"
_STATEMENTS = [
    Statement("Theorem 4.1", "radius of π_η", "radius_stationary", _GAUSSIAN + _EXACT),
    Statement("Equation (4.1)", "log EΦ after one more step", "lyapunov", _GAUSSIAN, _RECURSION),
    Statement("Equation (4.2)", "log EΦ under π_η", "lyapunov_stationary", _GAUSSIAN),
    Statement("Theorem 5.1", "radius of π_η", "radius_stationary", _EXPONENTIAL + _EXACT),
    Statement("Equation (5.3)", "log EΦ under π_η", "lyapunov_stationary", _EXPONENTIAL),
    Statement("Theorem 6.1", "radius of X_t", "radius", _GAUSSIAN + _EXACT),
    Statement("Theorem 6.2", "radius of X_t", "radius", _EXPONENTIAL + _EXACT),
    Statement("Equation (6.1)", "log EΦ(X_t)", "lyapunov", _EXPONENTIAL),
    Statement("Theorem 6.3", "radius of X_t, inexact gradients", "radius", _GAUSSIAN + _NOISY),
    Statement("Theorem 6.4", "radius of X_t, inexact gradients", "radius", _EXPONENTIAL + _NOISY),
]
_VARIABLES: Meanings = {
    **tightness.VARIABLES,
    "eta": "step size as typed, in the unit that the attribute eta_unit gives",
    "step_size": ("step size η", "x²"),
    "sigma": ("standard deviation of the gradient noise per coordinate", "1/x"),
    "variance_proxy": ("variance proxy σ² of all the gradient noise", "1/x²"),
    "t": ("number of the iterate", "steps"),
    "delta": "tail probability δ",
    "level": "value of the survival function",
    "weight": "λ, in the unit lambda_unit",
    "lambda_unit": ("the proof's λ, or one over the root of π_η's variance proxy", "1/x"),
    "tail": "which of Paper B's theorems apply: sub-Gaussian or sub-exponential",
    "steps_to_stationarity": ("steps after which the start no longer matters", "steps"),
    "radius": ("distance from the mode that a fraction δ of the chains exceed", "x"),
    "survival_radius": ("distance from the mode that a fraction `level` of the chains exceed", "x"),
    "lyapunov": "log E Φ(X_t), of Paper B's Lyapunov function",
    "lyapunov_recursion": "log E Φ(X_t), given its value one step earlier",
    "lyapunov_stationary_recursion": "log E Φ under π_η, given its value one step earlier",
}


def datasets(section: Tails, cells: list[TailCell], store: Store) -> Named:
    yield "tails", _tails(section, [_MeasuredCell(cell, store) for cell in cells])
    yield "tightness", tightness.dataset(section.slopes)


def _tails(section: Tails, cells: list["_MeasuredCell"]) -> xr.Dataset:
    """Variables that end in `_stationary` describe π_η, and have no dimension t."""
    # The survival function, inverted: four levels a decade, as far as the chains resolve it.
    quarter_decades = range(1, int(4 * math.log10(section.chains / LEAST_EXCEEDANCES)) + 1)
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
        self._cell = cell
        place = subject.name, subject.d, cell.eta, subject.family.sigma
        self.place = dict(zip(_CELL, place, strict=True))
        shared = target.beta, subject.d, cell.step_size, subject.family.variance_proxy(target)
        self._theory: SubGaussian | SubExponential
        if target.alpha:
            self._theory = SubGaussian(target.alpha, *shared, target.curvature_is_promised)
        else:
            slope, offset = target.linear_growth
            self._theory = SubExponential(slope, offset, *shared)
        shards = [store.arrays(shard) for shard in cell.shards]
        statuses = [Status[str(shard["status"])] for shard in shards]
        self._status = Status.DIVERGED if Status.DIVERGED in statuses else statuses[0]
        self._samples: dict[float, RadiusSample] = {}
        self._settled = math.nan
        if self._status is Status.DIVERGED:
            return
        every_bin = np.concatenate([shard["bins"] for shard in shards])
        bins, at = np.unique(every_bin, return_inverse=True)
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
        if isinstance(theory, SubGaussian):
            # A unit claims nothing, so a measured curvature will do.
            return float(replace(theory, curvature_is_promised=True).variance_proxy() ** -0.5)
        return theory.weight or math.nan  # a target that states no growth has no λ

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
        if step not in self._samples or math.isnan(weight):
            return Measured()
        return self._samples[step].log_lyapunov(self._cell.subject.d, weight)

    def lyapunov(self, name: str, step: float, multiple: float) -> Row:
        theory = self._theory
        weight = multiple * self._unit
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


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    [Claims("B", "tails", _STATEMENTS), Claims("B", "tightness", tightness.STATEMENTS)],
    findings=findings.findings,
    title=findings.TITLE,
    question=findings.QUESTION,
)
