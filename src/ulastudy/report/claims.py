"""The claims table, collected from the experiments."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ulastudy.common.storage import write_text
from ulastudy.datasets.claims import as_shown, claims_table
from ulastudy.datasets.netcdf import read_datasets, write_csv
from ulastudy.datasets.tidy import Datasets
from ulastudy.experiments.analysis import Analysis, analysis_of
from ulastudy.study.catalogue import EXPERIMENTS


def analyses(datasets: Datasets) -> Iterator[tuple[Analysis, Datasets]]:
    """The analysis of each experiment that is present, with its own datasets."""
    for each in (each for each in EXPERIMENTS if each.datasets[0] in datasets):
        yield analysis_of(each), {name: datasets[name] for name in each.datasets}


def all_claims(datasets: Datasets) -> pd.DataFrame:
    return claims_table(
        [group for each, _ in analyses(datasets) for group in each.claims], datasets
    )


def write_claims(datasets: list[Path], csv: Path, markdown: Path) -> None:
    table = as_shown(all_claims(read_datasets(datasets)))
    write_csv(csv, table)
    shown = table.astype(object).where(table.notna(), None)
    write_text(markdown, shown.to_markdown(index=False, floatfmt=".3g", missingval="") + "\n")
