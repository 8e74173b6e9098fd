"""Units of work, each named by a hash of everything that decides its result."""

import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from ulastudy.errors import InputError
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Family, Target
from ulastudy.targets.fingerprint import Fingerprint

PACKAGE = Path(__file__).parents[1]
_FAMILY_SUPPORT = (
    "arrays.py",
    *(f"targets/{name}.py" for name in ("base", "calculus", "quadrature", "reference")),
    "targets/readers/*.py",
    "targets/user_*.py",
)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def source_digest(*patterns: str) -> str:
    """A hash of the package's source files that match the glob patterns."""
    return digest([file_digest(path) for glob in patterns for path in sorted(PACKAGE.glob(glob))])


class Job(ABC):
    """Its result lies at `<kind>/<key><suffix>`, so old and new results can never mix."""

    suffix: ClassVar[str] = ".npz"

    @property
    @abstractmethod
    def kind(self) -> str: ...

    @property
    @abstractmethod
    def label(self) -> str:
        """The cell's values, for people to read."""

    @abstractmethod
    def identity(self) -> Any:
        """The settings, data and source on which the result depends."""

    @property
    def needs(self) -> list["Job"]:
        return []

    @cached_property
    def key(self) -> str:
        return f"{self.label}-{digest(self.kind, self.identity())}"

    @property
    def path(self) -> str:
        return f"{self.kind}/{self.key}{self.suffix}"


def with_needs(jobs: list[Job]) -> list[Job]:
    """The jobs and all that they need, each once, in an order in which they can run."""
    ordered: dict[str, Job] = {}
    for job in jobs:
        ordered |= {needed.key: needed for needed in with_needs(job.needs)} | {job.key: job}
    return list(ordered.values())


def share(total: int, index: int, parts: int) -> range:
    """Part `index` of range(total), cut into nearly equal parts."""
    return range(total * index // parts, total * (index + 1) // parts)


@dataclass(frozen=True)
class Subject(Job):
    """A named target in one dimension. As a job, it computes the reference covariance."""

    name: str
    family: Family
    d: int
    seed: int

    @property
    def kind(self) -> str:
        return "reference"

    @property
    def label(self) -> str:
        return f"{self.name}_d{self.d}"

    def identity(self) -> Any:
        code = file_digest(Path(inspect.getfile(type(self.family))))
        return (
            self.seed,
            self.family.model_dump(exclude=self.family.CHAIN_KEYS),
            list(self._file_digests.values()),
            self._fingerprint.digest if self._fingerprint else None,
            [code, source_digest(*_FAMILY_SUPPORT)],
        )

    def chain_identity(self) -> Any:
        """What chains on this target depend on, beyond their own settings."""
        chain = self.family.model_dump(include=self.family.CHAIN_KEYS)
        return self.key, chain, source_digest("sampling/*.py", "theory/gaussian.py")

    @cached_property
    def _file_digests(self) -> dict[Path, str]:
        return {path: file_digest(path) for path in self.family.files}

    @cached_property
    def _fingerprint(self) -> Fingerprint | None:
        return self.family.fingerprint(self.d)

    @cached_property
    def target(self) -> Target:
        if any(file_digest(path) != known for path, known in self._file_digests.items()):
            raise InputError(f"a file of target {self.name!r} changed during the run; run again")
        target = self.family.shared_target(self.d)
        if self._fingerprint and (difference := self._fingerprint.difference(target)):
            raise InputError(
                f"target {self.name!r} changed during the run: its {difference} is not what it was "
                "at the start. If you edited its data, run again; otherwise seed its random "
                "draws, and let every machine read the same data"
            )
        return target

    def stream(self, *labels: str | float | None) -> Stream:
        return Stream(self.seed, self.name, self.d, *labels)

    def __getstate__(self) -> dict[str, Any]:
        """Each process builds the target anew, and compares it with what this one found."""
        found = {"_file_digests": self._file_digests, "_fingerprint": self._fingerprint}
        return {name: value for name, value in vars(self).items() if name != "target"} | found


def subjects(
    families: dict[str, Family], dimensions: tuple[int, ...] | None, seed: int
) -> list[Subject]:
    return [
        Subject(name, family, d, seed)
        for name, family in families.items()
        for d in ([family.shared_target(0).d] if family.fixed_dimension else dimensions or ())
    ]
