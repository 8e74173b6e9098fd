"""Reading the results of finished jobs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ulastudy.arrays import Array
from ulastudy.experiments.plan import Plan
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.storage import PathLike
from ulastudy.study.cells import Cell
from ulastudy.study.jobs import Job, Subject
from ulastudy.targets import Reference


class Store:
    """The given files, found by the keys of the jobs that wrote them."""

    def __init__(self, paths: Iterable[PathLike]) -> None:
        self._paths = {Path(path).stem: Path(path) for path in paths}

    def arrays(self, job: Job, *names: str) -> dict[str, Array]:
        """The named arrays, or all of them."""
        with np.load(self._paths[job.key]) as file:
            return {name: file[name] for name in file if name in names or not names}

    def reference(self, subject: Subject) -> Reference:
        found = self.arrays(subject)
        scalars = float(found["error"]), str(found["method"]), float(found["curvature"])
        return Reference(found["covariance"], *scalars)

    def plan(self, cell: Cell) -> Plan:
        return Plan.from_json(self._paths[cell.key].read_text(encoding="utf-8"))

    def dynamics(self, cell: Cell) -> Dynamics:
        subject, step_size = cell.subject, self.plan(cell).step_size
        return Dynamics.of(subject.family, subject.target, self.reference(subject), step_size)
