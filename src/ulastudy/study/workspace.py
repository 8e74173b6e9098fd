"""Where a study's files lie, and the manifests that keep merged results from going stale."""

import json
import math
import shutil
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ulastudy.storage import write_if_changed
from ulastudy.study.cells import Cell
from ulastudy.study.design import Design
from ulastudy.study.forecast import analysis_memory, forecast, longest_seconds
from ulastudy.study.jobs import Job, digest, file_digest, source_digest
from ulastudy.study.model import Study

_ANALYSIS_SOURCE = "*.py", "analysis/*.py", "theory/*.py"
_FIGURE_SOURCE = "figures/*.py", "report/*.*"


def manifests_digest(folder: Path) -> str:
    return digest([file_digest(folder / "work" / name) for name in ("manifest.json", "style.json")])


def holds_current_results(folder: Path) -> bool:
    """Whether the study in `folder` ran to its end after its last edit."""
    stamp = folder / "work/finished.txt"
    return stamp.exists() and stamp.read_text(encoding="utf-8") == manifests_digest(folder)


class Workspace:
    """results/<name>/. Its work/ folder holds each job's result under the job's own key."""

    def __init__(self, study: Study, results: Path = Path("results")) -> None:
        self.study, self.folder = study, results / study.name
        self.work = self.folder / "work"
        self.manifest, self.style = self.work / "manifest.json", self.work / "style.json"
        self._budgets: dict[str, list[Path]] = {}
        for plan in sorted(self.work.glob("plan/[!.]*.json")):
            self._budgets.setdefault(plan.stem.rpartition("-")[0], []).append(plan)
        self.design = Design(study, self._finished_equivalent)

    def _finished_equivalent(self, cell: Cell) -> Cell:
        """The same cell under another budget, if its plan fits both: the numbers are the same."""
        for path in self._budgets.get(cell.stem, ()):
            if json.loads(path.read_text(encoding="utf-8"))["work"] <= cell.budget:
                return replace(cell, budget=float(path.stem.rpartition("-")[2]))
        return cell

    def paths(self, jobs: Iterable[Job]) -> list[str]:
        return [str(self.work / job.path) for job in jobs]

    def inputs(self, experiment: str) -> list[str]:
        """Every file that the experiment's analysis depends on."""
        return [str(self.manifest), *self.paths(self.design.jobs_of(experiment))]

    def megabytes(self, key: str) -> int:
        return math.ceil(1.5 * forecast(self.design.jobs[key]).memory / 1e6)

    @cached_property
    def analysis_megabytes(self) -> int:
        return math.ceil(1.5 * analysis_memory(self.design.jobs.values()) / 1e6)

    def minutes(self, key: str) -> int:
        return math.ceil(longest_seconds(self.design.jobs[key]) / 60)

    def write_manifests(self) -> None:
        """Merges and figures depend on these, so any edit that matters makes them rerun."""
        merges = {
            "study": json.loads(self.study.record()),
            "jobs": sorted(self.design.jobs),
            "source": source_digest(*_ANALYSIS_SOURCE),
        }
        style = {
            "figures": self.study.figures.model_dump(),
            "source": source_digest(*_FIGURE_SOURCE),
        }
        write_if_changed(self.manifest, json.dumps(merges, indent=1))
        write_if_changed(self.style, json.dumps(style, indent=1))

    def remove_retired_outputs(self, outputs: Iterable[str]) -> None:
        """Delete what an earlier run wrote for a section that the study no longer has."""
        record = self.work / "outputs.json"
        current = sorted(str(Path(path).relative_to(self.folder)) for path in outputs)
        earlier = json.loads(record.read_text(encoding="utf-8")) if record.exists() else []
        for path in (self.folder / name for name in earlier if name not in current):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        write_if_changed(record, json.dumps(current, indent=1))
