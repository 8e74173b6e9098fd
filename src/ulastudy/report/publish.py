"""The small, self-sufficient copy of a study that is worth committing."""

import json
import os
import platform
import shutil
from pathlib import Path

from ulastudy.errors import InputError
from ulastudy.figures.draw import draw_figures
from ulastudy.results import read_datasets
from ulastudy.storage import write_text
from ulastudy.study.model import Figures
from ulastudy.study.outputs import OUTPUTS
from ulastudy.study.workspace import holds_current_results

_RECORD = "provenance.json"
_COPIED = "*.nc", "*.csv", "claims.md", "summary.txt", "figures/*"


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.processor())}, {os.cpu_count()} cores, {platform.machine()}"


def publish(results: Path, destination: Path) -> None:
    """Copy the summaries, claims and figures; only an earlier publication is overwritten."""
    if not holds_current_results(results):
        raise InputError(f"{results} holds no finished, current study; run it first")
    if any(destination.glob("*")) and not (destination / _RECORD).exists():
        raise InputError(f"{destination} holds other files; choose an empty folder")
    for path in (path for pattern in _COPIED for path in list(destination.glob(pattern))):
        path.unlink()
    (destination / "figures").mkdir(parents=True, exist_ok=True)
    for path in (path for pattern in _COPIED for path in results.glob(pattern)):
        shutil.copyfile(path, destination / path.relative_to(results))
    notes = next(iter(read_datasets(sorted(results.glob("*.nc"))[:1]).values())).attrs
    record = {
        "study": json.loads(notes["study"])["name"],
        "seed": notes["seed"],
        "versions": f"{notes['versions']}, Python {platform.python_version()}",
        "hardware": _processor(),
        "figures": json.loads((results / "work/style.json").read_text(encoding="utf-8"))["figures"],
    }
    write_text(destination / _RECORD, json.dumps(record, indent=2) + "\n")


def redraw(folder: Path) -> None:
    """Draw a published folder's figures again, in the style that its provenance.json gives."""
    if not (folder / _RECORD).exists():
        raise InputError(f"{folder} has no {_RECORD}; give a folder that `ulastudy publish` wrote")
    style = Figures(**json.loads((folder / _RECORD).read_text(encoding="utf-8"))["figures"])
    for experiment, outputs in OUTPUTS.items():
        paths = [folder / f"{name}.nc" for name in outputs.datasets]
        if all(path.exists() for path in paths):
            draw_figures(experiment, read_datasets(paths), style, folder / "figures")
