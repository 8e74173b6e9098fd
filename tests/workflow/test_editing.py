"""Edits to one small finished study. Snakemake's own records are deleted, as the harder case."""

import re
import shutil
import subprocess
import sys

import pytest
import xarray as xr
from helpers import ROOT, call, environment

import ulastudy
from ulastudy.targets import Logcosh

STUDY = """name: tiny
seed: 1
targets:
  iso: {family: gaussian}
  soft: {family: logcosh, alpha: 0.5, beta: 1.35}
covariance:
  replicates: 40
  grid: {d: [2], epsilon: [0.4], eta: [0.1, 0.2], m: [0, 5, 40], n: [50, 500], N: [10, 100]}
"""
SAMPLING = {"reference", "pilot", "simulate_ula", "simulate_ep"}


def run(folder, *flags, study="study.yaml"):
    return call("ulastudy", "run", study, "--cores", 2, *flags, cwd=folder)


def job_counts(printed):
    return {
        rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", printed, re.MULTILINE)
    }


def sampling(printed):
    return {rule: count for rule, count in job_counts(printed).items() if rule in SAMPLING}


def errors(folder, name="tiny"):
    return xr.load_dataset(folder / f"results/{name}/errors.nc")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study's folder")
    (folder / "study.yaml").write_text(STUDY)
    run(folder)
    return folder


@pytest.fixture
def edit(finished, tmp_path):
    def apply(old, new):
        assert old in STUDY
        shutil.copytree(finished / "results", tmp_path / "results", dirs_exist_ok=True)
        (tmp_path / "study.yaml").write_text(STUDY.replace(old, new))
        return tmp_path

    return apply


@pytest.mark.parametrize(
    ("old", "new"), [("0.1, 0.2", "0.2, 1e-1"), ("seed: 1", "seed: 1  # lucky")]
)
def test_a_respelling_runs_nothing(edit, old, new):
    assert "Nothing to be done" in run(edit(old, new), "--dry-run")


def test_with_snakemakes_records_in_place_a_finished_study_is_finished(finished):
    assert "Nothing to be done" in run(finished, "--dry-run")


def test_an_edit_that_was_only_tried_does_not_block_publishing(edit):
    folder = edit("[0.4]", "[0.4, 0.3]")
    run(folder, "--dry-run")
    assert "run it first" in call(
        "ulastudy", "publish", "results/tiny", "out", cwd=folder, status=1
    )
    (folder / "study.yaml").write_text(STUDY)
    run(folder, "--dry-run")
    call("ulastudy", "publish", "results/tiny", "out", cwd=folder)
    assert (folder / "out/figures/gap.png").exists()


def test_restyling_only_redraws(edit):
    planned = job_counts(run(edit("seed: 1", "seed: 1\nfigures: {width: 5}"), "--dry-run"))
    assert set(planned) == {"figures_covariance", "html_report", "finish", "study", "total"}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("[0.4]", "[0.4, 0.3]", (0, 0, 0, 0)),
        ("d: [2]", "d: [2, 3]", (2, 4, 4, 4)),
        ("targets:", "targets:\n  more: {family: gaussian}", (1, 2, 2, 2)),
        ("seed: 1", "seed: 2", (2, 4, 4, 4)),
        ("replicates: 40", "replicates: 50", (0, 4, 4, 4)),
        ("[0, 5, 40]", "[0, 6, 40]", (0, 0, 4, 4)),
        ("[50, 500]", "[50, 600]", (0, 0, 4, 0)),
        ("[10, 100]", "[10, 200]", (0, 0, 0, 4)),
        ("beta: 1.35", "beta: 2", (1, 2, 2, 2)),
        ("replicates: 40", "replicates: 40\n  budget: 1e12", (0, 0, 0, 0)),
    ],
)
def test_an_edit_reruns_exactly_what_depends_on_it(edit, old, new, counts):
    planned = job_counts(run(edit(old, new), "--dry-run"))
    assert (
        tuple(
            planned.get(rule, 0) for rule in ("reference", "pilot", "simulate_ula", "simulate_ep")
        )
        == counts
    )
    assert planned["analyse_covariance"] == 1


def test_swapping_a_value_keeps_the_other_cells_and_leaves_nothing_stale(edit, finished):
    folder = edit("0.1, 0.2", "0.1, 0.05")
    with xr.open_dataset(folder / "results/tiny/errors.nc") as in_a_notebook:
        assert sampling(run(folder, "--verbose")) == {
            "pilot": 2,
            "simulate_ula": 2,
            "simulate_ep": 2,
        }
        xr.testing.assert_equal(in_a_notebook, errors(finished))
    assert errors(folder).eta.values.tolist() == [0.05, 0.1]
    xr.testing.assert_equal(errors(folder).sel(eta=0.1), errors(finished).sel(eta=0.1))
    assert not list(folder.glob("results/tiny/cells/*eta0.2*"))

    shutil.rmtree(folder / ".snakemake")
    (folder / "study.yaml").write_text(STUDY)
    assert sampling(run(folder, "--verbose")) == {}
    xr.testing.assert_identical(errors(folder), errors(finished))


def test_a_removed_section_takes_its_results_with_it_but_not_the_simulations(edit):
    folder = edit(STUDY[STUDY.index("covariance") :], "ingredients: {d: 1, steps: 1, targets: iso}")
    (folder / "results/tiny/notes.txt").write_text("mine")
    run(folder)
    left = {path.name for path in (folder / "results/tiny").rglob("*")}
    assert not left & {"errors.nc", "gap.png", "cells"}
    assert {"ingredients.nc", "notes.txt", "ula"} <= left


def test_editing_the_samplers_source_reruns_the_chains(edit):
    folder = edit("seed", "seed")
    shutil.copytree(ROOT / "src", folder / "src")
    with (folder / "src/ulastudy/sampling/chains.py").open("a") as source:
        source.write("EDITED = True\n")
    flags = "--dry-run", "--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml"
    edited = environment() | {"PYTHONPATH": str(folder / "src")}
    printed = subprocess.check_output(
        [sys.executable, "-m", "snakemake", *flags], cwd=folder, env=edited, text=True
    )
    assert sampling(printed) == {"pilot": 4, "simulate_ula": 4, "simulate_ep": 4}


def test_another_name_on_one_core_gives_the_same_numbers_in_its_own_files(edit, finished):
    folder = edit("name: tiny", "name: other")
    stamps = {path: path.stat().st_mtime_ns for path in (folder / "results/tiny").rglob("*")}
    run(folder, "results/other/errors.nc", "--cores", 1, "--prioritize", "simulate_ep")
    xr.testing.assert_equal(errors(folder, "other"), errors(finished))
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps


def test_the_library_gives_the_workflows_numbers_and_another_seed_none_of_them(finished):
    grid = {"d": 2, "eta": 0.1, "m": [0, 5, 40], "n": [50, 500], "N": [10, 100], "replicates": 40}
    expected = errors(finished).error_ep_mean.sel(target="soft", eta=[0.1], drop=True)
    same, other = (
        ulastudy.measure(
            Logcosh(alpha=0.5, beta=1.35), name="soft", seed=seed, **grid
        ).error_ep_mean
        for seed in (1, 2)
    )
    xr.testing.assert_equal(same, expected)
    assert (other != expected).all()


def test_a_rerun_leaves_users_files_among_its_own(edit):
    folder = edit("0.1, 0.2", "0.1")
    results = folder / "results/tiny"
    names = "cells/mine.nc", "cells/old/notes.txt", "targets/mine.nc", "figures/mine.png", "mine.nc"
    for path in (results / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    run(folder)
    assert [(results / name).read_text() for name in names] == ["mine"] * len(names)
    assert len(list(results.glob("cells/*_eta*.nc"))) == 2


def test_results_without_a_list_of_their_files_or_without_work_are_still_ours(edit, finished):
    folder = edit("seed", "seed")
    for name in ".ulastudy", "work":
        shutil.rmtree(folder / "results/tiny" / name)
    assert sampling(run(folder, "--dry-run"))["simulate_ula"] == 4
    (folder / "study.yaml").write_text(f"{STUDY}decomposition:\n")
    (folder / "results/tiny/decomposition.nc").write_text("mine")
    assert "tiny/decomposition.nc" in call("ulastudy", "run", "study.yaml", cwd=folder, status=1)


def test_damaged_results_are_named_and_computed_again(edit, finished):
    folder = edit("seed", "seed")
    work = folder / "results/tiny/work"
    cut, empty, flipped = (min(work.glob(f"{kind}/*")) for kind in ("ula", "pilot", "reference"))
    cut.write_bytes(cut.read_bytes()[:700])
    empty.write_bytes(b"")
    flipped.write_bytes(flipped.read_bytes().replace(b"<f8", b"<i8"))
    (work / "manifest.json").write_bytes(b"\xff")
    printed = run(folder)
    for path in cut, empty, flipped:
        assert f"{path.name} is damaged" in printed
    xr.testing.assert_identical(errors(folder), errors(finished))


def test_a_module_follows_its_study_file_and_retires_what_it_no_longer_writes(edit):
    folder = edit("seed", "seed")
    (folder / "Snakefile").write_text(
        f'configfile: "config/mine.yaml"\n'
        f'module ula:\n    snakefile: "{ROOT}/workflow/Snakefile"\n    config: config\n'
        f"use rule * from ula as ula_*\n"
    )
    study = "name: tiny\ntargets:\n  2026-01-02: {family: gaussian, covariance: c.csv}\n"
    study += "ingredients: {steps: 1, eta_beta: 0.5, offset: 0}\n"
    (folder / "config").mkdir()
    (folder / "config/c.csv").write_text("2,0\n0,1\n")
    (folder / "c.csv").write_text("1\n")
    (folder / "config/mine.yaml").write_text(f"{study}seed: 1\nseed: 2\n")
    assert "`seed` is repeated" in call("snakemake", "--cores", 2, cwd=folder, status=1)
    (folder / "config/mine.yaml").write_text(study)
    call("snakemake", "--cores", 2, "results/tiny/ingredients.nc", cwd=folder)
    found = xr.load_dataset(folder / "results/tiny/ingredients.nc")
    assert (found.target.item(), found.d.item()) == ("2026-01-02", 2)
    assert not (folder / "results/tiny/errors.nc").exists()
