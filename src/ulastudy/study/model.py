"""The study file as one typed model, from which the JSON Schema is generated."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, create_model, field_validator
from pydantic.json_schema import JsonSchemaValue

from ulastudy.common.schema import TypedValues, admit_bare_headings
from ulastudy.common.settings import Name, Settings, Whole
from ulastudy.experiments.settings import Design, Experiment, Limits
from ulastudy.plotting.style import Figures
from ulastudy.runner.store import Store
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.targets import FAMILIES


def _family_in_any_case(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(value.get("family"), str):
        return value | {"family": value["family"].strip().lower()}
    return value


_SECTIONS: dict[str, Any] = {each.name(): (each | None, None) for each in EXPERIMENTS}
_HEADINGS = *_SECTIONS, "figures", "limits"
_AnyFamily: Any = Annotated[
    reduce(or_, FAMILIES), Field(discriminator="family"), BeforeValidator(_family_in_any_case)
]


class _Opening(Settings):
    name: Name
    """Outputs go to results/<name>/."""
    seed: Whole = 1
    """All randomness follows from it and each cell's own values."""
    targets: dict[Name, _AnyFamily] = Field(default_factory=dict)


if TYPE_CHECKING:
    _WithSections = _Opening
else:
    _WithSections = create_model("_WithSections", __base__=_Opening, **_SECTIONS)


class Study(_WithSections):
    """A study file. It is complete in itself, and each experiment is optional."""

    figures: Figures = Figures()
    limits: Limits = Limits()

    @field_validator(*_HEADINGS, mode="before")
    @classmethod
    def _bare_heading_means_defaults(cls, section: object) -> object:
        return {} if section is None else section

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> JsonSchemaValue:
        """Of the file as it is typed. Checks that span several keys are left to the model."""
        options = {"schema_generator": TypedValues} | options
        return admit_bare_headings(super().model_json_schema(*arguments, **options), _HEADINGS)

    @property
    def sections(self) -> dict[str, Experiment]:
        return {name: getattr(self, name) for name in _SECTIONS if getattr(self, name)}

    def design(self, earlier: Store | None = None) -> Design:
        return Design(self.seed, self.targets, self.sections, earlier)

    def record(self) -> str:
        """As JSON, every setting that can change a number."""
        return self.model_dump_json(exclude={"figures", "limits"}, exclude_none=True)
