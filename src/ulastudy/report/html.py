"""The self-contained HTML report, and the lines that end a run."""

import base64
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2
import pandas as pd

from ulastudy.analysis.claims import claims_table
from ulastudy.analysis.tidy import table_of
from ulastudy.experiments.logs import logged_seconds
from ulastudy.report.findings import Datasets, censored, findings, interval
from ulastudy.results import read_datasets
from ulastudy.storage import PathLike, write_text


def write_report(
    inputs: Iterable[PathLike], logs: Mapping[Path, str], report: PathLike, summary: PathLike
) -> None:
    """From NetCDF and PNG files. `logs` maps each job's log file to its kind."""
    paths = [Path(path) for path in inputs]
    datasets = read_datasets(paths)
    claims, missing = claims_table(datasets), censored(datasets)
    lines, provenance = findings(datasets, claims), next(iter(datasets.values())).attrs
    study = json.loads(provenance["study"])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ulastudy.report", "."), autoescape=True
    )
    page = environment.get_template("report.html.j2").render(
        name=study["name"],
        experiments=study.keys(),
        findings=lines,
        figures=[_figure(path) for path in paths if path.suffix == ".png"],
        fits=_fits(datasets),
        claims=_with_intervals(claims),
        censored=missing,
        runtimes=_runtimes(logs),
        settings=json.dumps(study, indent=2, ensure_ascii=False),
        provenance=provenance,
    )
    write_text(report, page)

    for status, rows in missing.groupby("status"):
        mark = "FAILED" if status.startswith("diverged") else "Censored"
        lines.append(f"{mark}, {len(rows)} cell(s) such as {rows['cell'].iloc[0]}: {status}.")
    lines += ["No cell is censored."] * missing.empty
    lines.append(f"Results are in {Path(report).parent}/; open {Path(report).name} first.")
    write_text(summary, "\n".join(lines) + "\n")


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


def _fits(datasets: Datasets) -> pd.DataFrame:
    rows = table_of(datasets["fits"], "residual").to_dict("records") if "fits" in datasets else []
    slopes = {"slope in log(1/ε)": "slope_epsilon", "slope in log d": "slope_d"}
    return pd.DataFrame(
        {key: row[key] for key in ("target", "step_rule", "response", "cells")}
        | {
            title: "" if pd.isna(row[name]) else interval(row, name)
            for title, name in slopes.items()
        }
        | {"residual": row["residual"]}
        for row in rows
    )


def _runtimes(logs: Mapping[Path, str]) -> pd.DataFrame:
    seconds = defaultdict[str, list[float]](list)
    for path, kind in logs.items():
        if (found := logged_seconds(path)) is not None:
            seconds[kind].append(found)
    rows = ((kind, len(each), round(sum(each)), max(each)) for kind, each in seconds.items())
    return pd.DataFrame(rows, columns=["kind", "jobs", "seconds in all", "longest"])
