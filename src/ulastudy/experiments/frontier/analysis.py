"""Total gradients against sequential steps, from one chain through K pooled ones to EP-ULA."""

import math
from collections.abc import Iterator

from ulastudy.datasets.tidy import Measured, Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.frontier import findings
from ulastudy.experiments.frontier.settings import Frontier
from ulastudy.runner.store import Store

_VARIABLES: Meanings = {
    "scheme": "ula for one chain, pooled<K> for K chains, or ep for parallel chains",
    "chains": ("number K of chains", "chains"),
    "n": ("iterates that each chain keeps", "steps"),
    "sequential_steps": ("length m + n of each chain", "steps"),
    "cost": ("complexity K(m + n)", "gradients"),
}


def datasets(section: Frontier, cells: list[Comparison], store: Store) -> Named:
    rows = (row for cell in cells for row in _rows(CellResults(cell, store), section))
    settings = {"epsilon": section.epsilon, "eta_ratio": section.eta_ratio}
    yield "frontier", dataset_from(rows, ["target", "scheme"]).assign_attrs(settings)


def _rows(cell: CellResults, section: Frontier) -> Iterator[Row]:
    answer, _ = cell.answers(section.epsilon)
    single, parallel, *pooled = (errors.arm for errors in cell.errors.values())
    for arm in single, *pooled, parallel:
        found = answer.optima[arm.name]
        chains, kept = (found.size, 1) if arm is parallel else (arm.n_chains, found.size)
        yield {
            "target": cell.subject.name,
            "scheme": arm.name,
            "status": found.status,
            "d": cell.subject.d,
            "route": answer.route,
            "eta": answer.step_size.value,
            "replicates": cell.cell.replicates if answer.route == "simulation" else math.nan,
            "chains": chains,
            "m": found.burn_in,
            "n": kept,
            "sequential_steps": found.burn_in + kept,
            "cost": Measured.resampled(found.cost),
        }


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    findings=findings.findings,
    title=findings.TITLE,
    question=findings.QUESTION,
)
