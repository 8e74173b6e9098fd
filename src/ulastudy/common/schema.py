"""The JSON Schema of values as people type them and as YAML readers hand them over.

Pydantic's own schema describes values after conversion, so it refuses much that the model reads.
"""

import math
import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_LENGTHS = {"minLength": "minItems", "maxLength": "maxItems"}
_TRUTH_WORDS = ["true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "1", "0"]
_DECIMAL = r"(\d[\d_]*\.?\d*|\.\d+)"


def _any_case_pattern(words: Iterable[str]) -> str:
    """A schema's regular expressions have no flag for ignoring case."""
    choices = "|".join(map(re.escape, words))
    spelt = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", choices)
    return f"^({spelt})$"


def in_any_case(words: list[str]) -> JsonSchemaValue:
    """The pattern decides; the plain words are there for an editor to offer."""
    return {"anyOf": [{"enum": words}, {"type": "string", "pattern": _any_case_pattern(words)}]}


def _number_pattern(schema: JsonSchemaValue) -> str:
    """For a number that arrives as text, as `1e4` does from a YAML 1.1 reader.

    A schema cannot compare text with a bound, so this checks what the spelling alone shows.
    """
    least = max(schema.get(keyword, -math.inf) for keyword in ("minimum", "exclusiveMinimum"))
    most = min(schema.get(keyword, math.inf) for keyword in ("maximum", "exclusiveMaximum"))
    pattern = r"^\+?" if least >= 0 else "^[-+]?"
    if least > 0 or schema.get("exclusiveMinimum") == 0:
        pattern += "(?=[0._]*[1-9])"  # not zero
    if most < 1 or schema.get("exclusiveMaximum") == 1:
        pattern += r"(?=0*\.|.*[eE]-)"  # a fraction
    if "integer" in schema["type"]:
        return pattern + rf"(\d[\d_]*(\.0+)?|{_DECIMAL}[eE]\+?\d+)$"
    return pattern + rf"{_DECIMAL}([eE][-+]?\d+)?$"


class TypedValues(GenerateJsonSchema):
    """Each method is pydantic's hook for one kind of value."""

    def generate(self, schema: CoreSchema, mode: JsonSchemaMode = "validation") -> JsonSchemaValue:
        return {"$schema": self.schema_dialect} | super().generate(schema, mode)

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        # A limit that follows a validator comes out under a name that no checker would apply.
        keywords = BOUNDS | _LENGTHS
        found = {keywords.get(k, k): value for k, value in super().generate_inner(schema).items()}
        if found.get("type") in (["integer", "string"], ["number", "string"]):
            found["pattern"] = _number_pattern(found)
        return found

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """A `Shorthand` brings its own rule."""
        found = super().function_before_schema(schema)
        admit = schema.get("metadata", {}).get("admit")
        return admit(found, self) if admit else found

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return super().int_schema(schema) | {"type": ["integer", "string"]}

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return super().float_schema(schema) | {"type": ["number", "string"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        as_text = {"type": "string", "pattern": _any_case_pattern(_TRUTH_WORDS)}
        return {"anyOf": [{"type": "boolean"}, {"enum": [0, 1]}, as_text]}

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """An editor takes `2024` for a number and `true` for a bool, even where text is meant."""
        return {"anyOf": [super().str_schema(schema), {"type": ["number", "boolean"]}]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return in_any_case(schema["expected"])

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        return {
            "type": "object",
            "propertyNames": self.generate_inner(schema["keys_schema"]),
            "additionalProperties": self.generate_inner(schema["values_schema"]),
        }

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        """The key that picks a choice, such as `family`, is needed although each has a default."""
        choices = {"anyOf": [self.generate_inner(choice) for choice in schema["choices"].values()]}
        key = schema["discriminator"]
        return choices | {"required": [key]} if isinstance(key, str) else choices


def admit_bare_headings(schema: JsonSchemaValue, headings: Iterable[str]) -> JsonSchemaValue:
    """A bare heading is null to YAML. It is enough for a section whose keys all have defaults."""
    for heading in headings:
        given = schema["properties"][heading]
        reference = given.get("$ref") or given["anyOf"][0]["$ref"]
        choices = [{"$ref": reference}]
        if "required" not in schema["$defs"][reference.removeprefix("#/$defs/")]:
            choices.append({"type": "null"})
        schema["properties"][heading] = {"anyOf": choices}
    return schema
