"""What advice is asked for."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ulastudy.common.settings import Count, Positive, Settings
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Reference


class Goal(Settings):
    # Below this range a recipe takes years, and a measured law ends.
    epsilon: Annotated[Positive, Field(ge=1e-4, le=0.5)]
    processors: Annotated[Count, Field(le=10**9)]
    delta: Annotated[Positive, Field(ge=0.001, le=0.5)]
    max_seconds: Positive


@dataclass(frozen=True)
class Question:
    subject: Subject
    reference: Reference
    goal: Goal

    @property
    def epsilon(self) -> float:
        """In the target's own units."""
        return self.goal.epsilon * self.reference.norm

    def dynamics(self, step_size: float) -> Dynamics:
        return Dynamics.of(self.subject.family, self.subject.target, self.reference, step_size)
