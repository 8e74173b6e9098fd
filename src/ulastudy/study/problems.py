"""Mistakes in a study file, worded for the person who made them."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from ulastudy.common.axes import Range
from ulastudy.common.errors import Problem, suggestion
from ulastudy.study.model import Study


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _keys_allowed_at(location: tuple[int | str, ...]) -> list[str]:
    models: list[type[BaseModel]] = [Study]
    for part in location:
        if "family" in models[0].model_fields and len(models) > 1:  # a target's name, then family
            models = [m for m in models if m.model_fields["family"].default == part] or models
        elif field := models[0].model_fields.get(str(part)):
            models = list(_models_in(field.annotation)) or [Range]
    return [field.alias or name for name, field in models[0].model_fields.items()]


def describe(error: ErrorDetails, document: Any) -> Problem:
    """One of pydantic's errors, at the keys that the user typed."""
    key, level = [], document
    for part in error["loc"]:
        typed = {str(name): name for name in level} if isinstance(level, dict) else {}
        if str(part) in typed:
            key.append(str(part))
            level = level[typed[str(part)]]
    kind, last = error["type"], str(error["loc"][-1]) if error["loc"] else ""
    if kind == "extra_forbidden":
        here = error["loc"][:-1]
        if "grid" in _keys_allowed_at(here) and last in _keys_allowed_at((*here, "grid")):
            return Problem(tuple(key), "unknown here; move it under `grid`")
        return Problem(
            tuple(key), f"unknown key; {suggestion(last, _keys_allowed_at(error['loc'][:-1]))}"
        )
    if kind in {"missing", "union_tag_not_found"}:
        return Problem((*key, last if kind == "missing" else "family"), "missing; add this key")
    if kind == "union_tag_invalid":
        families = error["ctx"]["expected_tags"].replace("'", "").split(", ")
        tag = error["ctx"]["tag"]
        return Problem((*key, "family"), f"{tag!r} is no family; {suggestion(tag, families)}")
    text = (
        error["msg"].removeprefix("Value error, ").replace("Input should be", "use a value that is")
    )
    if kind in {"float_parsing", "int_parsing"}:
        text = "write a number such as 8, 0.25 or 1e-3, and a list as [2, 8]"
    if kind in {"model_type", "model_attributes_type", "dict_type"}:
        text = "write `key: value` pairs here"
    shown = "" if isinstance(error["input"], dict) else f"{str(error['input'])[:60]!r}: "
    return Problem(tuple(key), shown + text)
