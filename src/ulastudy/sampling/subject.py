"""A named target in one dimension, which every process of a run must find the same."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ulastudy.common.digests import code_digest, file_digest
from ulastudy.common.errors import InputError
from ulastudy.sampling.noise import Stream
from ulastudy.targets.base import Family, Target
from ulastudy.targets.user_code.fingerprint import Fingerprint


@dataclass(frozen=True)
class Subject:
    name: str
    family: Family
    d: int
    seed: int

    @property
    def label(self) -> str:
        return f"{self.name}_d{self.d}"

    def identity(self, with_chains: bool) -> Any:
        """The settings, data and code that decide π, and perhaps also the chains that sample it."""
        return (
            self.seed,
            self.family.model_dump(exclude=set() if with_chains else self.family.CHAIN_KEYS),
            list(self._file_digests.values()),
            self._fingerprint.digest if self._fingerprint else None,
            code_digest(type(self.family).__module__),
        )

    @cached_property
    def _file_digests(self) -> dict[Path, str]:
        return {path: file_digest(path) for path in self.family.files}

    @cached_property
    def _fingerprint(self) -> Fingerprint | None:
        return self.family.fingerprint()

    @cached_property
    def target(self) -> Target:
        if any(file_digest(path) != known for path, known in self._file_digests.items()):
            raise InputError(f"a file of target {self.name!r} changed during the run; run again")
        target = self.family.target(self.d)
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
