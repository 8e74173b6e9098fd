"""What several test files share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ulastudy.experiments.analysis import analysis_of, datasets_of
from ulastudy.experiments.covariance.results import CellResults
from ulastudy.runner.store import Store
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.study.loading import load_study
from ulastudy.study.steps import workspace_of
from ulastudy.targets.references.sampled import reference_covariance

ROOT = Path(__file__).parents[1]
GERMAN_CREDIT = ROOT.parent / "shared/data/german_credit"
needs_german_credit = pytest.mark.skipif(
    not GERMAN_CREDIT.exists(), reason="the German credit data is not in ../shared/data"
)


def dynamics_of(family, d, step_size):
    target = family.target(d)
    reference = reference_covariance(target, 0.01, np.random.default_rng(0))
    return Dynamics.of(family, target, reference, step_size)


def assert_mean_is(samples, expected):
    """The mean over axis 0 lies within five standard errors of `expected`, in every entry."""
    scores = (np.mean(samples, axis=0) - expected) / stats.sem(samples, axis=0)
    assert np.abs(scores).max() < 5, f"standard scores: {np.round(scores, 1)}"


def standard_error(result, name):
    """From a 95% interval."""
    return (result[f"{name}_high"] - result[f"{name}_low"]) / 3.92


def study_from(folder, content):
    """Through a file, as users give it. JSON is YAML too."""
    (folder / "given.yaml").write_text(json.dumps(content))
    return load_study(folder / "given.yaml")


def simulate(folder, **sections):
    """Run a study's sampling jobs in this process. Returns its design and the store of results."""
    design, store = study_from(folder, {"name": "test", **sections}).design(), Store(folder)
    store.run(*design.jobs.values())
    return design, store


def analysed(name, design, store):
    """The datasets of one experiment, by name."""
    section = design.sections[name]
    return dict(datasets_of(section, design.cells(name), store))


def dataset_of(name, design, store):
    return analysed(name, design, store)[name]


def run_in_process(folder, **sections):
    """Every job and step of a study, without Snakemake. Returns the folder of its results."""
    workspace = workspace_of(study_from(folder, {"name": "test", **sections}), folder)
    workspace.write_stamps()
    workspace.store.run(*workspace.jobs.values())
    for step in workspace.steps:
        step.task()
    return workspace.folder


def one_cell(folder, target, seed=1, **covariance):
    design, store = simulate(folder, seed=seed, targets={"t": target}, covariance=covariance)
    (comparison,) = design.cells("covariance")
    return CellResults(comparison, store)


def environment():
    """With the caches in one place, so that each test folder does not compile anew."""
    cache = ROOT / ".snakemake/cache"
    inherited = {key: text for key, text in os.environ.items() if not key.startswith("HDF5_")}
    return inherited | {"XDG_CACHE_HOME": str(cache / "xdg"), "MPLCONFIGDIR": str(cache / "mpl")}


def command(program, *arguments):
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def call(program, *arguments, cwd, status=0, variables=None):
    """Run `ulastudy` or `snakemake`, check its exit status, and return all that it printed."""
    done = subprocess.run(
        command(program, *arguments),
        cwd=cwd,
        env=environment() | (variables or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, done.stdout[-4000:]
    return done.stdout


def snakemakes_log(folder):
    """Of all runs in this folder, so far."""
    return "".join(log.read_text() for log in sorted(folder.glob(".snakemake/log/*.log")))


def every_statement():
    groups = (group for experiment in EXPERIMENTS for group in analysis_of(experiment).claims)
    return [statement for group in groups for statement in group.statements]
