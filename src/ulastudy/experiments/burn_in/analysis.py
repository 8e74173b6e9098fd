"""Where log d comes from: the time that parallel chains need to forget their start."""

import math
from collections.abc import Iterator

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.status import Status
from ulastudy.complexity.answer import RESAMPLES
from ulastudy.complexity.quantiles import resample_counts
from ulastudy.datasets.regression import regress
from ulastudy.datasets.tidy import Datasets, Measured, Row, dataset_from, table_of
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named, interval
from ulastudy.experiments.burn_in.jobs import RidgeRun
from ulastudy.experiments.burn_in.settings import BurnIn
from ulastudy.runner.store import Store
from ulastudy.theory.gaussian import GaussianChain

ASYMPTOTIC_D = 1000  # the slope in log d is fitted from here on
_VARIABLES: Meanings = {
    "case": "target and start",
    "epsilon": ("start-up bias ε to reach", "x²"),
    "time": ("Langevin time mη from which ‖Cov X_m − Cov π_η‖ stays within ε", "x²"),
    "slope": ("slope of that time in log d", "x²"),
}


def datasets(section: BurnIn, runs: list[RidgeRun], store: Store) -> Named:
    """The time mη from which ‖Cov X_m − Cov π_η‖ ≤ ε for good, and its slope in log d."""
    epsilons = section.epsilon
    rows: list[Row] = [
        {"d": run.d} | row
        for run in runs
        for row in (*_gaussian_rows(run, epsilons), *_ridge_rows(run, store, epsilons))
    ]
    slopes = []
    for case, epsilon in dict.fromkeys((row["case"], row["epsilon"]) for row in rows):
        alike = (row for row in rows if (row["case"], row["epsilon"]) == (case, epsilon))
        large = [row for row in alike if row["d"] >= ASYMPTOTIC_D and row["status"] is Status.OK]
        times, log_d = np.array([row["time"] for row in large]), np.log([row["d"] for row in large])
        slope = regress(times, {"slope": log_d})["slope"] if large else Measured()
        slopes.append({"case": case, "epsilon": epsilon, "slope": slope})
    rows = [row | {"time": Measured.resampled(row["time"])} for row in rows]
    dataset = dataset_from(rows, ["case", "d", "epsilon"]).assign(
        dataset_from(slopes, ["case", "epsilon"])
    )
    yield "burn_in", dataset.assign_attrs(eta=section.eta, chains=section.chains)


def _gaussian_rows(run: RidgeRun, epsilons: tuple[float, ...]) -> Iterator[Row]:
    """N(0, I) is a product, so the spiked coordinate and one other tell all."""
    for case, spike in ("gaussian_mode", 0), ("gaussian_spiked", math.sqrt(run.d)):
        chain = GaussianChain(np.ones(2), run.step_size, spike=np.array([spike, 0.0]))
        decay = math.log(chain.start_up_bias(0) / chain.start_up_bias(1))
        for epsilon in epsilons:
            steps = max(0, math.ceil(math.log(chain.start_up_bias(0) / epsilon) / decay))
            yield {
                "case": case,
                "epsilon": epsilon,
                "status": Status.OK,
                "time": np.full(RESAMPLES + 1, steps * run.step_size),
                "discretisation_bias": Measured.within(chain.discretisation_bias, 0),
            }


def _last_crossing(times: Array, bias: Array, epsilon: float) -> float:
    above = np.flatnonzero(bias[:-1] > epsilon)
    if not len(above):
        return 0.0
    last = above[-1]
    return float(np.interp(epsilon, bias[[last + 1, last]], times[[last + 1, last]]))


def _ridge_rows(run: RidgeRun, store: Store, epsilons: tuple[float, ...]) -> Iterator[Row]:
    """By symmetry the covariance is diagonal, with Var y once and Var z_j d − 1 times."""
    target, found = run.target, store.arrays(run)
    groups = found["moments"].shape[-1]
    weights = resample_counts(groups, run.stream("resampling").generator) / groups
    mean, square, across = np.moveaxis(found["moments"] @ weights, 1, 0)
    variances = np.stack([square - mean**2, across])  # (2, time, draw)
    stationary = variances[:, found["stationary"]].mean(axis=1)
    biases = np.abs(variances - stationary[:, None]).max(axis=0)
    noise = float(variances[0, found["stationary"]].std(axis=1).mean())
    shift = stationary - target.variances()[:, None]
    error = float(np.quantile(np.abs(shift[:, 1:] - shift[:, :1]).max(axis=0), 0.95))
    for epsilon in epsilons:
        times = np.array([_last_crossing(found["times"], bias, epsilon) for bias in biases.T])
        resolved = epsilon > 5 * noise
        yield {
            "case": "ridge",
            "epsilon": epsilon,
            "status": Status.OK if resolved else Status.TOO_NOISY,
            "time": times if resolved else times * math.nan,
            "discretisation_bias": Measured.within(float(np.abs(shift[:, 0]).max()), error),
        }


def _findings(datasets: Datasets) -> Iterator[str]:
    for epsilon, rows in table_of(datasets["burn_in"], "slope").groupby("epsilon"):
        slopes = (f"{row['case']} {interval(row, 'slope')}" for row in rows.to_dict("records"))
        quantity = f"the burn-in time of parallel chains at ε = {epsilon:g}"
        yield f"Slope in log d of {quantity}: {', '.join(slopes)}."


ANALYSIS = Analysis(datasets, _VARIABLES, findings=_findings)
