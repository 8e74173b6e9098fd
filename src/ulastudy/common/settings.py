"""The value types from which every part of a study file is built."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    WithJsonSchema,
)
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema, core_schema


class Settings(BaseModel):
    """An immutable mapping in which an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


@dataclass(frozen=True)
class Shorthand:
    """Another way to write a value: how the model reads it, and how the JSON Schema admits it."""

    read: Callable[[Any], Any]
    admit: Callable[[JsonSchemaValue, GenerateJsonSchema], JsonSchemaValue]

    def __get_pydantic_core_schema__(self, source: Any, build: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            self.read, build(source), metadata={"admit": self.admit}
        )


def _number(value: Any) -> Any:
    """A whole number may be written as `1e4`, but a bool must not pass for 0 or 1."""
    if isinstance(value, bool) or (isinstance(value, str) and value.lower() in {"true", "false"}):
        raise ValueError("write a number, not true or false")
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        return float(value)
    return value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return [value]
    return value.tolist() if hasattr(value, "tolist") else value


def _admit_one_item(array: JsonSchemaValue, _: GenerateJsonSchema) -> JsonSchemaValue:
    return {"anyOf": [array["items"], array]}


class TextFromFile(str):
    """A value of a study file. If it is a path, it is relative to that file's `folder`."""

    folder: Path

    def __new__(cls, text: str, folder: Path = Path()) -> "TextFromFile":
        value = super().__new__(cls, text)
        value.folder = folder
        return value


def _existing_file(value: Any) -> Any:
    if not isinstance(value, str | Path):
        return value
    folder = value.folder if isinstance(value, TextFromFile) else Path()
    path = Path(folder, Path(value).expanduser()).resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {path}; paths are relative to the study file")
    return path


def _safe_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise ValueError(
            "names become paths: use up to 64 letters, digits, '_', '.' or '-', "
            "and begin with a letter or digit"
        )
    return name


Numeric = BeforeValidator(_number)
AnyCase = BeforeValidator(_lower_case)
OneOrMore = Shorthand(_as_list, _admit_one_item)

Number = Annotated[float, Numeric]
Positive = Annotated[float, Field(gt=0), Numeric]
NonNegative = Annotated[float, Field(ge=0), Numeric]
Probability = Annotated[float, Field(gt=0, lt=1), Numeric]
Whole = Annotated[int, Field(ge=0), Numeric]
Count = Annotated[int, Field(ge=1), Numeric]
Several = Annotated[int, Field(ge=2), Numeric]
# An editor takes a name such as `2024` for a number, and `true` for a bool.
_NAME_SCHEMA = {
    "type": ["string", "number", "boolean"],
    "pattern": "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$",
    "minimum": 0,
}
Name = Annotated[str, AfterValidator(_safe_name), WithJsonSchema(_NAME_SCHEMA)]
# Results record a file by its name alone, so that they do not depend on where the study lives.
File = Annotated[Path, BeforeValidator(_existing_file), PlainSerializer(lambda path: path.name)]


class Section(Settings):
    targets: Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)] | None = None
    """Names from `targets`; by default, all that this section applies to."""
