"""What `help` and `inspect.signature` show of a model whose validator is not built yet."""

import inspect
import textwrap
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

_HEADING = "\n\nParameters\n----------\n"

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class SelfDescribing(ModelMetaclass):
    """A metaclass for models that show their keys as keyword arguments, each with its meaning."""

    def __init__(cls, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        entries = (
            f"{name}\n{textwrap.indent(field.description, '    ')}"
            for name, field in _keys(cls).items()
            if field.description
        )
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "") + _HEADING + "\n".join(entries)

    @property
    def __signature__(cls) -> inspect.Signature:
        empty, kind = inspect.Parameter.empty, inspect.Parameter.KEYWORD_ONLY
        return inspect.Signature(
            [
                inspect.Parameter(name, kind, default=empty if key.is_required() else key.default)
                for name, key in _keys(cls).items()
            ]
        )

    @__signature__.setter
    def __signature__(cls, _: Any) -> None:
        """Pydantic's own, which it sets on first use, is cluttered with every validator."""


def _keys(model: Any) -> dict[str, Any]:
    """The model's own keys first, then those that it inherits. `family` is fixed by the class."""
    names = (name for each in model.__mro__ for name in inspect.get_annotations(each))
    fields = model.model_fields
    return {name: fields[name] for name in names if name in fields and name != "family"}


def without_parameters(schema: dict[str, Any]) -> None:
    """For the JSON Schema, in which each key has a description of its own."""
    schema["description"] = schema["description"].partition(_HEADING)[0]
