"""Grid axes: a list, one number or a range, held sorted and without repeats."""

import math
from functools import partial
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from ulastudy.common.schema import BOUNDS, in_any_case
from ulastudy.common.settings import NonNegative, OneOrMore, Positive, Settings, Shorthand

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


def _admit_range(listed: JsonSchemaValue, generator: GenerateJsonSchema) -> JsonSchemaValue:
    """Both ends of a range are values of the axis, so they have its bounds."""
    value, values = listed["anyOf"]
    bounds = {keyword: value[keyword] for keyword in BOUNDS.values() if keyword in value}
    a_range = {
        "allOf": [generator.generate_inner(TypeAdapter(Range).core_schema)],
        "properties": {"from": bounds, "to": bounds},
    }
    return {"anyOf": [value, values | {"minItems": 1}, a_range]}


def _admit_auto(schema: JsonSchemaValue, _: GenerateJsonSchema) -> JsonSchemaValue:
    return {"anyOf": [*schema["anyOf"], in_any_case(["auto"])]}


def _paper_or_axis(value: Any, validate_axis: ValidatorFunctionWrapHandler) -> Any:
    is_paper = isinstance(value, str) and value.strip().lower() == "paper"
    return "paper" if is_paper else validate_axis(value)


def _admit_paper(schema: JsonSchemaValue, _: GenerateJsonSchema) -> JsonSchemaValue:
    return {"anyOf": [schema, in_any_case(["paper"])]}


T = TypeVar("T")
_reals = Shorthand(partial(_expand, whole=False), _admit_range)
_wholes = Shorthand(partial(_expand, whole=True), _admit_range)

Axis = Annotated[tuple[T, ...], AfterValidator(_sorted_set), OneOrMore, _reals]
WholeAxis = Annotated[tuple[T, ...], AfterValidator(_sorted_set), OneOrMore, _wholes]
Auto = Annotated[T | None, Shorthand(_none_for_auto, _admit_auto)]  # None stands for `auto`
# The value is then the word itself. A union of the two types would report each mistake twice.
OrPaper = Annotated[
    T,
    WrapValidator(_paper_or_axis),
    PlainSerializer(lambda value: value),
    Shorthand(lambda value: value, _admit_paper),
]
