"""The names of the files that a study writes, below results/<name>/."""

import json
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import Any

from ulastudy.common.errors import InputError
from ulastudy.experiments.settings import Experiment
from ulastudy.plotting.style import FIGURE_SUFFIXES
from ulastudy.runner.workspace import SUMMARY
from ulastudy.study.catalogue import EXPERIMENTS

CLAIMS = "claims.csv", "claims.md"
REPORT = "report.html", SUMMARY
PROVENANCE = "provenance.json"  # of a published copy


def dataset_files(experiment: type[Experiment]) -> list[str]:
    return [f"{name}.nc" for name in experiment.datasets]


def table_files(experiment: type[Experiment]) -> list[str]:
    return [f"{name}.csv" for name in experiment.tables]


def figure_files(experiment: type[Experiment]) -> list[str]:
    return [f"figures/{name}{suffix}" for name in experiment.figures for suffix in FIGURE_SUFFIXES]


def summary_files(sections: Container[str]) -> set[str]:
    """What a study with these sections writes, other than its files per cell and per target."""
    names = {*CLAIMS, *REPORT}
    for each in (each for each in EXPERIMENTS if each.name() in sections):
        names |= {*dataset_files(each), *table_files(each), *figure_files(each)}
    return names


def unlisted_files(folder: Path, study: Container[str]) -> set[str]:
    """The summary files that `study` wrote to a folder that has no list of them.

    Where errors.nc does not name its table, it came without that and without the figure `protocol`,
    so files of those names are a user's.
    """
    from ulastudy.datasets.netcdf import read_dataset  # slow to import, and seldom needed

    names = summary_files(study)
    with suppress(InputError):
        if "table" in read_dataset(folder / "errors.nc").attrs:
            return names
    return names - {"errors.csv", *(f"figures/protocol{suffix}" for suffix in FIGURE_SUFFIXES)}


def recorded_study(folder: Path) -> dict[str, Any] | None:
    """The study that a folder's datasets record, which names its files for want of a list."""
    for path in (folder / file for each in EXPERIMENTS for file in dataset_files(each)):
        if path.is_file():
            from ulastudy.datasets.netcdf import read_dataset  # slow to import, and seldom needed

            with suppress(InputError):
                return dict(json.loads(read_dataset(path).attrs["study"]))
    return None
