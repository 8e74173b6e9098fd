"""What Snakemake runs. Every task is frozen when a run starts, so later edits cannot reach it."""

import pickle
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ulastudy.common.storage import replacing
from ulastudy.sampling.cost import Forecast


@dataclass(frozen=True)
class Task:
    """A call to be made in another process, which alone imports the function."""

    function: str  # module:name
    arguments: tuple[Any, ...]

    def __call__(self) -> None:
        pkgutil.resolve_name(self.function)(*self.arguments)


@dataclass(frozen=True)
class Step:
    """A task that writes files under fixed names, such as an analysis or the report."""

    name: str
    task: Task
    inputs: list[Path]
    outputs: list[Path]
    fingerprint: str  # of all else that decides the outputs; the step reruns when it changes
    cost: Forecast = Forecast(seconds=0)  # noqa: RUF009
    local: bool = False  # too small to send to a cluster


def freeze(path: Path, objects: Mapping[str, Any]) -> None:
    """Each object is pickled on its own, so that a process imports only what its own one needs.

    workflow/scripts/task.py reads this file too.
    """
    frozen = {name: pickle.dumps(each) for name, each in objects.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(pickle.dumps((sys.path, frozen)))


def thaw(path: Path, name: str) -> Any:
    _, frozen = pickle.loads(path.read_bytes())
    return pickle.loads(frozen[name])
