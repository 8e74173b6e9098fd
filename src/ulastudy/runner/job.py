"""Units of work, each named by a hash of everything that decides its result."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from ulastudy.common.digests import code_digest, digest
from ulastudy.sampling.cost import Forecast
from ulastudy.sampling.subject import Subject

if TYPE_CHECKING:
    from ulastudy.runner.store import Store


class Job(ABC):
    """Its result is stored under its key, so old and new results can never mix."""

    priority: ClassVar[int] = 0  # higher ones start first

    @property
    @abstractmethod
    def kind(self) -> str:
        """Jobs of one kind share a folder and a Snakemake rule."""

    @property
    def rule(self) -> str:
        return f"simulate_{self.kind}"

    @property
    @abstractmethod
    def label(self) -> str:
        """Its cell's values, for people to read. They are part of the key."""

    @property
    def extent(self) -> str:
        """What makes it large, for the message that refuses it."""
        return self.label

    @property
    def needs(self) -> list["Job"]:
        return []

    @property
    def sampled(self) -> Subject | None:
        """The subject that it builds, if any."""
        return self.needs[0].sampled if self.needs else None

    @abstractmethod
    def identity(self) -> Any:
        """The settings and data that decide the result, beyond its label, needs and code."""

    @abstractmethod
    def run(self, store: "Store") -> dict[str, Any]:
        """The result, as named arrays. `store` holds the results of `needs`."""

    @abstractmethod
    def forecast(self) -> Forecast: ...

    @cached_property
    def key(self) -> str:
        return self._hashed_label()

    def _hashed_label(self) -> str:
        code, needs = code_digest(type(self).__module__), [job.key for job in self.needs]
        return f"{self.label}-{digest(self.kind, self.identity(), needs, code)}"


def with_needs(jobs: list[Job]) -> list[Job]:
    """The jobs and all that they need, each once, in an order in which they can run."""
    ordered: dict[str, Job] = {}
    for job in jobs:
        ordered |= {needed.key: needed for needed in with_needs(job.needs)} | {job.key: job}
    return list(ordered.values())
