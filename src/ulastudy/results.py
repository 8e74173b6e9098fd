"""Writing each analysis to its files."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path

import xarray as xr

from ulastudy.analysis.claims import claims_table
from ulastudy.analysis.complexity import Reading, complexity_datasets, read_cell
from ulastudy.analysis.errors import cell_dataset, cell_quantiles, error_cube, target_dataset
from ulastudy.analysis.tidy import table_of
from ulastudy.experiments.store import Store
from ulastudy.netcdf import read_dataset, write_csv, write_dataset
from ulastudy.storage import PathLike, write_text
from ulastudy.study.design import Design
from ulastudy.study.jobs import Subject
from ulastudy.study.model import Figures
from ulastudy.study.outputs import OUTPUTS


def write_errors(design: Design, store: Store, cells: PathLike, errors: PathLike) -> None:
    """One cell at a time is in memory."""

    def summaries() -> Iterator[xr.Dataset]:
        for comparison in design.covariance:
            cell = cell_dataset(comparison, store)
            write_dataset(Path(cells, f"{comparison.cell.label}.nc"), cell, design.study)
            yield cell_quantiles(cell)

    write_dataset(errors, error_cube(summaries()), design.study)


def write_complexity(design: Design, cells: PathLike, complexity: PathLike, fits: PathLike) -> None:
    """Each dataset is written as NetCDF, and as CSV beside it."""
    section, readings = design.study.covariance, list[Reading]()
    assert section is not None
    for comparison in design.covariance:
        cell = read_dataset(Path(cells, f"{comparison.cell.label}.nc"))
        readings += read_cell(cell, comparison.epsilons, section.relative)
    rule = "from a list" if section.grid.eta else f"{section.eta_ratio:g}·ε"
    notes = {
        "delta": section.delta,
        "eta_rule": rule,
        "epsilon_unit": "‖Cov π‖" if section.relative else "1",
    }
    outputs = zip(
        (complexity, fits), complexity_datasets(readings), ("status", "cells"), strict=True
    )
    for path, dataset, present in outputs:
        write_dataset(path, dataset.assign_attrs(notes), design.study)
        write_csv(Path(path).with_suffix(".csv"), table_of(dataset, present))


def write_targets(design: Design, store: Store, folder: PathLike) -> None:
    for subject in (job for job in design.jobs.values() if isinstance(job, Subject)):
        write_dataset(
            Path(folder, f"{subject.label}.nc"), target_dataset(subject, store), design.study
        )


def write_analysis(design: Design, store: Store, path: PathLike) -> None:
    """<name>.nc holds what the function <name> in analysis/<name>.py returns."""
    name = Path(path).stem
    analyse: Callable[[Design, Store], xr.Dataset] = getattr(
        import_module(f"ulastudy.analysis.{name}"), name
    )
    write_dataset(path, analyse(design, store), design.study)


def analyse(experiment: str, design: Design, store: Store, folder: Path) -> None:
    paths = [folder / f"{name}.nc" for name in OUTPUTS[experiment].datasets]
    if experiment == "covariance":
        write_errors(design, store, folder / "cells", paths[0])
        write_complexity(design, folder / "cells", *paths[1:])
    else:
        for path in paths:
            write_analysis(design, store, path)


def read_datasets(paths: Iterable[PathLike]) -> dict[str, xr.Dataset]:
    return {Path(path).stem: read_dataset(path) for path in paths if Path(path).suffix == ".nc"}


def draw(experiment: str, datasets: list[Path], style: Figures, folder: Path) -> None:
    from ulastudy.figures.draw import draw_figures

    draw_figures(experiment, read_datasets(datasets), style, folder)


def write_claims(datasets: Iterable[PathLike], csv: PathLike, markdown: PathLike) -> None:
    table = claims_table(read_datasets(datasets))
    write_csv(csv, table)
    shown = table.astype(object).where(table.notna(), None)
    write_text(markdown, shown.to_markdown(index=False, floatfmt=".3g", missingval="") + "\n")
