"""Total gradients against sequential steps, from one chain through K pooled ones to EP-ULA."""

import math
from collections.abc import Iterator

from ulastudy.datasets.routes import by_route
from ulastudy.datasets.tidy import Datasets, Measured, Row, dataset_from, table_of
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.findings import Finding, Rank
from ulastudy.experiments.frontier.settings import Frontier
from ulastudy.runner.store import Store

_VARIABLES: Meanings = {
    "scheme": "ula for one chain, pooled<K> for K chains, or ep for parallel chains",
    "chains": ("number K of chains", "chains"),
    "n": ("iterates that each chain keeps", "steps"),
    "sequential_steps": ("length m + n of each chain", "steps"),
    "cost": ("complexity K(m + n)", "gradients"),
}
_EXTRA_COST = 0.25  # the share of one chain's gradients that a finding will pay for speed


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


def _findings(datasets: Datasets) -> list[Finding]:
    return [Finding(text, rank=Rank.LEADING) for text in _sentences(datasets)]


def _sentences(datasets: Datasets) -> Iterator[str]:
    for target, rows in table_of(datasets["frontier"], "cost").groupby("target", sort=False):
        single = rows[rows["scheme"] == "ula"]
        if len(single) and len(rows) > 1:
            cheap = rows[rows["cost"] <= (1 + _EXTRA_COST) * single["cost"].iloc[0]]
            best = cheap.loc[cheap["sequential_steps"].idxmin()]
            speed_up = single["sequential_steps"].iloc[0] / best["sequential_steps"]
            yield (
                f"{target}, {by_route(rows)}: within {_EXTRA_COST:.0%} of one chain's "
                f"gradients, the quickest scheme runs {best['chains']:.0f} chain(s) and takes "
                f"{speed_up:,.0f} times fewer sequential steps."
            )


ANALYSIS = Analysis(datasets, _VARIABLES, findings=_findings)
