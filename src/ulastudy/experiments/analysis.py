"""What every experiment's analysis.py builds on."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr

from ulastudy.datasets.claims import Claims
from ulastudy.datasets.netcdf import write_csv, write_csv_in_parts, write_dataset, write_sparse
from ulastudy.datasets.sparse import Sparse
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.datasets.variables import Meanings, described
from ulastudy.experiments.findings import Finding, Table
from ulastudy.experiments.settings import Experiment
from ulastudy.runner.store import Store

Named = Iterator[tuple[str, xr.Dataset | Sparse]]


class Analysis(NamedTuple):
    """Each analysis.py ends in one, called ANALYSIS. Claims and words see only its files."""

    datasets: Callable[[Any, list[Any], Store], Named]  # from the section and its cells
    variables: Meanings
    claims: Iterable[Claims] = ()
    findings: Callable[[Datasets], Iterable[Finding]] = lambda datasets: ()
    tables: Callable[[Datasets], Iterable[Table]] = lambda datasets: ()
    title: str = ""  # of its section in the report; by default, the experiment's name
    question: str = ""  # opens that section: what is asked and how, with any new term defined
    # Those of the section's `cell_files`. No other step reads them, so they have their own.
    cell_datasets: Callable[[Any, list[Any], Store], Iterable[tuple[str, xr.Dataset]]] = (
        lambda section, cells, store: ()
    )
    limits: Callable[[Datasets], Iterable[str]] = lambda datasets: ()  # sentences, for the report


def analysis_of(experiment: type[Experiment]) -> Analysis:
    analysis: Analysis = import_module(experiment.module("analysis")).ANALYSIS
    return analysis


def _described(section: Experiment, cells: list[Any], store: Store) -> Named:
    analysis = analysis_of(type(section))
    for name, found in analysis.datasets(section, cells, store):
        if isinstance(found, Sparse):
            yield name, found._replace(frame=described(found.frame, analysis.variables))
        else:
            yield name, described(found, analysis.variables)


def datasets_of(
    section: Experiment, cells: list[Any], store: Store
) -> Iterator[tuple[str, xr.Dataset]]:
    """Each of them whole, and in memory."""
    for name, found in _described(section, cells, store):
        yield name, found.dense() if isinstance(found, Sparse) else found


def write_datasets(
    section: Experiment, cells: list[Any], store: Store, folder: Path, record: str
) -> None:
    for name, found in _described(section, cells, store):
        netcdf, csv = folder / f"{name}.nc", folder / f"{name}.csv"
        if isinstance(found, Sparse):
            comment = "NaN where nothing was run. The table has a row for each measured point."
            frame = found.frame.assign_attrs(table=csv.name, comment=comment)
            write_sparse(netcdf, found._replace(frame=frame), record)
            write_csv_in_parts(csv, found.table())
        else:
            write_dataset(netcdf, found, record)
            if name in section.tables:
                write_csv(csv, table_of(found, section.tables[name]))


def write_cell_datasets(
    section: Experiment, cells: list[Any], store: Store, folder: Path, record: str
) -> None:
    analysis = analysis_of(type(section))
    for name, dataset in analysis.cell_datasets(section, cells, store):
        write_dataset(folder / f"{name}.nc", described(dataset, analysis.variables), record)
