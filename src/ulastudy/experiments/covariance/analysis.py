"""From shards to errors, from errors to complexities, and from those to fits."""

from collections.abc import Iterator

import xarray as xr

from ulastudy.datasets.claims import Claims, Statement
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.covariance import findings
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.complexities import complexity_datasets, read_cell
from ulastudy.experiments.covariance.error_points import error_cube, summarise
from ulastudy.experiments.covariance.errors import cell_dataset
from ulastudy.experiments.covariance.relaxations import relaxations
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.experiments.covariance.settings import Covariance
from ulastudy.experiments.covariance.variables import VARIABLES
from ulastudy.runner.store import Store

_STATEMENTS = [
    Statement("Proposition 2", "error of its recipe", "recipe_ula"),
    Statement("Proposition 3", "error of its recipe", "recipe_ep"),
    Statement("Equation (5)", "gradients that one chain needs", "cost_ula", bound="cost_ula_paper"),
    Statement(
        "Equation (6)", "gradients that parallel chains need", "cost_ep", bound="cost_ep_paper"
    ),
]


def datasets(section: Covariance, cells: list[Comparison], store: Store) -> Named:
    """One cell at a time is in memory."""
    summaries, readings = [], []
    by_subject = relaxations(cells, store)
    for comparison in cells:
        found = CellResults(comparison, store)
        if comparison.shards:
            summaries.append(summarise(found))
        relaxation = by_subject.get(found.subject.label)
        readings += [read_cell(found, typed, relaxation) for typed in comparison.epsilons]
    yield "errors", error_cube(summaries, section.delta)
    notes = {
        "delta": section.delta,
        "eta_rule": section.eta_rule,
        "epsilon_unit": "‖Cov π‖" if section.relative else "1",
    }
    complexity, fits = complexity_datasets(readings)
    yield "complexity", complexity.assign_attrs(notes)
    yield "fits", fits.assign_attrs(notes)


def cell_datasets(
    section: Covariance, cells: list[Comparison], store: Store
) -> Iterator[tuple[str, xr.Dataset]]:
    for comparison in cells:
        for name in section.cell_files([comparison]):
            yield name, cell_dataset(CellResults(comparison, store))


ANALYSIS = Analysis(
    datasets,
    VARIABLES,
    [Claims("A", "complexity", _STATEMENTS)],
    findings.findings,
    findings.tables,
    findings.TITLE,
    findings.QUESTION,
    cell_datasets=cell_datasets,
    limits=findings.limits,
)
