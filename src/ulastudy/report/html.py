"""The self-contained HTML report, and the lines that end a run."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from ulastudy.common.storage import write_text
from ulastudy.common.wording import number, whole
from ulastudy.datasets.claims import as_shown
from ulastudy.datasets.netcdf import read_datasets
from ulastudy.experiments.findings import Rank, Table
from ulastudy.report.paper import Paper
from ulastudy.report.places import case_in_words
from ulastudy.runner.logs import logged_seconds

_MOST_OPEN_ROWS = 9  # a longer table is folded away
# A relation, an interval, a range, a predicted slope, or log d.
_FORMULA = re.compile(r" [=−→≤] |\[[^][]*\]|\d to \d|\(predicted |\blog d\b")


class _Figure(NamedTuple):
    number: int
    image: str  # a PNG file, in base 64
    caption: str


def write_report(
    files: list[Path], figures: list[Path], logs: Mapping[Path, str], report: Path, summary: Path
) -> None:
    """`logs` maps each job's log file to its kind."""
    datasets = read_datasets(files)
    paper = Paper.of(datasets)
    provenance = next(iter(datasets.values())).attrs
    study = json.loads(provenance["study"])
    pictures = [path for path in figures if path.suffix == ".png"]
    pictures.sort(key=lambda path: path.stem != paper.headline())  # it comes first on the page
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ulastudy", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(cell=_cell, unbroken=_unbroken)
    page = environment.get_template("report.html.j2").render(
        name=study["name"],
        paper=paper,
        has_gap=any("gap" in dataset for dataset in datasets.values()),
        figures={path.stem: _figure(path, k) for k, path in enumerate(pictures, start=1)},
        targets=_targets(study["targets"]),
        claims=_claims(paper.claims),
        runtimes=_runtimes(logs),
        settings=json.dumps(study, indent=2, ensure_ascii=False),
        provenance=provenance,
        Rank=Rank,
        Table=Table,
        most_open_rows=_MOST_OPEN_ROWS,
    )
    write_text(report, page)

    last = f"Results are in {report.parent}/; open {report.name} first."
    write_text(summary, "\n".join([*paper.summary(), last]) + "\n")


def _figure(png: Path, place: int) -> _Figure:
    image = base64.b64encode(png.read_bytes()).decode()
    return _Figure(place, image, png.with_suffix(".txt").read_text(encoding="utf-8"))


def _cell(value: object) -> str:
    """Of a table."""
    if pd.isna(value):
        return ""
    if isinstance(value, int):
        return whole(value)
    return number(value) if isinstance(value, float) else str(value)


def _unbroken(text: str) -> str:
    """So that a browser ends no line inside "d = 8" or "[0.51, 0.57]"."""
    return _FORMULA.sub(lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), text)


def _targets(targets: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    rows = []
    for name, keys in targets.items():
        start = keys["start"] if isinstance(keys["start"], str) else "an offset from the mode"
        rows.append((name, keys["family"], keys.get("alpha"), keys.get("beta"), start))
    return pd.DataFrame(rows, columns=["target", "family", "α", "β", "start"])


def _claims(claims: pd.DataFrame) -> pd.DataFrame:
    """The interval joins the measurement, and exact values go without."""
    measured = []
    for value, low, high in zip(claims["measured"], claims["low"], claims["high"], strict=True):
        interval = f" [{number(low)}, {number(high)}]" if low < high else ""
        measured.append(_cell(value) + interval)
    cases = [case_in_words(_cell(case)) for case in claims["tightest_case"]]
    shown = as_shown(claims).assign(measured=measured, tightest_case=cases)
    return shown.drop(columns=["low", "high"]).rename(columns={"tightest_case": "tightest case"})


def _runtimes(logs: Mapping[Path, str]) -> pd.DataFrame:
    seconds = defaultdict[str, list[float]](list)
    for path, kind in logs.items():
        if (found := logged_seconds(path)) is not None:
            seconds[kind].append(found)
    rows = ((kind, len(each), round(sum(each)), max(each)) for kind, each in seconds.items())
    return pd.DataFrame(rows, columns=["kind", "jobs", "seconds in all", "longest"])
