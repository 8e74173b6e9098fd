"""Targets that users define in Python."""

from pathlib import Path
from typing import Annotated, Literal, cast

from pydantic import ValidationError

from ulastudy.common.errors import InputError
from ulastudy.common.settings import File, OneOrMore
from ulastudy.targets.base import Family, Target
from ulastudy.targets.user_code.execution import execute
from ulastudy.targets.user_code.fingerprint import Fingerprint
from ulastudy.targets.user_code.fresh_process import difference_when_rebuilt
from ulastudy.targets.user_code.target import Definition, UserTarget


class Functions(Definition):
    """A target from NumPy functions of x with shape (..., d), as a notebook would define them."""

    @property
    def fixed_dimension(self) -> bool:
        return True

    def build(self, d: int | None = None) -> UserTarget:
        return UserTarget(self)

    def checked(self) -> Target:
        target = cast(UserTarget, super().checked())
        target.check(self.start)
        return target


class Python(Family):
    """A file that defines d, alpha, beta, potential(x) and gradient(x). It is executed."""

    family: Literal["python"] = "python"
    file: File
    """The Python file; it may also define `mode` and `covariance`."""
    depends: Annotated[tuple[File, ...], OneOrMore] = ()
    """Further files, any edit of which reruns it even if its probed values stay the same."""
    float32: bool = False
    """Pass float32 points to the gradient where that is safe, for about twice the speed."""

    @property
    def files(self) -> list[Path]:
        modules = cast(UserTarget, self.example).modules
        return list(dict.fromkeys([self.file, *self.depends, *modules]))

    @property
    def fixed_dimension(self) -> bool:
        return True  # said here, since `files` would have to build the target first

    def build(self, d: int | None = None) -> UserTarget:
        defined, modules = execute(self.file)
        names = ["d", "alpha", "beta", "potential", "gradient", "mode", "covariance"]
        given = {name: defined[name] for name in names if name in defined}
        try:
            return UserTarget(Functions(**given, float32=self.float32), modules)
        except ValidationError as error:
            found = "; ".join(" ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            needed = "d, alpha, beta, potential(x) and gradient(x)"
            raise InputError(f"{self.file.name} must define {needed}: {found}") from None

    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.example)

    def checked(self) -> Target:
        target = cast(UserTarget, super().checked())
        if difference := difference_when_rebuilt(self, target.d, Fingerprint.of(target)):
            raise InputError(
                f"{self.file.name} defines another target each time it runs: its {difference} "
                "differs in a new process; seed its random draws, as in np.random.default_rng(0), "
                "or restart Python if you have edited an installed module that it imports"
            )
        target.check(self.start)
        return target
