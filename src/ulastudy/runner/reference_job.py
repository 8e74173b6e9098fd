"""The job that finds a subject's reference covariance."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from ulastudy.common.errors import InputError
from ulastudy.runner.job import Job
from ulastudy.runner.store import Store
from ulastudy.sampling.cost import Forecast
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Reference
from ulastudy.targets.references.sampled import reference_covariance

_SAMPLING_SECONDS = 2e-10  # times d² × the gradient's cost / tolerance², as measured
_LONGEST_SAMPLING = 600  # seconds, after which the sampler gives up on the tolerance
_SAMPLING_BYTES = 2000  # for each entry of the covariance: the groups' sums, and their random signs
_EXACT_BYTES = 64  # likewise: the matrix, and the copies that its eigenvalues need


@dataclass(frozen=True)
class ReferenceJob(Job):
    subject: Subject

    kind = rule = "reference"
    priority: ClassVar[int] = 1

    @property
    def label(self) -> str:
        return self.subject.label

    @property
    def sampled(self) -> Subject:
        return self.subject

    def identity(self) -> Any:
        return self.subject.identity(with_chains=False)

    def run(self, store: Store) -> dict[str, Any]:
        subject, generator = self.subject, self.subject.stream("reference").generator
        try:
            return asdict(reference_covariance(subject.target, subject.family.tolerance, generator))
        except InputError as error:
            raise InputError(f"targets.{subject.name}: {error}") from None

    def result(self, store: Store) -> Reference:
        found = store.arrays(self)
        scalars = float(found["error"]), str(found["method"]), float(found["curvature"])
        return Reference(found["covariance"], *scalars)

    def forecast(self) -> Forecast:
        family, target = self.subject.family, self.subject.target
        entries = target.d**2
        if not family.fixed_dimension or target.precisions is not None:
            return Forecast(0, _EXACT_BYTES * entries, 16 * entries)
        seconds = _SAMPLING_SECONDS * entries * target.gradient_cost / family.tolerance**2
        seconds = min(seconds, _LONGEST_SAMPLING)
        return Forecast(seconds, _SAMPLING_BYTES * entries, 16 * entries, stepping=seconds)
