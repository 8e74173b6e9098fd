"""Targets that users define in Python."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, cast

from pydantic import ValidationError

from ulastudy.common.errors import InputError
from ulastudy.common.settings import File, OneOrMore
from ulastudy.targets.base import Family, Target
from ulastudy.targets.user_code.definition import DENSITY_KEYS, Definition
from ulastudy.targets.user_code.diagnostics import starting_points
from ulastudy.targets.user_code.execution import execute
from ulastudy.targets.user_code.fingerprint import Fingerprint
from ulastudy.targets.user_code.fresh_process import difference_when_rebuilt
from ulastudy.targets.user_code.target import UserTarget

_FILE_KEYS = "d", "gradient", "batched", "parameter_names", "alpha", "beta", "mode", "covariance"


def _check(family: Family, target: Target) -> None:
    own = cast(UserTarget, target.original)
    own.check()
    own.check_start(starting_points(family.start, target))


class Functions(Definition):
    """A target from a log density or a potential, as a notebook would define it."""

    @property
    def fixed_dimension(self) -> bool:
        return True

    def build(self, d: int | None = None) -> UserTarget:
        return UserTarget(self)

    def checked(self) -> Target:
        target = super().checked()
        _check(self, target)
        return target


class Python(Family):
    """A file that defines d and log_density(x) or potential(x). It is executed."""

    family: Literal["python"] = "python"
    file: File
    """The Python file; it may also define `gradient`, `alpha`, `beta`, `mode` and more."""
    depends: Annotated[tuple[File, ...], OneOrMore] = ()
    """Further files, any edit of which reruns it even if its probed values stay the same."""
    float32: bool = False
    """Pass float32 points to the gradient where that is safe, for about twice the speed."""

    RUNS_USERS_CODE: ClassVar[bool] = True

    @property
    def files(self) -> list[Path]:
        modules = cast(UserTarget, self.example.original).modules
        return list(dict.fromkeys([self.file, *self.depends, *modules]))

    @property
    def fixed_dimension(self) -> bool:
        return True  # said here, since `files` would have to build the target first

    def build(self, d: int | None = None) -> UserTarget:
        defined, modules = execute(self.file)
        # Of several densities the first counts, since the others may be its helpers.
        density = [key for key in DENSITY_KEYS if key in defined][:1]
        given = {key: defined[key] for key in [*density, *_FILE_KEYS] if key in defined}
        try:
            return UserTarget(Functions(**given, float32=self.float32), modules)
        except ValidationError as error:
            found = "; ".join(" ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            needed = "d, and log_density(x) or potential(x)"
            raise InputError(f"{self.file.name} must define {needed}: {found}") from None

    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.example)

    def checked(self) -> Target:
        target = super().checked()
        if difference := difference_when_rebuilt(self, target.d, Fingerprint.of(target)):
            raise InputError(
                f"{self.file.name} defines another target each time it runs: its {difference} "
                "differs in a new process; seed its random draws, as in np.random.default_rng(0), "
                "or restart Python if you have edited an installed module that it imports"
            )
        _check(self, target)
        return target
