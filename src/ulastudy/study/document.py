"""A study file as a mapping that keeps every value as it was typed.

YAML would turn the name 1.10 into 1.1, and 007 into 7. So values stay text here, and the study's
model, which knows the type of each key, converts them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from ulastudy.common.encoding import encoding_of
from ulastudy.common.errors import InputError
from ulastudy.common.settings import TextFromFile

_TAG = "tag:yaml.org,2002:"


class Document(NamedTuple):
    content: dict[str, Any]
    source: str = "The study"
    complaints: tuple[str, ...] = ()  # about what is valid YAML, but hardly what was meant


def _nodes(node: Node | None) -> Iterator[Node]:
    """This node and all that it holds, but for keys."""
    if node is not None:
        yield node
    if isinstance(node, MappingNode):
        for _, value in node.value:
            yield from _nodes(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _nodes(item)


def _repeated_keys(node: MappingNode) -> Iterator[str]:
    seen = set()
    for key, _ in node.value:
        if str(key.value) in seen:
            yield f"line {key.start_mark.line + 1}: the key `{key.value}` is repeated; keep one"
        seen.add(str(key.value))


def _thousands_marks(node: SequenceNode) -> Iterator[str]:
    """[1,000, 2,500] is a list of four. [10,100,1000] and [10, 100] are what they seem."""
    pairs = list(pairwise(node.value))
    joined = [
        (left, right) for left, right in pairs if right.start_mark.index == left.end_mark.index + 1
    ]
    for left, right in joined:
        text = f"{left.value},{right.value}"
        if re.fullmatch(r"\d{1,3},\d{3}", text) and (len(joined) < len(pairs) or ",0" in text):
            yield (
                f"line {left.start_mark.line + 1}: {text} counts as two numbers; remove the comma, "
                "or put a space after it"
            )


def _parse(text: str, path: Path) -> tuple[Any, list[str]]:
    """The YAML's content, and the complaints about it."""

    class Constructor(SafeConstructor):
        def as_text(self, node: Node) -> TextFromFile:
            return TextFromFile(node.value, path.parent)

    for kind in "str", "int", "float", "bool", "timestamp":
        Constructor.add_constructor(_TAG + kind, Constructor.as_text)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor, reader.allow_duplicate_keys = Constructor, True
    try:
        root, complaints = reader.compose(text), list[str]()
        for node in _nodes(root):
            if isinstance(node, MappingNode):
                complaints += _repeated_keys(node)
                _keep_null_as_text(key for key, _ in node.value)
            elif isinstance(node, SequenceNode):
                complaints += _thousands_marks(node)
                _keep_null_as_text(node.value)
        return root and reader.constructor.construct_document(root), complaints
    except (YAMLError, RecursionError) as error:
        cause = str(error).replace("<unicode string>", path.name)
        raise InputError(f"{path.name} is not valid YAML: {cause}") from None


def _keep_null_as_text(nodes: Iterable[Node]) -> None:
    """As a key or in a list, `null` can only be a target's name."""
    for node in nodes:
        if node.tag == _TAG + "null":
            node.tag = _TAG + "str"


def _read_file(path: Path) -> tuple[dict[str, Any], list[str]]:
    try:
        text = path.read_text(encoding_of(path))
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}") from None
    content, complaints = _parse(text, path)
    if not isinstance(content, dict):
        raise InputError(
            f"{path.name} holds no `key: value` pairs; `ulastudy init` writes a starter"
        )
    return content, complaints


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


def read_document(paths: list[Path], overrides: Iterable[str] = ()) -> Document:
    """Later files override earlier ones, and `key=value` arguments override them all."""
    content, complaints = dict[str, Any](), list[str]()
    for path in paths:
        found, own = _read_file(path.absolute())
        content, complaints = merged(content, found), complaints + own
    folder = paths[-1].absolute().parent
    for key, _, text in (argument.partition("=") for argument in overrides):
        found, own = _parse(text, folder / "--config")
        content, complaints = merged(content, {key: found}), complaints + own
    return Document(content, " with ".join(path.name for path in paths), tuple(complaints))
