"""What every experiment's analysis.py builds on."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from ulastudy.common.status import Status
from ulastudy.datasets.claims import Claims
from ulastudy.datasets.netcdf import write_csv, write_dataset
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.datasets.variables import Meanings, described
from ulastudy.experiments.settings import Experiment
from ulastudy.runner.store import Store

Named = Iterator[tuple[str, xr.Dataset]]


class Table(NamedTuple):
    """For the report."""

    title: str
    note: str
    rows: pd.DataFrame


def censored_cells(datasets: Datasets) -> Iterator[tuple[str, str, str]]:
    """The file, place and status of every cell that was asked for but has no result."""
    for name, dataset in datasets.items():
        for row in table_of(dataset, "status").to_dict("records"):
            if row["status"] != Status.OK:
                yield (
                    name,
                    ", ".join(f"{x}={row[x]}" for x in dataset["status"].dims),
                    row["status"],
                )


class Analysis(NamedTuple):
    """Each analysis.py ends in one, called ANALYSIS. All but `datasets` see only its files."""

    datasets: Callable[[Any, list[Any], Store], Named]  # from the section and its cells
    variables: Meanings
    claims: Iterable[Claims] = ()
    findings: Callable[[Datasets], Iterable[str]] = lambda datasets: ()
    tables: Callable[[Datasets], Iterable[Table]] = lambda datasets: ()
    censored: Callable[[Datasets], Iterable[tuple[str, str, str]]] = censored_cells
    question: str = ""  # if it adds one to the report's


def analysis_of(experiment: type[Experiment]) -> Analysis:
    analysis: Analysis = import_module(experiment.module("analysis")).ANALYSIS
    return analysis


def datasets_of(section: Experiment, cells: list[Any], store: Store) -> Named:
    analysis = analysis_of(type(section))
    for name, dataset in analysis.datasets(section, cells, store):
        yield name, described(dataset, analysis.variables)


def write_datasets(
    section: Experiment, cells: list[Any], store: Store, folder: Path, record: str
) -> None:
    for name, dataset in datasets_of(section, cells, store):
        write_dataset(folder / f"{name}.nc", dataset, record)
        if name in section.tables:
            write_csv(folder / f"{name}.csv", table_of(dataset, section.tables[name]))


def interval(row: Any, name: str) -> str:
    value, low, high = (round(row[name + end], 2) + 0 for end in ("", "_low", "_high"))
    return f"{value:.2f}" if low == high else f"{value:.2f} [{low:.2f}, {high:.2f}]"


def span(values: pd.Series, digits: int = 3) -> str:
    return " to ".join(
        dict.fromkeys(f"{value:.{digits}g}" for value in (values.min(), values.max()))
    )
