"""The steps from the jobs' results to the files that users read."""

from collections.abc import Iterable
from pathlib import Path

from ulastudy.experiments.store import Store
from ulastudy.runner.tasks import Step, Task
from ulastudy.study.design import Design
from ulastudy.study.jobs import Subject, digest, source_digest
from ulastudy.study.outputs import FIGURE_SUFFIXES, OUTPUTS

CLAIMS = "claims.csv", "claims.md"
REPORT = "report.html", "summary.txt"


def dataset_files(experiment: str) -> list[str]:
    return [f"{name}.nc" for name in OUTPUTS[experiment].datasets]


def table_files(experiment: str) -> list[str]:
    return ["complexity.csv", "fits.csv"] if experiment == "covariance" else []


def figure_files(experiment: str) -> list[str]:
    names = OUTPUTS[experiment].figures
    return [f"figures/{name}{suffix}" for name in names for suffix in FIGURE_SUFFIXES]


def summary_files(experiments: Iterable[str]) -> list[str]:
    """What a study with these sections writes, other than its files per cell and per target."""
    lists = dataset_files, table_files, figure_files
    own = [file for name in experiments if name in OUTPUTS for each in lists for file in each(name)]
    return [*own, *CLAIMS, *REPORT]


def steps_of(design: Design, folder: Path) -> list[Step]:
    study, steps = design.study, []
    code = source_digest("*.py", "analysis/*.py", "theory/*.py")
    numbers = digest(study.record(), sorted(design.jobs), code)
    style = digest(study.figures.model_dump(), source_digest("figures/*.py"))

    def below(names: Iterable[str]) -> list[Path]:
        return [folder / name for name in names]

    experiments = [name for name in OUTPUTS if name in study.experiments]
    for name in experiments:
        results = below(f"work/{job.path}" for job in design.jobs_of(name))
        outputs = below(dataset_files(name) + table_files(name))
        if name == "covariance":
            outputs += below(f"cells/{each.cell.label}.nc" for each in design.covariance)
        task = Task("ulastudy.results:analyse", (name, design, Store(results), folder))
        steps.append(Step(f"analyse_{name}", task, results, outputs, numbers))
        datasets = below(dataset_files(name))
        arguments = name, datasets, study.figures, folder / "figures"
        task = Task("ulastudy.results:draw", arguments)
        steps.append(Step(f"figures_{name}", task, datasets, below(figure_files(name)), style))
    if subjects := [job for job in design.jobs.values() if isinstance(job, Subject)]:
        results = below(f"work/{job.path}" for job in subjects)
        outputs = below(dict.fromkeys(f"targets/{subject.label}.nc" for subject in subjects))
        task = Task("ulastudy.results:write_targets", (design, Store(results), folder / "targets"))
        steps.append(Step("targets", task, results, outputs, numbers))

    datasets = below(file for name in experiments for file in dataset_files(name))
    task = Task("ulastudy.results:write_claims", (datasets, *below(CLAIMS)))
    steps.append(Step("claims", task, datasets, below(CLAIMS), numbers))
    shown = datasets + below(file for name in experiments for file in figure_files(name))
    logs = {folder / f"logs/{key}.log": job.kind for key, job in design.jobs.items()}
    task = Task("ulastudy.report.html:write_report", (shown, logs, *below(REPORT)))
    return [*steps, Step("html_report", task, shown, below(REPORT), source_digest("report/*.*"))]
