"""The study that another workflow hands over, traced back to the files that it came from."""

from collections.abc import Mapping
from typing import Any

from ulastudy.study.document import Document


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
    spellings = _spellings(as_read, typed)
    return {
        spellings.get(key, key): _as_typed(value, as_read[key], typed[spellings[key]])
        if key in spellings
        else value
        for key, value in given.items()
    }


def _spellings(as_read: Mapping[Any, Any], typed: Mapping[str, Any]) -> dict[Any, str]:
    """How each key was typed. Those that YAML made numbers or dates still come in their order."""
    respelt = [key for key in as_read if key not in typed]
    originals = [key for key in typed if key not in as_read]
    spellings = {key: key for key in as_read if key in typed}
    if len(respelt) == len(originals):
        spellings |= zip(respelt, originals, strict=True)
    return spellings


def untraced(content: Mapping[str, Any], complaints: tuple[str, ...] = ()) -> Document:
    """With a complaint about each name that is no longer text, as its spelling is lost."""
    targets = content.get("targets")
    names = [content.get("name", ""), *(targets if isinstance(targets, Mapping) else ())]
    lost = [
        f"the name {name} is not text; put it in quotes"
        for name in names
        if not isinstance(name, str)
    ]
    return Document(dict(content), complaints=(*complaints, *lost))


def trace_to_files(given: Mapping[str, Any], as_read: Any, typed: Document) -> Document:
    """The study that another workflow hands over, with the spelling and folders of its files.

    `given` may be all of that workflow's configuration or a part of it, perhaps altered since.
    `as_read` is what Snakemake made of the same files as `typed`.
    """
    theirs, ours = _mappings(as_read), _mappings(typed.content)

    def likeness(place: tuple[str, ...]) -> int:
        return sum(item in theirs[place].items() for item in given.items())

    place = max((place for place in theirs if place in ours), key=likeness)
    traced = untraced(_as_typed(given, theirs[place], ours[place]), typed.complaints)
    return traced._replace(source=typed.source)
