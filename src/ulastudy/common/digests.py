"""Hashes of values, of files, and of the code that a module runs."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

_SOURCE_ROOT = Path(__file__).parents[2]


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(*modules: str) -> str:
    """A hash of these modules and all that they import, without comments and docstrings."""
    return digest([_read(name)[0] for name in modules_used(*modules)])


@cache
def modules_used(*modules: str) -> list[str]:
    """Those of this package only. A family from a notebook has none, and no stored results."""
    found, waiting = set[str](), [name for name in modules if _file_of(name)]
    while waiting:
        name = waiting.pop()
        found.add(name)
        waiting += _read(name)[1] - found
    return sorted(found)


@cache
def _file_of(module: str) -> Path | None:
    parts = module.split(".")
    if parts[0] != "ulastudy" or not all(part.isidentifier() for part in parts):
        return None
    stem = _SOURCE_ROOT.joinpath(*parts)
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """A hash of the module's code, and the modules that it imports or runs by name."""
    tree, named = ast.parse(Path(str(_file_of(module))).read_bytes()), set()
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
        if isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            named |= {name if _file_of(name) else str(node.module) for name in inner}
        elif isinstance(node, ast.Constant) and str(node.value).startswith("ulastudy."):
            named.add(str(node.value))
    return digest(module, ast.dump(tree)), set(filter(_file_of, named))
