"""The ways in which a study stops on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

Key = tuple[str, ...]


class Problem(NamedTuple):
    """A mistake at one place of a study file."""

    key: Key
    text: str
    echoes: Key | None = None  # another entry, whose own problem would explain this one

    def is_caused_by(self, faulty: Iterable[Key]) -> bool:
        """Whether it lies at, in or around an entry that was set aside."""
        own = self.echoes or self.key
        return any(key[: len(own)] == own[: len(key)] for key in faulty)

    def __str__(self) -> str:
        return f"{'.'.join(self.key)}: {self.text}" if self.key else self.text


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean `{by_lower[nearest[0]]}`?"
    return f"use one of: {', '.join(known)}"


class InputError(ValueError):
    """Something that the user supplied is wrong; the message says what, and how to mend it."""


class DivergenceError(ArithmeticError):
    """A chain left the floating-point range."""
