"""Whole studies, large data files and large grids, as users meet them."""

import numpy as np
from common import ULASTUDY, timed, timed_python, write_logistic_data, write_study

from ulastudy.study.bundle import ROOT

RUN_JOBS = """
from ulastudy.study.loading import load_study
from ulastudy.study.steps import workspace_of
workspace = workspace_of(load_study("many.yaml"))
workspace.store.run(*workspace.jobs.values())
"""


def _seconds_and_memory(run):
    return f"{run.seconds:.0f} s, {run.megabytes:.0f} MB"


def _studies(folder):
    for name, label in ("config", "The default study"), ("examples/recipe", "`recipe.yaml`"):
        place = folder / name  # a new folder, so the time includes compiling
        place.mkdir(parents=True)
        run = timed([ULASTUDY, "run", ROOT / f"config/{name}.yaml", "--cores", 2], place)
        yield f"{label}, on 2 cores", "", _seconds_and_memory(run)


def _posterior(folder, rows):
    write_logistic_data(folder / f"rows{rows}.csv", rows, 50)
    target = {"family": "logistic", "data": f"rows{rows}.csv"}
    return write_study(folder, f"rows{rows}", target, relative=True, grid={"epsilon": 0.4})


def _large_files(folder):
    checked = timed([ULASTUDY, "check", _posterior(folder, 200_000)], folder)
    yield "`check`, 200,000 × 50", "", _seconds_and_memory(checked)
    for rows in 5_000, 20_000:
        study, wanted = _posterior(folder, rows), f"results/rows{rows}/targets/t_d51.nc"
        call = f"import ulastudy as u; u.reference(u.targets.Logistic(data='rows{rows}.csv'))"
        command = [ULASTUDY, "run", study, wanted, "--cores", 1]
        runs = timed_python(call, folder), timed(command, folder)
        yield f"Reference covariance, {rows:,} × 50", *map(_seconds_and_memory, runs)


def _many_cells(folder):
    """Their thousands of tiny jobs run first and in one process, since only the merge is timed."""
    grid = {"d": [1, 2, 3, 4, 5], "epsilon": np.linspace(0.3, 0.5, 331).round(6).tolist()}
    study = write_study(folder, "many", {"family": "gaussian"}, replicates=30, grid=grid)
    timed_python(RUN_JOBS, folder)
    run = timed([ULASTUDY, "run", study, "results/many/errors.nc", "--cores", 1], folder)
    yield "Merging 1,655 cells with 331 step sizes", "", _seconds_and_memory(run)


def summary(folder):
    for rows in _studies, _large_files, _many_cells:
        yield from rows(folder)
