"""The self-contained HTML report, and the lines that end a run."""

import base64
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd

from ulastudy.common.status import Status
from ulastudy.common.storage import write_text
from ulastudy.datasets.claims import Verdict, as_shown
from ulastudy.datasets.netcdf import read_datasets
from ulastudy.experiments.analysis import censored_cells
from ulastudy.report.claims import all_claims, analyses
from ulastudy.runner.logs import logged_seconds


def write_report(
    files: list[Path], figures: list[Path], logs: Mapping[Path, str], report: Path, summary: Path
) -> None:
    """`logs` maps each job's log file to its kind."""
    datasets = read_datasets(files)
    parts, claims = list(analyses(datasets)), all_claims(datasets)
    lines = [found.text for each, own in parts for found in each.findings(own)]
    lines += _verdicts(claims)
    missing = pd.DataFrame(censored_cells(datasets), columns=["file", "cell", "status"])
    provenance = next(iter(datasets.values())).attrs
    study = json.loads(provenance["study"])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ulastudy", "report"), autoescape=True
    )
    page = environment.get_template("report.html.j2").render(
        name=study["name"],
        questions=[each.question for each, _ in parts],
        findings=lines,
        figures=[_figure(path) for path in figures if path.suffix == ".png"],
        tables=[table for each, own in parts for table in each.tables(own)],
        claims=_with_intervals(as_shown(claims)),
        censored=missing,
        runtimes=_runtimes(logs),
        settings=json.dumps(study, indent=2, ensure_ascii=False),
        provenance=provenance,
    )
    write_text(report, page)

    for status, rows in missing.groupby("status"):
        mark = "FAILED" if status == Status.DIVERGED else "Censored"
        lines.append(f"{mark}, {len(rows)} cell(s) such as {rows['cell'].iloc[0]}: {status}.")
    if missing.empty:
        lines.append("No cell is censored.")
    lines.append(f"Results are in {report.parent}/; open {report.name} first.")
    write_text(summary, "\n".join(lines) + "\n")


def _verdicts(claims: pd.DataFrame) -> list[str]:
    if claims.empty:
        return []
    counts = claims["verdict"].value_counts()
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    violated = "; ".join(claims["statement"][claims["verdict"] == Verdict.VIOLATED])
    line = f"Verdicts on {len(claims)} statements: {tally}."
    return [f"{line} Violated: {violated}." if violated else line]


def _figure(png: Path) -> dict[str, str]:
    return {
        "name": png.stem,
        "image": base64.b64encode(png.read_bytes()).decode(),
        "caption": png.with_suffix(".txt").read_text(encoding="utf-8"),
    }


def _with_intervals(claims: pd.DataFrame) -> pd.DataFrame:
    """The interval joins the measurement, and exact values go without."""
    measured = [
        "" if pd.isna(value) else f"{value:.4g}" + f" [{low:.3g}, {high:.3g}]" * (low < high)
        for value, low, high in zip(claims["measured"], claims["low"], claims["high"], strict=True)
    ]
    return claims.assign(measured=measured).drop(columns=["low", "high"])


def _runtimes(logs: Mapping[Path, str]) -> pd.DataFrame:
    seconds = defaultdict[str, list[float]](list)
    for path, kind in logs.items():
        if (found := logged_seconds(path)) is not None:
            seconds[kind].append(found)
    rows = ((kind, len(each), round(sum(each)), max(each)) for kind, each in seconds.items())
    return pd.DataFrame(rows, columns=["kind", "jobs", "seconds in all", "longest"])
