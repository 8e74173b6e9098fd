"""Measured complexities and their gap, beside what Paper A prescribes."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.answer import Answer, Optimum
from ulastudy.complexity.limit.relaxation import Relaxation
from ulastudy.complexity.quantiles import quantile_with_interval
from ulastudy.datasets.tidy import Measured, Row, dataset_from
from ulastudy.experiments.covariance.fits import Point, fit_dataset
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.theory import paper_a
from ulastudy.theory.bound import ONLY_MEASURED, Bound
from ulastudy.theory.gap import isotropic_gap

_DIMENSIONS = ["target", "d", "epsilon"]
_CLEARLY_CHEAPER = 1.25  # a saving well beyond the error of the rough formula for costs


def costs_of(answer: Answer) -> Array:
    """Of one chain and of parallel chains, by draw."""
    return np.array([answer.optima["ula"].cost, answer.optima["ep"].cost])


def gap_and_costs(costs: Array, suffix: str = "") -> Row:
    single, parallel = costs
    with np.errstate(divide="ignore", invalid="ignore"):
        draws = {"gap": parallel / single, "cost_ula": single, "cost_ep": parallel}
    return {name + suffix: Measured.resampled(each) for name, each in draws.items()}


@dataclass(frozen=True)
class Reading:
    """Both estimators at one (target, d, ε, η)."""

    facts: Row
    answer: Answer
    by_law: Answer

    @property
    def status(self) -> Status:
        return self.answer.status

    def row(self, costs: Array | None = None) -> Row:
        """`costs` replaces the draws of the two costs, if resampling chose among several η."""
        single, parallel = self.answer.optima["ula"], self.answer.optima["ep"]
        return {
            **self.facts,
            "status": self.status,
            **gap_and_costs(costs_of(self.answer) if costs is None else costs),
            "m_ula": single.burn_in,
            "n_ula": single.size,
            "m_ep": parallel.burn_in,
            "N_ep": parallel.size,
            "parallel_wins_from": processors_to_win(single.cost[0], parallel),
            "status_ula": single.status,
            "status_ep": parallel.status,
            "status_limit": self.by_law.status,
            **gap_and_costs(costs_of(self.by_law), "_limit"),
        }


def processors_to_win(single_steps: float, parallel: Optimum) -> float:
    """The least P with ⌈N/P⌉(m + 1) < m + n; infinite if even P = N is too slow."""
    if math.isnan(single_steps + parallel.size):
        return math.nan
    rounds = (single_steps - 1) // (parallel.burn_in + 1)
    return math.ceil(parallel.size / rounds) if rounds else math.inf


def read_cell(found: CellResults, typed: float, relaxation: Relaxation | None = None) -> Reading:
    target, epsilon = found.subject.target, found.absolute(typed)
    answer, by_law = found.answers(typed)
    simulated = answer.route == "simulation"
    facts = {
        "target": found.subject.name,
        "d": target.d,
        "epsilon": typed,
        "route": answer.route,
        "epsilon_absolute": epsilon,
        "eta_used": answer.step_size.value,
        "step_rule": answer.step_size.rule,
        "ep_method": found.ep_method if simulated else "",
        "replicates": found.cell.replicates if simulated else math.nan,
        "discretisation_bias": answer.bias,
        "m_plateau": answer.plateau,
        "gap_predicted": Bound.unless(
            "" if target.curvature_is_promised else ONLY_MEASURED,
            paper_a.predicted_gap(target.alpha, target.d, epsilon),
        ),
        "gap_closed_form": _closed_form(found, epsilon, answer.step_size.value),
        "settling_time": math.nan,
        "correlation_time": math.nan,
    }
    if relaxation:
        facts["settling_time"] = relaxation.settling_time(epsilon)
        facts["correlation_time"] = relaxation.correlation_time(answer.bias / epsilon)
    return Reading(facts | _prescribed(found, epsilon, answer.step_size.value), answer, by_law)


def _closed_form(found: CellResults, epsilon: float, step_size: float) -> float:
    family, precisions = found.subject.family, found.subject.target.precisions
    if precisions is None or np.ptp(precisions) or family.start != "mode" or family.sigma:
        return math.nan
    return isotropic_gap(float(precisions[0]), step_size, epsilon)


def _prescribed(found: CellResults, epsilon: float, step_size: float) -> Row:
    """Propositions 2 and 3: their costs, and the errors at any grid points that follow them."""
    row: Row = {}
    target, delta = found.subject.target, found.cell.delta
    own_objection = found.paper_objection(step_size)
    for estimator, proposition in ("ula", paper_a.proposition2), ("ep", paper_a.proposition3):
        recipe = proposition(target.alpha, target.beta, target.d, epsilon, delta)
        row["paper_objection"] = objection = own_objection or recipe.reason
        row[f"cost_{estimator}_paper"] = Bound.unless(objection, recipe.cost)
        row[f"recipe_{estimator}"] = Measured()
        row[f"recipe_{estimator}_bound"] = Bound(
            math.nan, objection or "no grid point follows the recipe"
        )
        if objection or step_size > recipe.step_size:
            continue
        # A smaller η needs proportionally more steps.
        stretch, errors = recipe.step_size / step_size, found.errors[estimator]
        size = recipe.size * (stretch if estimator == "ula" else 1)
        burn_in = 0 if estimator == "ula" else (recipe.burn_in + 1) * stretch - 1
        follows = errors.values[errors.burn_ins >= burn_in][:, errors.sizes >= size]
        if follows.size:
            worst = (float(each.max()) for each in quantile_with_interval(follows, 1 - delta))
            row[f"recipe_{estimator}"] = Measured(*worst)
            row[f"recipe_{estimator}_bound"] = Bound(epsilon)
    return row


def _looks_cheaper(rival: Reading, chosen: Reading) -> bool:
    """Costs go roughly like 1/(η(ε − bias)²), with a bias proportional to η."""
    stretch = rival.facts["eta_used"] / chosen.facts["eta_used"]
    share = chosen.facts["discretisation_bias"] / chosen.facts["epsilon_absolute"]
    return bool(stretch * max(0, 1 - stretch * share) ** 2 > _CLEARLY_CHEAPER * (1 - share) ** 2)


def _cheapest(readings: list[Reading]) -> tuple[Reading, Array]:
    """The η with the least geometric mean of the two costs, chosen anew in each resample.

    There is no answer if the grid or the budget censored an η that would probably have won.
    """
    usable = [reading for reading in readings if reading.status is Status.OK]
    others = (r for r in readings if r.status not in {Status.OK, Status.BIAS, Status.DIVERGED})
    rivals = [r for r in others if all(_looks_cheaper(r, chosen) for chosen in usable)]
    usable = rivals[-1:] or usable or readings[:1]
    costs = np.array([costs_of(reading.answer) for reading in usable])
    with np.errstate(invalid="ignore"):
        choice = np.nan_to_num(costs.prod(axis=1), nan=np.inf).argmin(axis=0)
    return usable[choice[0]], costs[choice, :, np.arange(len(choice))].T


def complexity_datasets(readings: list[Reading]) -> tuple[xr.Dataset, xr.Dataset]:
    """The contents of complexity.nc and of fits.nc."""
    groups = defaultdict[tuple[str, int, float], list[Reading]](list)
    for reading in readings:
        groups[tuple(reading.facts[name] for name in _DIMENSIONS)].append(reading)
    chosen = [_cheapest(group) for group in groups.values()]
    complexity = dataset_from((reading.row(costs) for reading, costs in chosen), _DIMENSIONS)

    listed = [reading.row() for reading in readings if reading.facts["step_rule"] == "listed"]
    if listed:
        kept = [*_DIMENSIONS, "status", "route", "gap", "cost_ula", "cost_ep"]
        rows = ({name: row[name] for name in kept} | {"eta": row["eta_used"]} for row in listed)
        by_eta = dataset_from(rows, [*_DIMENSIONS, "eta"])
        complexity = complexity.assign(
            {f"{name}_by_eta": values for name, values in by_eta.items()}
        )

    simulated = [
        _point(reading, reading.answer, costs)
        for reading, costs in chosen
        if reading.status is Status.OK and reading.answer.route == "simulation"
    ]
    by_law = [
        _point(reading, reading.by_law, costs_of(reading.by_law))
        for reading, _ in chosen
        if reading.by_law.status is Status.OK
    ]
    return complexity, fit_dataset(simulated, by_law)


def _point(reading: Reading, answer: Answer, costs: Array) -> Point:
    target, d, epsilon = (reading.facts[name] for name in _DIMENSIONS)
    step_size, rule = answer.step_size
    times = reading.facts["settling_time"], reading.facts["correlation_time"]
    return Point(target, rule, d, epsilon, step_size, costs[0], costs[1], *times)
