"""All that a user says about a target, and the ways in which its functions may be given."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import model_validator

from ulastudy.common.arrays import Array
from ulastudy.common.settings import Count, Number, OneOrMore, Positive
from ulastudy.targets.base import Family, require_ordered
from ulastudy.targets.readers.matrices import Rows

DENSITY_KEYS = "potential", "log_density", "log_density_and_gradient"  # of which one is given


class Definition(Family):
    d: Count | None = None
    """The dimension; needed unless `parameter_names` or `mode` shows it."""
    potential: Callable[[Array], Any] | None = None
    """f(x) = −log density, up to a constant."""
    log_density: Callable[[Array], Any] | None = None
    """Instead of `potential`: the log density, up to a constant."""
    gradient: Callable[[Array], Any] | None = None
    """The gradient of whichever of the two is given. Without it, JAX differentiates that one."""
    log_density_and_gradient: Callable[[Array], Any] | None = None
    """Instead of all three: one function that returns both."""
    batched: bool | None = None
    """Whether x has shape (..., d) or is one point. By default only `potential` gets batches."""
    parameter_names: Annotated[tuple[str, ...], OneOrMore] | None = None
    """A label for each coordinate."""
    alpha: Positive | None = None
    """A lower bound on the curvature everywhere. Without it, f need not be convex."""
    beta: Positive | None = None
    """An upper bound on the curvature everywhere. The papers' bounds need both alpha and beta."""
    mode: Annotated[tuple[Number, ...], OneOrMore] | None = None
    """The point of highest density; by default it is searched for, from 0."""
    covariance: Rows | None = None
    """Cov(π), if it is known; by default it is sampled."""
    float32: bool = False
    """Pass float32 points to the gradient where that is safe, for about twice the speed."""

    @property
    def dimension(self) -> int:
        return self.d or len(self.parameter_names or self.mode or ())

    @property
    def density_key(self) -> str:
        return next(key for key in DENSITY_KEYS if getattr(self, key) is not None)

    @property
    def uses_jax(self) -> bool:
        return self.gradient is None and self.log_density_and_gradient is None

    @property
    def takes_batches(self) -> bool:
        """Samplers' log densities usually take one point, and such a call is never misread."""
        return self.potential is not None if self.batched is None else self.batched

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(getattr(self, key) is not None for key in DENSITY_KEYS) != 1:
            raise ValueError(f"give exactly one of: {', '.join(DENSITY_KEYS)}")
        if self.log_density_and_gradient is not None and self.gradient is not None:
            raise ValueError("remove `gradient`, since `log_density_and_gradient` gives it")
        if not self.dimension:
            raise ValueError("give the dimension `d`, or `parameter_names`")
        names = self.parameter_names
        if names is not None and not len(names) == len(set(names)) == self.dimension:
            raise ValueError(f"`parameter_names` must be d = {self.dimension} different names")
        if self.alpha and self.beta:
            require_ordered(self.alpha, self.beta)
        return self
