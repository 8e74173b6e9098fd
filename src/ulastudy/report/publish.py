"""The small, self-sufficient copy of a study that is worth committing."""

import json
import os
import platform
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from ulastudy.common.digests import file_digest
from ulastudy.common.errors import InputError
from ulastudy.common.storage import replacing, write_text
from ulastudy.datasets.netcdf import read_dataset
from ulastudy.plotting.draw import draw_figures
from ulastudy.plotting.style import Figures
from ulastudy.runner.checksums import read_checksums
from ulastudy.runner.ownership import remove_files, require_room
from ulastudy.runner.workspace import MANIFEST, STYLE, holds_current_results
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.study.files import (
    PROVENANCE,
    dataset_files,
    recorded_study,
    summary_files,
    unlisted_files,
)


class _Provenance(BaseModel, extra="allow"):  # a user may add a DOI, say
    study: str
    seed: str
    versions: str
    hardware: str
    figures: Figures
    files: dict[Annotated[str, Field(pattern=r"^(figures/)?\w[\w.]*$")], str] | None = None
    """The SHA-256 of every file that was published."""

    def write(self, folder: Path) -> None:
        write_text(folder / PROVENANCE, self.model_dump_json(indent=2) + "\n")


def _read_provenance(folder: Path, mend: str) -> _Provenance:
    try:
        record = _Provenance.model_validate_json((folder / PROVENANCE).read_bytes())
    except OSError:
        raise InputError(f"{folder} has no {PROVENANCE}; {mend}") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([".".join(map(str, first["loc"])), first["msg"]]).strip()
        raise InputError(
            f"{folder / PROVENANCE} is not a publication's ({cause}); {mend}"
        ) from None
    if record.files is None:  # format 1 allows a record without the list
        study = recorded_study(folder)
        names = _published(unlisted_files(folder, study)) if study else []
        paths = {name: folder / name for name in names}
        record.files = {name: file_digest(path) for name, path in paths.items() if path.is_file()}
    return record


def _published(names: set[str]) -> list[str]:
    """Without the two large files that only repeat what the others hold."""
    return sorted(names - {"report.html", "errors.csv"})


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.processor())}, {os.cpu_count()} cores, {platform.machine()}"


def _copy_into(
    destination: Path, source: Path, names: list[str], record: _Provenance, retire: bool
) -> None:
    """Replace only files that are just as they were published, and list the new ones.

    With `retire`, such files go if they are not among `names`.
    """
    listed, new = record.files or {}, {name: file_digest(source / name) for name in names}
    present = [name for name in listed | new if (destination / name).is_file()]
    owned = {
        name
        for name in present
        if file_digest(destination / name) in (listed.get(name), new.get(name))
    }
    require_room(destination, names, owned, mend="use another folder")
    record.write(destination)  # first, so that an interrupted copy can be repeated
    for name in names:
        with replacing(destination / name) as temporary:
            shutil.copyfile(source / name, temporary)
    if retire:
        remove_files(destination, owned - new.keys())
    record.files = new if retire else listed | new
    record.write(destination)


def _require_unchanged(
    folder: Path, names: list[str], checksums: dict[str, str], mend: str
) -> None:
    for name in names:
        path = folder / name
        if name in checksums and path.is_file() and file_digest(path) != checksums[name]:
            raise InputError(
                f"{path} is damaged, or was edited after ulastudy wrote it; "
                f"move it away, and {mend}"
            )


def _finished_files(results: Path) -> list[str]:
    """What there is to publish, if every file is there and comes from the same run."""
    if not holds_current_results(results):
        raise InputError(f"{results} holds no finished, current study; run it first")
    study = json.loads((results / MANIFEST).read_bytes())["study"]
    names = _published(summary_files(study))
    for path in (results / name for name in names):
        if not path.is_file():
            raise InputError(f"{path} is missing; run the study again first")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty; delete it, and run the study again first")
        if path.suffix == ".nc" and json.loads(read_dataset(path).attrs["study"]) != study:
            raise InputError(f"{path} is from another version of the study; run it again first")
    _require_unchanged(results, names, read_checksums(results), "run the study again first")
    return names


def publish(results: Path, destination: Path) -> None:
    """Copy the summaries, claims and figures to a new folder, or over an earlier publication."""
    names = _finished_files(results)
    if destination.resolve() == results.resolve():
        raise InputError(f"{destination} is the study's own folder; choose another")
    kept: dict[str, Any] = {"files": {}}
    if any(destination.glob("[!.]*")):
        earlier = _read_provenance(destination, "it holds other files, so choose an empty folder")
        kept = {"files": earlier.files, **(earlier.model_extra or {})}
    notes = read_dataset(results / next(name for name in names if name.endswith(".nc"))).attrs
    record = _Provenance(
        study=json.loads(notes["study"])["name"],
        seed=notes["seed"],
        versions=f"{notes['versions']}, Python {platform.python_version()}",
        hardware=_processor(),
        figures=json.loads((results / STYLE).read_bytes())["figures"],
        **kept,
    )
    _copy_into(destination, results, names, record, retire=True)


def redraw(folder: Path) -> None:
    """Draw a published folder's figures again, in the style that its provenance.json gives."""
    record = _read_provenance(folder, mend="give a folder that `ulastudy publish` wrote")
    with tempfile.TemporaryDirectory() as name:
        drawn = Path(name)
        for experiment in EXPERIMENTS:
            files = dataset_files(experiment)
            if set(files) & set(record.files or ()):
                _require_unchanged(folder, files, record.files or {}, "publish the study again")
                module, paths = experiment.module("figures"), [folder / file for file in files]
                draw_figures(module, experiment.figures, paths, record.figures, drawn / "figures")
        names = sorted(f"figures/{path.name}" for path in drawn.glob("figures/*"))
        _copy_into(folder, drawn, names, record, retire=False)
