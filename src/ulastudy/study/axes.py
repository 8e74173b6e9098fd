"""Grid axes: a list, one number or a range, held sorted and without repeats."""

import math
from functools import partial
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ulastudy.settings import NonNegative, OneOrMore, Positive, Settings

LONGEST_AXIS = 10_000


class Range(Settings):
    """Values from `from` to `to`, both included, in even or geometric steps."""

    start: NonNegative = Field(alias="from")
    to: Positive
    per_octave: Positive | None = None
    """Values per doubling; 1 unless `step` is given."""
    step: Positive | None = None
    """The difference between neighbours."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.to < self.start:
            raise ValueError("`to` is below `from`; swap them")
        if self.step and self.per_octave:
            raise ValueError("give `step` or `per_octave`, not both")
        return self

    def values(self, whole: bool) -> list[float]:
        first, density = self.start or 1, self.per_octave or 1
        span = (
            (self.to - self.start) / self.step
            if self.step
            else density * math.log2(self.to / first)
        )
        if span > LONGEST_AXIS:
            raise ValueError(f"that is {span:.3g} values, past {LONGEST_AXIS:,}; take larger steps")
        k = np.arange(math.ceil(span - 1e-9))
        inner = self.start + self.step * k if self.step else first * 2 ** (k / density)
        values = [self.start, *inner.tolist(), self.to]
        return [round(value) if whole else float(f"{value:.12g}") for value in values]


def _expand(value: Any, whole: bool) -> Any:
    return Range.model_validate(value).values(whole) if isinstance(value, dict) else value


def _sorted_set(values: tuple[float, ...]) -> tuple[float, ...]:
    if not values:
        raise ValueError("the axis is empty; give at least one value")
    return tuple(sorted(set(values)))


def _none_for_auto(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() == "auto" else value


class _AllowsAuto:
    """Adds the word `auto` to a type's JSON Schema."""

    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [handler(core), {"const": "auto"}]}


T = TypeVar("T")
_reals = BeforeValidator(
    partial(_expand, whole=False), json_schema_input_type=float | list[float] | Range
)
_wholes = BeforeValidator(
    partial(_expand, whole=True), json_schema_input_type=int | list[int] | Range
)

Axis = Annotated[tuple[T, ...], AfterValidator(_sorted_set), OneOrMore, _reals]
WholeAxis = Annotated[tuple[T, ...], AfterValidator(_sorted_set), OneOrMore, _wholes]
Auto = Annotated[T | None, BeforeValidator(_none_for_auto), _AllowsAuto()]  # None stands for `auto`
