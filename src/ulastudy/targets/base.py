"""The contract that every target meets."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Discriminator, Field, PrivateAttr, Tag, model_validator

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.common.calculus import Gradient, difference_step, hessian, inverse_hessian
from ulastudy.common.settings import AnyCase, NonNegative, Number, OneOrMore, Positive, Settings
from ulastudy.common.signatures import SelfDescribing, without_parameters
from ulastudy.common.usage import Usage
from ulastudy.targets.curvature import Landscape

if TYPE_CHECKING:
    from ulastudy.targets.user_code.fingerprint import Fingerprint


@dataclass(frozen=True)
class Reference:
    """Cov(π), against which errors are measured."""

    covariance: Array
    error: float  # of the covariance, in operator norm
    method: str
    curvature: float  # the largest that π's draws meet; at most a promised β

    @classmethod
    def guessed(cls, target: "Target") -> "Reference":
        """For forecasts, which need only the eigenvalues."""
        return cls(np.diag(target.spread), 0, "guess", 1 / float(target.spread.min()))

    @cached_property
    def norm(self) -> float:
        return float(operator_norm(self.covariance))


class Target(ABC):
    """A density π ∝ exp(−f) on ℝᵈ, with αI ⪯ ∇²f ⪯ βI if `curvature_is_promised`.

    `potential` and `gradient` take points of shape (..., d) in the working frame: measured from the
    mode, so that a far-off mode costs no precision, and along the columns of `basis`.
    """

    d: int
    alpha: float
    beta: float
    curvature_is_promised: bool = True  # or else α and β were measured, and bound nothing
    single_precision = True  # whether the gradient may be evaluated in float32
    gradient_cost = 1.0  # time per coordinate, relative to a Gaussian's whole step
    fewest_points = 16  # below which a call of the gradient gets no quicker
    supplied_covariance: Array | None = None  # Cov(π), if the user states it beside f
    precisions: Array | None = None  # of the coordinates, if π is Gaussian
    linear_growth: tuple[float, float] = 0, 0  # a and b with f(x) ≥ a|x| − b, if α = 0 and known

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
        """The working frame's axes in the user's coordinates, if they differ.

        They are orthonormal unless the target is preconditioned.
        """
        return None

    @property
    def names(self) -> list[str] | range:
        """What the user calls each coordinate."""
        return range(self.d)

    def points_for_user(self, points: Array) -> Array:
        """From the working frame to the user's coordinates."""
        return np.asarray(self.mode + (points if self.basis is None else points @ self.basis.T))

    def covariance_for_user(self, covariance: Array) -> Array:
        basis = self.basis
        return covariance if basis is None else np.asarray(basis @ covariance @ basis.T)

    def error_for_user(self, error: float) -> float:
        """A bound on a covariance's error in the user's coordinates, from one in the frame."""
        return error

    def offset_from_user(self, offset: Array) -> Array:
        """x − x*, from the user's coordinates to the working frame."""
        return offset if self.basis is None else np.asarray(self.basis.T @ offset)

    @property
    def original(self) -> "Target":
        """The target as its family built it, before any preconditioning."""
        return self

    @property
    def axis_curvatures(self) -> Array | None:
        """The Hessian at the mode, if it is known to be diagonal. One number may stand for all."""
        return self.precisions

    @property
    def hessian_bound(self) -> Array | None:
        """A matrix that bounds ∇²f from above, if one is known that is tighter than βI."""
        return None

    @property
    def difference_step(self) -> float:
        """For second derivatives near the mode."""
        return difference_step(self.beta, float(np.abs(self.mode).max()))

    def laplace_covariance(self) -> Array:
        """The inverse Hessian at the mode: a first guess, never a reference."""
        matrix = hessian(self.gradient, np.zeros(self.d), self.difference_step)
        return inverse_hessian(matrix, self.alpha)

    @property
    def divergent_step(self) -> float:
        """The step size from which ULA is certain to diverge."""
        return 2 / self.alpha if self.alpha else np.inf

    @property
    def factor(self) -> "Target | None":
        """The target in one dimension, if π is the product of d copies of it."""
        return None

    @property
    def variance_bound(self) -> float:
        """An upper bound on ‖Cov π‖."""
        return 1 / self.alpha if self.alpha else math.inf

    @cached_property
    def spread(self) -> Array:
        """A quick guess of the eigenvalues of Cov π, for forecasts."""
        if self.precisions is not None:
            return 1 / self.precisions
        known = math.isfinite(self.variance_bound)
        return np.broadcast_to(self.variance_bound if known else 1 / self.beta, self.d)

    @property
    def spread_is_exact(self) -> bool:
        return self.precisions is not None or self.factor is not None

    def known_reference(self) -> Reference | None:
        """Cov(π) in the working frame, if it can be had without sampling."""
        return None

    @property
    def landscape(self) -> Landscape:
        """f and ∇f for points so far out that an overflow there is no fault."""
        return Landscape(self.potential, self.gradient)

    def gradient_for_chains(self, step_size: float, is_stable: bool) -> Gradient:
        """A target that watches its values can tell its own faults from a chain's divergence."""
        return self.gradient


class Offset(Settings):
    """A fixed start away from the mode."""

    offset: Annotated[tuple[Number, ...], OneOrMore, Field(min_length=1)]
    """A distance along the top eigenvector of Cov(π), or all d coordinates of x₀ − x*."""

    def in_frame_of(self, target: Target) -> Array:
        """The one distance, or the d coordinates in the target's working frame."""
        offset = np.array(self.offset)
        return target.offset_from_user(offset) if 1 < len(offset) == target.d else offset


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


@dataclass
class _Built:
    """The targets of a family and of its copies, which differ only in how their chains run."""

    targets: dict[tuple[int | None, bool], Target] = field(default_factory=dict, compare=False)
    usage: Usage = field(default=Usage(0, 0), compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's functions cannot be pickled, so another process starts empty."""
        return _Built, ()


class Family(Settings, ABC, metaclass=SelfDescribing):
    """A target as a study file describes it, with the way its chains start and see gradients."""

    model_config = ConfigDict(json_schema_extra=without_parameters)

    start: Start = "mode"
    """The mode x*; `spiked`, N(x*, (d/α) uuᵀ) for the top eigenvector u; or `{offset: ...}`."""
    sigma: NonNegative = 0.0
    """Standard deviation per coordinate of the noise added to each gradient."""
    noise: Annotated[Literal["gaussian", "bounded"], AnyCase] = "gaussian"
    """The law of that noise; `bounded` is ±sigma with equal probability."""
    tolerance: Annotated[Positive, Field(le=0.1)] = 0.003
    """Error allowed in a sampled reference covariance, relative to its norm."""
    precondition: bool = False
    """Run chains and measure errors where the Hessian at the mode is the identity."""

    # The keys that shape the chains but leave π and its reference alone.
    CHAIN_KEYS: ClassVar[set[str]] = {"start", "sigma", "noise", "minibatch"}
    RUNS_USERS_CODE: ClassVar[bool] = False

    _built: _Built = PrivateAttr(default_factory=_Built)

    @abstractmethod
    def build(self, d: int) -> Target:
        """The target in dimension d, which a family of fixed dimension ignores."""

    def target(self, d: int) -> Target:
        """`build`, preconditioned if asked for. Only once, since building may read a large file."""
        from ulastudy.targets.preconditioned import Preconditioned  # which builds on this module

        slot = None if self.fixed_dimension else d, self.precondition
        if slot not in self._built.targets:
            before = Usage.so_far()
            built = self.build(d)
            self._built.targets[slot] = Preconditioned(built) if self.precondition else built
            self._built.usage = Usage(*map(max, self._built.usage, Usage.so_far().since(before)))
        return self._built.targets[slot]

    @property
    def building(self) -> Usage:
        """The most that building a target has taken here. Every job builds its own."""
        return self._built.usage

    @property
    def example(self) -> Target:
        """The target in its fixed dimension, or else in a small one."""
        return self.target(2)

    def fingerprint(self) -> "Fingerprint | None":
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

    def has_exact_law(self, target: Target) -> bool:
        """Whether every iterate is Gaussian, so that EP-ULA's estimate is Wishart."""
        return target.precisions is not None and (self.noise == "gaussian" or not self.sigma)

    def gradient_estimate(
        self, target: Target, step_size: float, generator: np.random.Generator
    ) -> Gradient:
        """The gradient as the chains evaluate it, before the noise `sigma` is added."""
        is_stable = target.curvature_is_promised and step_size * target.beta < 2
        return target.gradient_for_chains(step_size, is_stable)

    def variance_proxy(self, target: Target) -> float:
        """σ² of Paper B's (6.2), for all the gradient noise together."""
        return self.sigma**2

    def checked(self) -> Target:
        """`example`, built anew in case a file was edited. Raises InputError for any fault."""
        self._built.targets.clear()
        return self.example


class CurvatureRange(Family):
    """A family whose α and β are its parameters."""

    alpha: Positive = 1.0
    """Least curvature."""
    beta: Positive = 1.0
    """Greatest curvature."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        require_ordered(self.alpha, self.beta)
        return self


def require_ordered(alpha: float, beta: float) -> None:
    if beta < alpha:
        raise ValueError(
            f"beta = {beta:g} is below alpha = {alpha:g}; "
            "beta is the greatest curvature, so raise it or swap the two"
        )
