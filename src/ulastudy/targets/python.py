"""Targets that users define in Python."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import PrivateAttr, ValidationError

from ulastudy.arrays import Array
from ulastudy.errors import InputError
from ulastudy.settings import Count, File, Number, OneOrMore, Positive
from ulastudy.targets.base import CurvatureRange, Family, Target
from ulastudy.targets.fingerprint import Fingerprint
from ulastudy.targets.fresh_process import difference_when_rebuilt
from ulastudy.targets.readers.matrices import Rows
from ulastudy.targets.user_file import execute
from ulastudy.targets.user_target import UserTarget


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

    def fingerprint(self, d: int) -> Fingerprint:
        return Fingerprint.of(self.shared_target(d))

    def check(self, target: Target) -> None:
        assert isinstance(target, UserTarget)
        target.check(self.start)


class FileTarget(UserTarget):
    """The target from one execution of a file, which imported the user's `modules`."""

    def __init__(self, given: Functions, modules: list[Path]) -> None:
        super().__init__(given)
        self.modules = modules


@dataclass
class _Shared:
    """Holds one target for a family and all of its copies."""

    target: FileTarget | None = field(default=None, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's functions cannot be pickled, so another process starts empty."""
        return _Shared, ()


class Python(Family):
    """A file that defines d, alpha, beta, potential(x) and gradient(x). It is executed."""

    family: Literal["python"] = "python"
    file: File
    """The Python file; it may also define `mode` and `covariance`."""
    depends: Annotated[tuple[File, ...], OneOrMore] = ()
    """Further files, any edit of which reruns it even if its probed values stay the same."""
    float32: bool = False
    """Pass float32 points to the gradient where that is safe, for about twice the speed."""

    _shared: _Shared = PrivateAttr(default_factory=_Shared)

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys([self.file, *self.depends, *self.shared_target().modules]))

    @property
    def fixed_dimension(self) -> bool:
        return True

    def build(self, d: int = 0) -> FileTarget:
        defined, modules = execute(self.file)
        names = ["d", "alpha", "beta", "potential", "gradient", "mode", "covariance"]
        given = {name: defined[name] for name in names if name in defined}
        try:
            return FileTarget(Functions(**given, float32=self.float32), modules)
        except ValidationError as error:
            found = "; ".join(" ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            needed = "d, alpha, beta, potential(x) and gradient(x)"
            raise InputError(f"{self.file.name} must define {needed}: {found}") from None

    def shared_target(self, d: int = 0) -> FileTarget:
        if self._shared.target is None:
            self._shared.target = self.build()
        return self._shared.target

    def fingerprint(self, d: int) -> Fingerprint:
        return Fingerprint.of(self.shared_target())

    def check(self, target: Target) -> None:
        assert isinstance(target, FileTarget)
        if difference := difference_when_rebuilt(self, target.d, Fingerprint.of(target)):
            raise InputError(
                f"{self.file.name} defines another target each time it runs: its {difference} "
                "differs in a new process; seed its random draws, as in np.random.default_rng(0), "
                "or restart Python if you have edited an installed module that it imports"
            )
        target.check(self.start)
        # Every study is checked before it runs, so none inherits a target from before an edit.
        self._shared.target = target
