"""Where a study's files lie, and what keeps them from going stale or overwriting a user's."""

import hashlib
import json
import math
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ulastudy.common.digests import digest
from ulastudy.common.storage import write_if_changed
from ulastudy.runner.job import Job
from ulastudy.runner.ownership import read_ledger, require_room
from ulastudy.runner.store import Store
from ulastudy.runner.tasks import Step, Task, freeze
from ulastudy.runner.timing import timed_forecasts
from ulastudy.sampling.cost import INTERPRETER_BYTES, Forecast

STYLE, MANIFEST, _FINISHED = "work/style.json", "work/manifest.json", "work/finished.txt"
SUMMARY = "summary.txt"
_TIDY, _FINISH = "tidy", "finish"  # the first and the last step
STARTING_SECONDS = 0.55  # for a job to load Python and this package, and to merge its result
_SNAKEMAKE_BYTES = 450e6  # on a cluster, two Snakemake processes share each job's allocation
_COMPILER_BYTES = 250e6  # any job may be the first on its node to need the noise kernel
# Forecasts are rough, and a job that passes what it declared is killed.
_MEMORY_MARGIN, _TIME_MARGIN, _BUDGET_MARGIN = 1.5, 10, 3
_LEAST_SECONDS = 300  # a shared file system can take minutes to load Python


def _manifests_digest(manifests: Iterable[bytes]) -> str:
    return digest([hashlib.sha256(manifest).hexdigest() for manifest in manifests])


def holds_current_results(folder: Path) -> bool:
    """Whether the study in `folder` ran to its end after its last edit."""
    with suppress(OSError):
        manifests = [(folder / name).read_bytes() for name in (MANIFEST, STYLE)]
        return (folder / _FINISHED).read_bytes() == _manifests_digest(manifests).encode()
    return False


def log_file(folder: Path, task: str) -> Path:
    """No list of our files covers the first and the last step, so they log where all is ours."""
    return folder / ("work/steps" if task in (_TIDY, _FINISH) else "logs") / f"{task}.log"


def resources(cost: Forecast) -> dict[str, int]:
    """What a job or step declares to a cluster, in megabytes and minutes."""
    memory = _MEMORY_MARGIN * (INTERPRETER_BYTES + cost.memory) + _SNAKEMAKE_BYTES
    memory += _COMPILER_BYTES
    seconds = max(_TIME_MARGIN * cost.seconds, _BUDGET_MARGIN * cost.budget_seconds)
    return {
        "mem_mb": math.ceil(memory / 1e6),
        "runtime": math.ceil((_LEAST_SECONDS + seconds) / 60),
    }


class Workspace:
    """results/<name>/, with the jobs and steps that fill it. Making one changes no file.

    `unlisted` picks our files among the given names, in a folder that has no list of them.
    """

    def __init__(
        self,
        folder: Path,
        jobs: dict[str, Job],
        steps: list[Step],
        manifests: dict[str, Any],
        unlisted: Callable[[set[str]], set[str]],
    ) -> None:
        self.folder, self.jobs, self.store = folder, jobs, Store(folder / "work")
        self._manifests = {name: json.dumps(each, indent=1) for name, each in manifests.items()}
        self._version = _manifests_digest(text.encode() for text in self._manifests.values())
        self.steps = self._between_tidying_and_finishing(steps, unlisted)
        costs = timed_forecasts(jobs)
        costs |= {step.name: step.cost for step in self.steps}
        self.resources = {name: resources(cost) for name, cost in costs.items()}
        self.seconds_by_log = {
            self.log(name): STARTING_SECONDS + cost.seconds for name, cost in costs.items()
        }

    def _between_tidying_and_finishing(
        self, steps: list[Step], unlisted: Callable[[set[str]], set[str]]
    ) -> list[Step]:
        """Snakemake ignores a module's `onstart` and `onsuccess`, so both are steps too."""
        names = {
            step.name: [
                path.relative_to(self.folder).as_posix()
                for path in (*step.outputs, self.log(step.name))
            ]
            for step in steps
        }
        wanted = {name for each in names.values() for name in each}
        owned, tidied = (
            read_ledger(self.folder) or unlisted(wanted),
            self.folder / "work/steps/tidied",
        )
        require_room(self.folder, wanted, owned, mend="give the study another `name`")

        logs = {self.log(step.name).relative_to(self.folder).as_posix() for step in steps}
        tidy = Task("ulastudy.runner.ownership:retire", (self.folder, owned, wanted, logs, tidied))
        ordered = [Step(_TIDY, tidy, [], [tidied], digest(sorted(wanted)), local=True)]
        for step in steps:
            writing = self.folder, step.name, step.outputs, step.task
            write = Task("ulastudy.runner.checksums:write_and_checksum", writing)
            arguments = self.folder, step.name, names[step.name], write
            task = Task("ulastudy.runner.ownership:record_and_write", arguments)
            ordered.append(replace(step, task=task, inputs=[tidied, *step.inputs]))
        outputs = [path for step in steps for path in step.outputs]
        finished = self.folder / _FINISHED
        finish = Task("ulastudy.common.storage:write_text", (finished, self._version))
        return [*ordered, Step(_FINISH, finish, outputs, [finished], self._version, local=True)]

    def log(self, task: str) -> Path:
        return log_file(self.folder, task)

    def current_summary(self) -> Path | None:
        """The file of the findings, if the study has run to its end since its last edit."""
        summary = self.folder / SUMMARY
        return summary if holds_current_results(self.folder) and summary.exists() else None

    def stamp(self, step: str) -> Path:
        """A file that changes whenever the step should rerun, whatever Snakemake remembers."""
        return self.folder / f"work/steps/{step}.txt"

    def prepare(self) -> Path:
        """Make the folder ready for a run. Returns the file that holds this and every task."""
        self._discard_damaged_results()
        self.write_stamps()
        tasks = {step.name: step.task for step in self.steps}
        for key, job in self.jobs.items():
            tasks[key] = Task("ulastudy.runner.store:Store.run", (self.store, job))
        frozen = Path(f".snakemake/ulastudy/{self._version}.pickle").absolute()
        freeze(frozen, {"workspace": self, **tasks})
        return frozen

    def _discard_damaged_results(self) -> None:
        for job in self.jobs.values():
            if (path := self.store.path(job)).exists() and not self.store.is_whole(job):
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
