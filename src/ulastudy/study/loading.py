"""Checking a study, with all of its problems reported at once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ulastudy.common.errors import InputError, Key, Problem
from ulastudy.study.document import Document, read_document
from ulastudy.study.model import Study
from ulastudy.study.problems import describe
from ulastudy.study.review import faulty_targets, past_limits, review

_MOST_SHOWN = 20


def load_study(path: Path | str) -> Study:
    return parse_study(read_document([Path(path)]))


def load_targets(path: Path | str) -> Study:
    """For its targets alone, so that it needs no experiment and may be of any size."""
    return parse_study(read_document([Path(path)]), to_run=False)


def _editable_copy(content: Any) -> Any:
    if not isinstance(content, Mapping):
        return content
    return {str(key): _editable_copy(value) for key, value in content.items()}


def parse_study(document: Document, to_run: bool = True) -> Study:
    remaining = _editable_copy(document.content)
    problems = [Problem((), complaint) for complaint in document.complaints]
    removed, study = list[Key](), None
    # Each faulty key is set aside, so that the rest of the file gets every check in the same pass.
    while study is None and () not in removed:
        try:
            study = Study.model_validate(remaining)
        except ValidationError as error:
            found = [describe(details, remaining) for details in error.errors()]
            problems += [problem for problem in found if not problem.is_caused_by(removed)]
            removed += [_set_aside(remaining, problem.key) for problem in found]
            remaining.setdefault("name", "unnamed")
    if study is not None:
        reviewed = review(study) if to_run else faulty_targets(study)
        problems += [problem for problem in reviewed if not problem.is_caused_by(removed)]
        if to_run and not problems:
            problems = past_limits(study)
    if problems or study is None:
        lines = list(dict.fromkeys(map(str, problems)))
        more = [f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        heading = f"{document.source} cannot be run:"
        raise InputError("\n  ".join([heading, *lines[:_MOST_SHOWN], *more]))
    return study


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
