"""The claims table, collected from the experiments."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ulastudy.common.storage import write_text
from ulastudy.common.wording import counted, listed
from ulastudy.datasets.claims import Verdict, as_shown, claims_table
from ulastudy.datasets.netcdf import read_datasets, write_csv
from ulastudy.datasets.tidy import Datasets
from ulastudy.experiments.analysis import Analysis, analysis_of
from ulastudy.experiments.settings import Experiment
from ulastudy.study.catalogue import EXPERIMENTS

_OWNERS = {"A": "Paper A's ", "B": "Paper B's "}


def analyses(datasets: Datasets) -> Iterator[tuple[type[Experiment], Analysis, Datasets]]:
    """Each experiment that is present, with its analysis and its own datasets."""
    for each in (each for each in EXPERIMENTS if each.datasets[0] in datasets):
        yield each, analysis_of(each), {name: datasets[name] for name in each.datasets}


def all_claims(datasets: Datasets) -> pd.DataFrame:
    return claims_table(
        [group for _, each, _ in analyses(datasets) for group in each.claims], datasets
    )


def verdict_sentence(claims: pd.DataFrame) -> str:
    """Of a claims table that is not empty."""
    verdicts = claims["verdict"]
    violated = claims[verdicts == Verdict.VIOLATED]
    holding = verdicts.isin([Verdict.HOLDS, Verdict.TIGHT]).sum()
    outside = (verdicts == Verdict.NOT_APPLICABLE).sum()
    tally = [f"{holding} held"]
    if outside:
        tally.append(f"{outside} did not apply")
    text = f"Of {counted(len(claims), 'statement')} checked"
    if violated.empty:
        return f"{text}, {listed([*tally, 'none was violated'])}."
    tally.append(f"{len(violated)} {'was' if len(violated) == 1 else 'were'} violated")
    names = "; ".join(_OWNERS.get(row.paper, "") + row.statement for row in violated.itertuples())
    # The table's short label means nothing at the top of a report.
    return f"{text}, {listed(tally)}: {names.replace('at E3', 'in our counterexample E3')}."


def write_claims(datasets: list[Path], csv: Path, markdown: Path) -> None:
    table = as_shown(all_claims(read_datasets(datasets)))
    write_csv(csv, table)
    shown = table.astype(object).where(table.notna(), None)
    write_text(markdown, shown.to_markdown(index=False, floatfmt=".3g", missingval="") + "\n")
