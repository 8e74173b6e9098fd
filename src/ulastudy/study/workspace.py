"""Where a study's files lie, and what keeps them from going stale or overwriting a user's."""

import hashlib
import json
import math
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ulastudy.errors import InputError
from ulastudy.experiments.store import Store
from ulastudy.runner.ownership import read_ledger, require_room
from ulastudy.runner.tasks import Step, Task, freeze
from ulastudy.storage import write_if_changed
from ulastudy.study.cells import Cell
from ulastudy.study.design import Design
from ulastudy.study.forecast import analysis_memory, forecast, longest_seconds
from ulastudy.study.jobs import Job, digest
from ulastudy.study.model import Study
from ulastudy.study.outputs import OUTPUTS
from ulastudy.study.steps import dataset_files, steps_of, summary_files

STYLE, MANIFEST, _FINISHED = "work/style.json", "work/manifest.json", "work/finished.txt"
_MEMORY_MARGIN = 1.5  # forecasts are rough
_SNAKEMAKE_BYTES = 300e6  # on a cluster, two Snakemake processes share each job's allocation
_LEAST_STEP_MINUTES, _STEP_MINUTES_PER_JOB = 30, 0.05  # tens of times what analyses take


def _manifests_digest(manifests: Iterable[bytes]) -> str:
    return digest([hashlib.sha256(manifest).hexdigest() for manifest in manifests])


def holds_current_results(folder: Path) -> bool:
    """Whether the study in `folder` ran to its end after its last edit."""
    with suppress(OSError):
        manifests = [(folder / name).read_bytes() for name in (MANIFEST, STYLE)]
        return (folder / _FINISHED).read_bytes() == _manifests_digest(manifests).encode()
    return False


def files_by_record(folder: Path) -> set[str]:
    """The summary files of the study that a folder's datasets record, for want of a list."""
    for path in (folder / file for name in OUTPUTS for file in dataset_files(name)):
        if path.is_file():
            from ulastudy.netcdf import read_dataset  # slow to import, and seldom needed

            with suppress(InputError):
                return set(summary_files(json.loads(read_dataset(path).attrs["study"])))
    return set()


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            return "work" in json.loads(path.read_bytes())
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return False


def _megabytes(forecast_bytes: float) -> int:
    return math.ceil((_MEMORY_MARGIN * forecast_bytes + _SNAKEMAKE_BYTES) / 1e6)


class Workspace:
    """results/<name>/. Its work/ folder holds each job's result under the job's own key."""

    def __init__(self, study: Study, results: Path = Path("results")) -> None:
        self.study, self.folder = study, results / study.name
        self.work = self.folder / "work"
        self._budgets: dict[str, list[Path]] = {}
        for plan in filter(_is_whole, sorted(self.work.glob("plan/[!.]*.json"))):
            self._budgets.setdefault(plan.stem.rpartition("-")[0], []).append(plan)
        self.design = Design(study, self._finished_equivalent)
        self.jobs = self.design.jobs
        self.resources = {key: self._resources(job) for key, job in self.jobs.items()}
        self.step_megabytes = _megabytes(analysis_memory(self.jobs.values()))
        self.step_minutes = math.ceil(_LEAST_STEP_MINUTES + _STEP_MINUTES_PER_JOB * len(self.jobs))

        steps = steps_of(self.design, self.folder)
        manifest = {
            "study": json.loads(study.record()),
            "steps": {step.name: step.fingerprint for step in steps},
        }
        self._manifests = {
            MANIFEST: json.dumps(manifest, indent=1),
            STYLE: json.dumps({"figures": study.figures.model_dump()}, indent=1),
        }
        self._version = _manifests_digest(text.encode() for text in self._manifests.values())
        self.finished = self.folder / _FINISHED
        self.steps = self._between_tidying_and_finishing(steps)

    def _between_tidying_and_finishing(self, steps: list[Step]) -> list[Step]:
        """Snakemake ignores a module's `onstart` and `onsuccess`, so both are steps too."""
        names = {
            step.name: [
                path.relative_to(self.folder).as_posix()
                for path in (*step.outputs, self.log(step.name))
            ]
            for step in steps
        }
        wanted = {name for each in names.values() for name in each}
        owned, tidied = self._owned(wanted), self.work / "steps/tidied"
        require_room(self.folder, wanted, owned, mend="give the study another `name`")

        tidy = Task("ulastudy.runner.ownership:retire", (self.folder, owned, wanted, tidied))
        ordered = [Step("tidy", tidy, [], [tidied], digest(sorted(wanted)), local=True)]
        for step in steps:
            arguments = self.folder, step.name, names[step.name], step.task
            task = Task("ulastudy.runner.ownership:record_and_write", arguments)
            ordered.append(replace(step, task=task, inputs=[tidied, *step.inputs]))
        outputs = [path for step in steps for path in step.outputs]
        finish = Task("ulastudy.storage:write_text", (self.finished, self._version))
        return [*ordered, Step("finish", finish, outputs, [self.finished], self._version, True)]

    def _owned(self, names: set[str]) -> set[str]:
        if owned := read_ledger(self.folder):
            return owned
        if owned := files_by_record(self.folder):
            owned |= {name for name in names if name.startswith(("cells/", "targets/", "logs/"))}
        return owned

    def _finished_equivalent(self, cell: Cell) -> Cell:
        """The same cell under another budget, if its plan fits both: the numbers are the same."""
        for path in self._budgets.get(cell.stem, ()):
            if json.loads(path.read_text(encoding="utf-8"))["work"] <= cell.budget:
                return replace(cell, budget=float(path.stem.rpartition("-")[2]))
        return cell

    @staticmethod
    def _resources(job: Job) -> dict[str, int]:
        minutes = math.ceil(longest_seconds(job) / 60)
        return {"mem_mb": _megabytes(forecast(job).memory), "runtime": minutes}

    def paths(self, jobs: Iterable[Job]) -> list[Path]:
        return [self.work / job.path for job in jobs]

    def log(self, task: str) -> Path:
        return self.folder / f"logs/{task}.log"

    def stamp(self, step: str) -> Path:
        """A file that changes whenever the step should rerun, whatever Snakemake remembers."""
        return self.work / f"steps/{step}.txt"

    def prepare(self) -> Path:
        """Make the folder ready for a run. Returns the file that holds this and every task."""
        self._discard_damaged_results()
        self.write_stamps()
        tasks = {step.name: step.task for step in self.steps}
        for key, job in self.jobs.items():
            arguments = job, Store(self.paths(job.needs)), self.work / job.path
            tasks[key] = Task("ulastudy.experiments.run:run_job", arguments)
        frozen = Path(f".snakemake/ulastudy/{self._version}.pickle").absolute()
        freeze(frozen, {"workspace": self, **tasks})
        return frozen

    def _discard_damaged_results(self) -> None:
        for path in self.paths(self.jobs.values()):
            if path.exists() and not _is_whole(path):
                print(f"{path} is damaged, and will be computed again.", file=sys.stderr)
                path.unlink()
                # Snakemake makes a missing file again only for a step that has to run.
                for step in (step for step in self.steps if path in step.inputs):
                    self.stamp(step.name).unlink(missing_ok=True)

    def write_stamps(self) -> None:
        for step in self.steps:
            write_if_changed(self.stamp(step.name), step.fingerprint)
        for name, text in self._manifests.items():
            write_if_changed(self.folder / name, text)
