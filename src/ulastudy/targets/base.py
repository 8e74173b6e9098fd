"""The contract that every target meets."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from ulastudy.arrays import Array, operator_norm
from ulastudy.settings import AnyCase, NonNegative, Number, OneOrMore, Positive, Settings

if TYPE_CHECKING:
    from ulastudy.targets.fingerprint import Fingerprint


@dataclass(frozen=True)
class Reference:
    """Cov(π), against which errors are measured."""

    covariance: Array
    error: float  # of the covariance, in operator norm
    method: str
    curvature: float  # the largest that π's draws meet; at most β

    @cached_property
    def norm(self) -> float:
        return float(operator_norm(self.covariance))


class Target(ABC):
    """A density π ∝ exp(−f) on ℝᵈ, with αI ⪯ ∇²f ⪯ βI.

    `potential` and `gradient` take points of shape (..., d) in the working frame: measured from the
    mode, so that a far-off mode costs no precision, and along the columns of `basis`.
    """

    d: int
    alpha: float
    beta: float
    single_precision = True  # whether the gradient may be evaluated in float32
    gradient_cost = 1.0  # time per coordinate, relative to a Gaussian's whole step
    supplied_covariance: Array | None = None  # Cov(π), if the user states it beside f

    @abstractmethod
    def potential(self, x: Array) -> Array:
        """f(x), up to a constant."""

    @abstractmethod
    def gradient(self, x: Array) -> Array:
        """∇f(x), in the dtype of x, which it leaves unchanged."""

    @property
    def mode(self) -> Array:
        """x*, in the user's coordinates."""
        return np.zeros(self.d)

    @property
    def basis(self) -> Array | None:
        """The working frame's axes in the user's coordinates, if they differ."""
        return None

    @property
    def divergent_step(self) -> float:
        """The step size from which ULA is certain to diverge."""
        return 2 / self.alpha if self.alpha else np.inf

    def known_reference(self) -> Reference | None:
        """Cov(π) in the working frame, if it can be had without sampling."""
        return None

    def probe(self, points: Array) -> tuple[Array, Array]:
        """f and ∇f at rows of points, some so far out that an overflow there is no fault."""
        return self.potential(points), self.gradient(points)

    def running_chains(self, step_size: float) -> AbstractContextManager[None]:
        """Entered while chains run, so that a target can tell its faults from their divergence."""
        return nullcontext()


class Offset(Settings):
    """A fixed start away from the mode."""

    offset: Annotated[tuple[Number, ...], OneOrMore, Field(min_length=1)]
    """A distance along the top eigenvector of Cov(π), or all d coordinates of x₀ − x*."""


def _kind_of_start(start: object) -> str | None:
    if isinstance(start, dict | Offset):
        return "moved"
    return "named" if start in ("mode", "spiked") else None


Start = Annotated[
    Annotated[Literal["mode", "spiked"], Tag("named")] | Annotated[Offset, Tag("moved")],
    Discriminator(
        _kind_of_start,
        custom_error_type="start",
        custom_error_message="use mode, spiked or {offset: 3}",
    ),
    AnyCase,
]


class Family(Settings, ABC):
    """A target as a study file describes it, with the way its chains start and see gradients."""

    start: Start = "mode"
    """The mode x*; `spiked`, N(x*, (d/α) uuᵀ) for the top eigenvector u; or `{offset: ...}`."""
    sigma: NonNegative = 0.0
    """Standard deviation per coordinate of the noise added to each gradient."""
    noise: Annotated[Literal["gaussian", "bounded"], AnyCase] = "gaussian"
    """The law of that noise; `bounded` is ±sigma with equal probability."""
    tolerance: Annotated[Positive, Field(le=0.1)] = 0.003
    """Error allowed in a sampled reference covariance, relative to its norm."""

    # The keys that shape the chains but leave π and its reference alone.
    CHAIN_KEYS: ClassVar[set[str]] = {"start", "sigma", "noise", "minibatch"}

    @abstractmethod
    def build(self, d: int) -> Target:
        """The target in dimension d, which a family of fixed dimension ignores."""

    def shared_target(self, d: int) -> Target:
        """Like `build`, but a family that is costly to build may return the one last checked."""
        return self.build(d)

    def fingerprint(self, d: int) -> "Fingerprint | None":
        """The target's values, for a family that its settings and `files` do not fully determine.

        They enter the key of every job, and each job compares the target that it builds with them.
        """
        return None

    @property
    def files(self) -> list[Path]:
        """The user's files on which the target depends."""
        return []

    @property
    def fixed_dimension(self) -> bool:
        return bool(self.files)

    @property
    def exact_gradient(self) -> bool:
        return not self.sigma

    def check(self, target: Target) -> None:
        """Raise InputError if a built target breaks its promises. Run once, before any job."""


class CurvatureRange(Family):
    """A family whose α and β are its parameters."""

    alpha: Positive = 1.0
    """Least curvature."""
    beta: Positive = 1.0
    """Greatest curvature."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.beta < self.alpha:
            raise ValueError(
                f"beta = {self.beta:g} is below alpha = {self.alpha:g}; "
                "beta is the greatest curvature, so raise it or swap the two"
            )
        return self
