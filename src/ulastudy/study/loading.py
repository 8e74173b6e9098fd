"""Reading a study file, with all of its problems reported at once."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError

from ulastudy.errors import InputError
from ulastudy.study.limits import past_limits
from ulastudy.study.model import Study
from ulastudy.study.problems import Key, Problem, describe
from ulastudy.study.review import review

_MOST_SHOWN = 20


def load_study(path: Path | str, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study file; `overrides` are merged into it first."""
    path = Path(path)
    reader, problems = YAML(typ="safe", pure=True), []
    try:
        try:
            document = reader.load(path)
        except DuplicateKeyError as error:
            key, line = error.problem.split('"')[1], error.problem_mark.line + 1
            problems.append(Problem((), f"line {line}: the key `{key}` is repeated; keep one"))
            reader = YAML(typ="safe", pure=True)
            reader.allow_duplicate_keys = True
            document = reader.load(path)
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}") from None
    except (YAMLError, ValueError) as error:
        raise InputError(f"{path.name} is not valid UTF-8 YAML: {error}") from None
    if not isinstance(document, dict):
        raise InputError(
            f"{path.name} holds no `key: value` pairs; `ulastudy init` writes a starter"
        )
    return parse_study(_merged(document, overrides or {}), path.parent, path.name, problems)


def parse_study(
    document: Mapping[str, Any],
    folder: Path,
    source: str = "The study",
    known: list[Problem] | None = None,
) -> Study:
    """Check a study given as a mapping, whose paths are relative to `folder`."""
    remaining = json.loads(json.dumps(document, default=str))
    problems, removed, study = list(known or ()), list[Key](), None
    # Each faulty key is set aside, so that the rest of the file gets every check in the same pass.
    while study is None and () not in removed:
        try:
            study = Study.model_validate(remaining, context={"folder": folder})
        except ValidationError as error:
            found = [describe(details, remaining) for details in error.errors()]
            problems += _not_caused_by(removed, found)
            removed += [_set_aside(remaining, problem.key) for problem in found]
            remaining.setdefault("name", "unnamed")
    if study is not None:
        problems += _not_caused_by(removed, list(review(study)))
        problems = problems or past_limits(study)
    if problems or study is None:
        lines = list(dict.fromkeys(map(str, problems)))
        more = [f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        raise InputError("\n  ".join([f"{source} cannot be run:", *lines[:_MOST_SHOWN], *more]))
    return study


def _merged(base: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both else value
    return merged


def _set_aside(document: dict[str, Any], key: Key) -> Key:
    """Remove the entry at `key`: a faulty target whole, and a mapping that lacks a key whole."""
    if key == ("name",):
        document.pop("name", None)
        return key
    key = key[:2] if key[:1] == ("targets",) else key
    levels = [document]
    for part in key:
        if not isinstance(levels[-1], dict) or part not in levels[-1]:
            break
        levels.append(levels[-1][part])
    depth = len(levels) - 1
    if depth == 0 or (key[0] == "targets" and depth < len(key)):
        return key  # removed already, for another problem of the same entry
    del levels[-2][key[depth - 1]]
    return key[:depth]


def _not_caused_by(removed: list[Key], problems: list[Problem]) -> list[Problem]:
    def overlap(key: Key, other: Key) -> bool:
        return key[: len(other)] == other[: len(key)]

    return [p for p in problems if not any(overlap(key, p.echoes or p.key) for key in removed)]
