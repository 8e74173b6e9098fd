"""Where log d comes from: the burn-in time of parallel chains, and the gap that it causes."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ulastudy.datasets.straight import StraightPart
from ulastudy.datasets.tidy import Measured, Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.burn_in import findings
from ulastudy.experiments.burn_in.jobs import DimensionRun
from ulastudy.experiments.burn_in.predictions import predictions
from ulastudy.experiments.burn_in.settings import BurnIn
from ulastudy.runner.store import Store
from ulastudy.theory.paper_a import predicted_gap

ASYMPTOTIC_D = 1000  # slopes in log d are fitted from here on, or from where the curve is straight
SLOPES = {"time": "slope", "gap": "gap_slope", "gap_small_step": "gap_small_step_slope"}
_OWN: Meanings = {
    "case": "target and start",
    "epsilon": ("start-up bias ε to reach, and error ε to reach", "x²"),
    "ingredients": "exact, or measured on reduced chains",
    "status": "ok, or why there is no burn-in time",
    "time": ("Langevin time mη from which ‖Cov X_m − Cov π_η‖ stays within ε", "x²"),
    "slope": ("slope of that time in log d", "x²"),
    "gap_status": "ok, or why there is no gap",
    "gap": "cost_ep / cost_ula",
    "gap_slope": "slope of the gap in log d",
    "gap_predicted": "log(48d/(αε)), the ratio of the paper's two budgets",
    "cost_ula": ("least cost of one chain", "gradients"),
    "cost_ep": ("least cost of parallel chains", "gradients"),
    "gap_eta": ("step size of the gap: ε/2, halved while its bias exceeds ε/2", "x²"),
    "gap_discretisation_bias": ("‖Cov π_η − Cov π‖ at gap_eta", "x²"),
    "gap_time": ("Langevin time (m + 1)η of the parallel chains that cost least", "x²"),
    "gap_small_step": "the gap at a step size whose bias is negligible",
    "gap_small_step_slope": "slope of gap_small_step in log d",
}
_BESIDE_A_SLOPE = {
    "predicted": "the value of {} that the relaxation rates predict as d → ∞",
    "d_from": "smallest d in the fit of {}",
    "d_to": "largest d in the fit of {}",
    "bent": "1 if the curve still bends where {} is fitted, or else 0",
}
_VARIABLES: Meanings = {
    **_OWN,
    **{
        f"{slope}_{ending}": meaning.format(slope)
        for slope in SLOPES.values()
        for ending, meaning in _BESIDE_A_SLOPE.items()
    },
}
# A study in which no cell has a result still has the variables.
_NO_RESULT: Row = {
    **dict.fromkeys(["time", "discretisation_bias", "gap", "gap_small_step"], Measured()),
    **dict.fromkeys(["cost_ula", "cost_ep", "gap_time"], Measured()),
    **dict.fromkeys(["gap_eta", "gap_discretisation_bias"], np.nan),
    "route": "",
}


def datasets(section: BurnIn, runs: list[DimensionRun], store: Store) -> Named:
    cells = [cell for run in runs for cell in _cells(run, store)]
    dataset = dataset_from(map(_summary, cells), ["case", "d", "epsilon"])
    dataset = dataset.assign(dataset_from(_slopes(cells), ["case", "epsilon"]))
    notes = {"eta": section.eta, "chains": section.chains, "delta": section.delta}
    yield "burn_in", dataset.assign_attrs(notes)


def _cells(run: DimensionRun, store: Store) -> list[Row]:
    """Each cell's plain values, and its vectors of draws."""
    cells = defaultdict[str, Row](lambda: {"d": run.d})
    for key, value in store.arrays(run).items():
        index, name = key.split("/")
        cells[index][name] = value if value.ndim else value.item()
    return list(cells.values())


def _summary(cell: Row) -> Row:
    row = _NO_RESULT | cell
    row |= {name: Measured.resampled(value) for name, value in cell.items() if np.ndim(value)}
    return row | {"gap_predicted": predicted_gap(cell["alpha"], cell["d"], cell["epsilon"])}


def _slopes(cells: list[Row]) -> Iterator[Row]:
    series = defaultdict[tuple[str, float], list[Row]](list)
    for cell in cells:
        series[cell["case"], cell["epsilon"]].append(cell)
    predicted = predictions()
    for (case, epsilon), alike in series.items():
        row: Row = {"case": case, "epsilon": epsilon}
        for response, name in SLOPES.items():
            large = [cell for cell in alike if cell["d"] >= ASYMPTOTIC_D and response in cell]
            row[name], extent = _slope(large, response) if large else (Measured(), {})
            row |= {f"{name}_{key}": extent.get(key, np.nan) for key in ("d_from", "d_to", "bent")}
            own = predicted[case]
            row[f"{name}_predicted"] = own.time_slope if response == "time" else own.gap_slope
        yield row


def _slope(cells: list[Row], response: str) -> tuple[Measured, Row]:
    """In log d, with the extent of its fit."""
    draws, epsilon, d = (
        np.array([cell[name] for cell in cells]) for name in (response, "epsilon", "d")
    )
    part = StraightPart(draws, epsilon, d)
    return part.slopes(draws)["slope_d"], part.extent


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    findings=findings.findings,
    title=findings.TITLE,
    question=findings.QUESTION,
    tables=findings.tables,
    limits=findings.limits,
)
