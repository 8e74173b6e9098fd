"""The steps from the jobs' results to the files that users read."""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from ulastudy.common.digests import code_digest, digest
from ulastudy.experiments.settings import Design
from ulastudy.runner.reference_job import ReferenceJob
from ulastudy.runner.store import Store
from ulastudy.runner.tasks import Step, Task
from ulastudy.runner.workspace import MANIFEST, STYLE, Workspace, log_file
from ulastudy.sampling.cost import Forecast
from ulastudy.study.files import (
    CLAIMS,
    PROVENANCE,
    REPORT,
    dataset_files,
    figure_files,
    recorded_study,
    table_files,
    unlisted_files,
)
from ulastudy.study.model import Study

# Seconds for a step, and for each of its inputs: as measured, and far more than any has taken.
_USUAL_SECONDS, _MOST_SECONDS = (2, 0.02), (600, 1)
_STEP_BYTES = 900e6  # ample, for a step whose memory is not forecast


def workspace_of(study: Study, results: Path = Path("results")) -> Workspace:
    folder = results / study.name
    design = study.design(earlier=Store(folder / "work"))
    steps = list(_steps(study, design, folder))
    fingerprints = {step.name: step.fingerprint for step in steps}
    manifests = {
        MANIFEST: {"study": json.loads(study.record()), "steps": fingerprints},
        STYLE: {"figures": study.figures.model_dump()},
    }

    def unlisted(wanted: set[str]) -> set[str]:
        """Format 1 allows a run without a list. A publication or a copied dataset is no run."""
        earlier = recorded_study(folder)
        if not earlier or earlier["name"] != study.name or (folder / PROVENANCE).exists():
            return set()
        per_cell = {name for name in wanted if name.startswith(("cells/", "targets/", "logs/"))}
        return unlisted_files(folder, earlier) | per_cell

    return Workspace(folder, design.jobs, steps, manifests, unlisted)


def _steps(study: Study, design: Design, folder: Path) -> Iterator[Step]:
    store, record = Store(folder / "work"), study.record()

    def below(names: Iterable[str]) -> list[Path]:
        return [folder / name for name in names]

    def step(
        name: str,
        task: Task,
        inputs: list[Path],
        outputs: Iterable[str],
        *decides: Any,
        memory: float = _STEP_BYTES,
    ) -> Step:
        """It reruns if its inputs, its code or anything else that `decides` its outputs changes."""
        code = code_digest(task.function.partition(":")[0])
        fingerprint = digest([path.name for path in inputs], code, decides)
        usual, most = (own + each * len(inputs) for own, each in (_USUAL_SECONDS, _MOST_SECONDS))
        cost = Forecast(usual, memory, budget_seconds=most)
        return Step(name, task, inputs, below(outputs), fingerprint, cost)

    datasets, figures = list[Path](), list[Path]()
    for name, section in study.sections.items():
        experiment, cells = type(section), design.cells(name)
        own, memory = (
            below(dataset_files(experiment)),
            section.analysis_memory(cells) or _STEP_BYTES,
        )
        outputs = [*dataset_files(experiment), *table_files(experiment)]
        results = [store.path(job) for job in design.jobs_of(name)]
        task = Task(
            "ulastudy.experiments.analysis:write_datasets", (section, cells, store, folder, record)
        )
        decides = record, section.analysis_identity(cells), code_digest(section.module("analysis"))
        yield step(f"analyse_{name}", task, results, outputs, decides, memory=memory)
        if per_cell := [f"{stem}.nc" for stem in section.cell_files(cells)]:
            task = Task("ulastudy.experiments.analysis:write_cell_datasets", task.arguments)
            yield step(f"cells_{name}", task, results, per_cell, decides, memory=memory)

        arguments = (
            section.module("figures"),
            section.figures,
            own,
            study.figures,
            folder / "figures",
        )
        task = Task("ulastudy.plotting.draw:draw_figures", arguments)
        look = study.figures.model_dump(), code_digest(section.module("figures"))
        yield step(
            f"figures_{name}",
            task,
            own,
            figure_files(experiment),
            look,
            memory=max(memory, _STEP_BYTES),
        )
        datasets, figures = datasets + own, figures + below(figure_files(experiment))

    references = {
        f"targets/{job.label}.nc": job
        for job in design.jobs.values()
        if isinstance(job, ReferenceJob)
    }
    if references:
        task = Task("ulastudy.report.targets:write_targets", (references, store, folder, record))
        yield step("targets", task, list(map(store.path, references.values())), references, record)

    # Both collect from the analyses, whose edits reach them through the datasets.
    task = Task("ulastudy.report.claims:write_claims", (datasets, *below(CLAIMS)))
    yield step("claims", task, datasets, CLAIMS)
    logs = {log_file(folder, key): job.kind for key, job in design.jobs.items()}
    task = Task("ulastudy.report.html:write_report", (datasets, figures, logs, *below(REPORT)))
    template = files("ulastudy").joinpath("report/report.html.j2").read_text("utf-8")
    yield step("html_report", task, datasets + figures, REPORT, template)
