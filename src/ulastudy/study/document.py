"""A study file as a mapping that keeps every value as it was typed.

YAML would turn the name 1.10 into 1.1, and 007 into 7. So values stay text here, and the study's
model, which knows the type of each key, converts them.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node

from ulastudy.common.encoding import encoding_of
from ulastudy.common.errors import InputError
from ulastudy.common.settings import TextFromFile


class Document(NamedTuple):
    content: dict[str, Any]
    source: str = "The study"
    repeats: tuple[str, ...] = ()  # a complaint about each repeated key


def _repeated_keys(node: Node | None) -> Iterator[str]:
    if isinstance(node, MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                yield f"line {key.start_mark.line + 1}: the key `{key.value}` is repeated; keep one"
            seen.add(str(key.value))
            yield from _repeated_keys(value)


def _parse(text: str, path: Path) -> tuple[Any, list[str]]:
    """The YAML's content, and a complaint about each repeated key."""

    class Constructor(SafeConstructor):
        def as_text(self, node: Node) -> TextFromFile:
            return TextFromFile(node.value, path.parent)

    for kind in "str", "int", "float", "bool", "timestamp":
        Constructor.add_constructor(f"tag:yaml.org,2002:{kind}", Constructor.as_text)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor, reader.allow_duplicate_keys = Constructor, True
    try:
        return reader.load(text), list(_repeated_keys(reader.compose(text)))
    except (YAMLError, RecursionError) as error:
        cause = str(error).replace("<unicode string>", path.name)
        raise InputError(f"{path.name} is not valid YAML: {cause}") from None


def _read_file(path: Path) -> tuple[dict[str, Any], list[str]]:
    try:
        text = path.read_text(encoding_of(path))
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}") from None
    content, repeats = _parse(text, path)
    if not isinstance(content, dict):
        raise InputError(
            f"{path.name} holds no `key: value` pairs; `ulastudy init` writes a starter"
        )
    return content, repeats


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


def read_document(paths: list[Path], overrides: Iterable[str] = ()) -> Document:
    """Later files override earlier ones, and `key=value` arguments override them all."""
    content, repeats = dict[str, Any](), list[str]()
    for path in paths:
        found, repeated = _read_file(path.absolute())
        content, repeats = merged(content, found), repeats + repeated
    folder = paths[-1].absolute().parent
    for key, _, text in (argument.partition("=") for argument in overrides):
        found, repeated = _parse(text, folder / "--config")
        content, repeats = merged(content, {key: found}), repeats + repeated
    return Document(content, " with ".join(path.name for path in paths), tuple(repeats))


def _mappings(content: Any, place: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    """Every mapping inside `content`, by the keys that lead to it."""
    if not isinstance(content, Mapping):
        return {}
    found = {place: content}
    for key, value in content.items():
        found |= _mappings(value, (*place, key))
    return found


def _as_typed(given: Any, as_read: Any, typed: Any) -> Any:
    if given == as_read:
        return typed
    if not all(isinstance(each, Mapping) for each in (given, as_read, typed)):
        return given
    return {
        key: _as_typed(value, as_read[key], typed[key])
        if key in as_read and key in typed
        else value
        for key, value in given.items()
    }


def trace_to_files(given: Mapping[str, Any], as_read: Any, typed: Document) -> Document:
    """The study that another workflow hands over, with the spelling and folders of its files.

    `given` may be all of that workflow's configuration or a part of it, perhaps altered since.
    `as_read` is what Snakemake made of the same files as `typed`.
    """
    theirs, ours = _mappings(as_read), _mappings(typed.content)

    def likeness(place: tuple[str, ...]) -> int:
        return sum(item in theirs[place].items() for item in given.items())

    place = max((place for place in theirs if place in ours), key=likeness)
    return typed._replace(content=_as_typed(given, theirs[place], ours[place]))
