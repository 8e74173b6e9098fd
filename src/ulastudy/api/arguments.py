"""The checks that the library's functions share."""

from typing import Any, TypeVar

from pydantic import ValidationError

from ulastudy.common.errors import InputError
from ulastudy.common.settings import Count, Settings, Whole
from ulastudy.sampling.subject import Subject
from ulastudy.study.problems import describe
from ulastudy.targets import Family
from ulastudy.targets.base import Offset

AnySettings = TypeVar("AnySettings", bound=Settings)


class _Choice(Settings):
    d: Count | None
    seed: Whole


def checked(model: type[AnySettings], **arguments: Any) -> AnySettings:
    """A value may also be a variable of what `advise` returns."""
    arguments = {
        name: value.item() if getattr(value, "shape", None) == () else value
        for name, value in arguments.items()
    }
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        problems = (describe(details, arguments) for details in error.errors())
        raise InputError("\n".join(map(str, problems))) from None


def require_family(target: Any) -> None:
    if not isinstance(target, Family):
        raise InputError(f"{target!r} is no target; pass one such as `targets.Gaussian(alpha=1)`")


def subject_of(family: Family, d: int | None, seed: int) -> Subject:
    """The family in the dimension that it has, or else in the one asked for."""
    require_family(family)
    family.checked()
    return subject_of_checked(family, d, seed)


def subject_of_checked(family: Family, d: int | None, seed: int) -> Subject:
    choice, own = checked(_Choice, d=d, seed=seed), family.example.d
    if family.fixed_dimension and choice.d not in {None, own}:
        raise InputError(f"d: this target has dimension {own}; leave `d` out")
    dimension = own if family.fixed_dimension else choice.d
    if dimension is None:
        raise InputError("d: this family exists in any dimension; choose one, as in `d=8`")
    if isinstance(family.start, Offset) and len(family.start.offset) not in {1, dimension}:
        raise InputError(f"start: give one distance, or an offset of {dimension} numbers")
    return Subject("target", family, dimension, choice.seed)
