"""Short lists of files in Snakemake's own log. An analysis can have thousands of inputs."""

from logging import LogRecord
from pathlib import Path

_MOST_NAMED = 2  # files, since a hashed path takes about 100 characters


def _shortened(names: list[str]) -> list[str]:
    unnamed = len(names) - _MOST_NAMED
    return [*names[:_MOST_NAMED], f"and {unnamed} more"] if unnamed > 1 else names


def shorten_lists(folder: Path, record: LogRecord) -> bool:
    """A logging filter that drops nothing. It changes only the jobs that write to `folder`."""
    fields = vars(record)
    files = [*fields.get("input", ()), *fields.get("output", ())]
    if files and all(Path(file).is_relative_to(folder) for file in files):
        fields["input"], fields["output"] = map(_shortened, (fields["input"], fields["output"]))
        if "reason" in fields:
            reasons = (reason.split(", ") for reason in fields["reason"].split("; "))
            fields["reason"] = "; ".join(", ".join(_shortened(files)) for files in reasons)
    return True
