import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError
from ulastudy.bundle import DEFAULT_STUDY
from ulastudy.errors import InputError
from ulastudy.study.loading import load_study, parse_study
from ulastudy.study.outputs import FIGURE_SUFFIXES, OUTPUTS
from ulastudy.study.workspace import Workspace, holds_current_results, manifests_digest


def read_study():
    """The user's study alone: a `configfile:` directive would merge the default one into it.

    A file is read again because Snakemake's reader lets a repeated key win silently.
    """
    files = [Path(path) for path in workflow.overwrite_configfiles or ()]
    try:
        if not workflow.modifier.is_main_snakefile() or len(files) > 1:
            return parse_study(config, files[-1].parent if files else Path.cwd())
        path = files[0] if files else DEFAULT_STUDY
        return load_study(path, workflow.config_settings.config)
    except InputError as error:
        raise WorkflowError(str(error)) from None


STUDY = read_study()
WORKSPACE = Workspace(STUDY)
DESIGN = WORKSPACE.design
RESULTS = WORKSPACE.folder.as_posix()
WORK = WORKSPACE.work.as_posix()
MANIFEST = WORKSPACE.manifest.as_posix()
EXPERIMENTS = [name for name in OUTPUTS if name in STUDY.experiments]
ENVIRONMENT = "../../envs/ulastudy.yaml"

# A job on a cluster reads these rules again, and must not touch what the main run wrote.
if workflow.is_main_process:
    WORKSPACE.write_manifests()


def datasets_of(*experiments):
    names = [name for each in experiments for name in OUTPUTS[each].datasets]
    return [f"{RESULTS}/{name}.nc" for name in names]


def figures_of(*experiments):
    names = [name for each in experiments for name in OUTPUTS[each].figures]
    return [
        f"{RESULTS}/figures/{name}{end}" for name in names for end in FIGURE_SUFFIXES
    ]


def job_of(wildcards):
    return DESIGN.jobs[wildcards.key]


def needs_of(wildcards):
    return WORKSPACE.paths(job_of(wildcards).needs)


def inputs_of_analysis(wildcards):
    owners = (
        name for name, own in OUTPUTS.items() if wildcards.analysis in own.datasets
    )
    return WORKSPACE.inputs(next(owners))


def job_logs():
    return {f"{RESULTS}/logs/{key}.log": job.kind for key, job in DESIGN.jobs.items()}


def print_summary():
    summary = Path(RESULTS, "summary.txt")
    if holds_current_results(WORKSPACE.folder):
        print(f"\n{summary.read_text(encoding='utf-8')}", file=sys.stderr)


ANALYSES = [
    name for key, own in OUTPUTS.items() if key != "covariance" for name in own.datasets
]
REFERENCES = [job for job in DESIGN.jobs.values() if job.kind == "reference"]
OUTPUTS_OF_STUDY = [
    *datasets_of(*EXPERIMENTS),
    *figures_of(*EXPERIMENTS),
    *[
        f"{RESULTS}/{name}"
        for name in ("cells", "complexity.csv", "fits.csv")
        if STUDY.covariance
    ],
    *[
        f"{RESULTS}/{name}"
        for name in ("claims.csv", "claims.md", "report.html", "summary.txt")
    ],
    *([f"{RESULTS}/targets"] if REFERENCES else []),
]


wildcard_constraints:
    key=r"[^/]+",
