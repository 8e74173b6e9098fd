"""Targets that users define in Python."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import ValidationError

from ulastudy.arrays import Array, operator_norm
from ulastudy.errors import InputError
from ulastudy.settings import Count, File, Number, OneOrMore, Positive
from ulastudy.targets import diagnostics
from ulastudy.targets.base import CurvatureRange, Family, Reference, Target
from ulastudy.targets.calculus import find_mode
from ulastudy.targets.matrices import Rows, positive_definite
from ulastudy.targets.reference import sampled_reference
from ulastudy.targets.user_file import execute


class UserTarget(Target):
    """The user's own potential and gradient, shifted to the mode."""

    gradient_cost = 8.0  # a guess; it sets the number of shards and the time estimate

    def __init__(self, given: "Functions") -> None:
        self.given, self.d, self.alpha, self.beta = given, given.d, given.alpha, given.beta
        around = np.zeros(self.d) if given.mode is None else np.array(given.mode)
        if len(around) != self.d:
            raise InputError(f"`mode` has {len(around)} entries; give d = {self.d}, or remove it")
        diagnostics.check_shapes(given.potential, given.gradient, around, self.beta)
        diagnostics.check_gradient(given.potential, given.gradient, around, self.beta)
        if given.mode is None:
            around = find_mode(given.gradient, around, self.alpha, self.beta)
        self._mode, self._covariance = around, None
        if given.covariance is not None:
            if len(given.covariance) != self.d:
                raise InputError(f"`covariance` is not {self.d} × {self.d}; correct or remove it")
            self._covariance = positive_definite(np.array(given.covariance), "`covariance`")
        near_origin = np.abs(around).max() * self.beta**0.5 < 1e3
        self.single_precision = given.float32 and bool(near_origin)

    @property
    def mode(self) -> Array:
        return self._mode

    def potential(self, x: Array) -> Array:
        return self.given.potential(x + self._mode)

    def gradient(self, x: Array) -> Array:
        slope = self.given.gradient(x + self._mode.astype(x.dtype, copy=False))
        return slope.astype(x.dtype, copy=False)

    def known_reference(self) -> Reference | None:
        if (covariance := self._covariance) is None:
            return None
        # Every error is measured against it, so it is not taken on trust.
        rough = sampled_reference(self, 0.02, np.random.default_rng(0))
        distance = float(operator_norm(covariance - rough.covariance))
        if distance > 3 * rough.error + 1e-3 * rough.norm:
            raise InputError(
                f"`covariance` differs from a sampled one by {distance:.3g} ± {rough.error:.1g} "
                "in operator norm; correct it, or remove it to have it computed"
            )
        return Reference(covariance, 0.0, "supplied", rough.curvature)


class Functions(CurvatureRange):
    """A target from NumPy functions of x with shape (..., d), as a notebook would define them."""

    d: Count
    alpha: Positive
    beta: Positive
    potential: Callable[[Array], Array]
    gradient: Callable[[Array], Array]
    mode: Annotated[tuple[Number, ...], OneOrMore] | None = None
    covariance: Rows | None = None
    float32: bool = False

    @property
    def fixed_dimension(self) -> bool:
        return True

    def build(self, d: int = 0) -> UserTarget:
        return UserTarget(self)

    def check(self, target: Target) -> None:
        diagnostics.check_geometry(self.potential, self.gradient, target)


class Python(Family):
    """A file that defines d, alpha, beta, potential(x) and gradient(x). It is executed."""

    family: Literal["python"] = "python"
    file: File
    """The Python file; it may also define `mode` and `covariance`."""
    depends: Annotated[tuple[File, ...], OneOrMore] = ()
    """Files that it uses from outside its own folder, so that editing them reruns it too."""
    float32: bool = False
    """Pass float32 points to the gradient where that is safe, for about twice the speed."""

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys([self.file, *self.depends, *execute(self.file)[1]]))

    @property
    def fixed_dimension(self) -> bool:
        return True

    def build(self, d: int = 0) -> UserTarget:
        defined = execute(self.file)[0]
        names = ["d", "alpha", "beta", "potential", "gradient", "mode", "covariance"]
        given = {name: defined[name] for name in names if name in defined}
        try:
            return Functions(**given, float32=self.float32).build()
        except ValidationError as error:
            found = "; ".join(" ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            needed = "d, alpha, beta, potential(x) and gradient(x)"
            raise InputError(f"{self.file.name} must define {needed}: {found}") from None

    def check(self, target: Target) -> None:
        assert isinstance(target, UserTarget)
        target.given.check(target)
