"""Bad input, divergence, interruption and a full disk."""

import contextlib
import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, call, command, environment, snakemakes_log, study_from

from ulastudy.common.errors import InputError
from ulastudy.common.status import Status
from ulastudy.common.storage import write_text
from ulastudy.study.steps import workspace_of

STUDY = """name: s
targets: {iso: {family: gaussian}}
covariance:
  replicates: 64
  grid: {d: 4, eta: [0.1, 0.2, 0.3], m: 0, n: 3e5, N: 100}
"""
RUN = "study.yaml", "results/s/errors.nc", "--cores", 2


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    (folder / "study.yaml").write_text(STUDY)
    call("ulastudy", "run", *RUN, cwd=folder)
    return xr.load_dataset(folder / "results/s/errors.nc")


@pytest.mark.parametrize(("sign", "again"), [(signal.SIGINT, "run"), (signal.SIGKILL, "resume")])
def test_an_interrupted_run_keeps_its_work_and_ends_the_same(sign, again, uninterrupted, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    options = {"cwd": tmp_path, "env": environment(), "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command("ulastudy", "run", *RUN), start_new_session=True, **options
    ) as process:
        try:
            while "(Rule: simulate_ula)" not in snakemakes_log(tmp_path):
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, sign)
        _, printed = process.communicate()
    if sign == signal.SIGINT:
        assert process.returncode == 1
        assert printed.endswith("the same command runs the rest.\n")
        assert "failed" not in printed
    else:
        printed = call("ulastudy", "run", *RUN, cwd=tmp_path, status=1)
        assert printed.endswith(" resume study.yaml results/s/errors.nc --cores 2\n")
    assert not (tmp_path / "results/s/errors.nc").exists()
    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/s/work/ula/[!.]*")}

    call("ulastudy", again, *RUN, cwd=tmp_path)
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "results/s/errors.nc"), uninterrupted)
    # A result that Snakemake had not yet seen is computed again.
    assert any(path.stat().st_mtime_ns == stamp for path, stamp in stamps.items())


def test_resume_leaves_a_live_run_alone(uninterrupted, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    options = {"cwd": tmp_path, "env": environment(), "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("ulastudy", "run", *RUN, "--verbose"), **options) as process:
        assert any("rule simulate_ula:" in line for line in process.stderr)
        process.send_signal(signal.SIGSTOP)  # so that it cannot end before the attempt does
        try:
            printed = call("ulastudy", "resume", *RUN, cwd=tmp_path, status=1)
            locks = list(tmp_path.glob(".snakemake/locks/*"))
        finally:
            process.send_signal(signal.SIGCONT)
        process.communicate()
    assert f"still alive (process {process.pid})" in printed
    assert locks
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "results/s/errors.nc"), uninterrupted)


def test_resume_does_not_guess_about_another_machine(tmp_path):
    (tmp_path / ".snakemake/ulastudy/runs").mkdir(parents=True)
    (tmp_path / ".snakemake/ulastudy/runs/123@0@login2").touch()
    printed = call("ulastudy", "resume", "--directory", tmp_path, cwd=tmp_path.parent, status=1)
    assert "process 123 on login2" in printed


@pytest.mark.parametrize("name", ["errors.nc", "figures", "report.html/mine.txt"])
def test_a_users_file_in_the_place_of_an_output_stops_the_run(name, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    mine = tmp_path / "results/s" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    printed = call("ulastudy", "run", "study.yaml", cwd=tmp_path, status=1)
    assert f"results/s/{name.split('/')[0]}. Move that away" in printed
    assert [path for path in tmp_path.glob("results/**/*") if path.is_file()] == [mine]


def test_a_name_is_ours_only_once_we_have_written_it(tmp_path):
    (tmp_path / "study.yaml").write_text("name: s\nburn_in: {d: 4, eta: 0.1, chains: 1024}")
    call("ulastudy", "run", "study.yaml", "results/s/burn_in.nc", cwd=tmp_path)
    (tmp_path / "results/s/summary.txt").write_text("mine")
    assert "summary.txt" in call("ulastudy", "run", "study.yaml", cwd=tmp_path, status=1)


def test_the_log_of_a_step_that_was_killed_as_it_began_stops_no_run(tmp_path):
    study = study_from(tmp_path, {"name": "s", "burn_in": {}})
    workspace = workspace_of(study, tmp_path)
    tidy, first, *_ = workspace.steps
    tidy.task()
    write_text(workspace.log(first.name), "")
    assert workspace_of(study, tmp_path).folder == workspace.folder


def test_no_step_logs_over_a_users_file(tmp_path):
    study = study_from(tmp_path, {"name": "s", "burn_in": {}})
    workspace = workspace_of(study, tmp_path)
    for log in (workspace.log(step.name) for step in workspace.steps):
        if not log.is_relative_to(workspace.folder / "work"):
            write_text(log, "mine")
            with pytest.raises(InputError, match=f"did not write: .*{log.name}"):
                workspace_of(study, tmp_path)
            log.unlink()


def test_a_full_disk_leaves_no_truncated_file(tmp_path):
    """A limit on file size makes writes fail partway, as a full disk does."""
    grid = "{d: 2, eta: 0.1, m: {from: 0, to: 60, step: 1}, n: [2, 3, 4], N: 2}"
    head = STUDY[: STUDY.index("  replicates")]
    (tmp_path / "study.yaml").write_text(f"{head}  replicates: 4000\n  grid: {grid}")
    failed = subprocess.run(
        command("ulastudy", "run", *RUN),
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21)),
    )
    assert failed.returncode == 1
    assert "File too large" in failed.stderr
    assert list(tmp_path.glob("results/s/work/ula/*")) == []
    call("ulastudy", "run", *RUN, cwd=tmp_path)
    assert xr.load_dataset(tmp_path / "results/s/errors.nc").error_ula.notnull().all()


def test_a_diverged_cell_is_loud_and_cannot_pass_for_one_that_did_not_run(tmp_path):
    (tmp_path / "stiff.py").write_text(
        "d, alpha, beta = 1, 0.01, 1\ncovariance = 1.0\n"
        "def potential(x): return (x**2).sum(-1) / 2\ndef gradient(x): return x\n"
    )
    (tmp_path / "study.yaml").write_text(
        "name: s\ntargets: {stiff: {family: python, file: stiff.py}}\n"
        "covariance: {replicates: 30, grid: {epsilon: 0.5, eta: 5, m: [0, 900], n: 10, N: 10}}\n"
        "decomposition:\ntails: {chains: 2000, slopes: 1, grid: {eta: 5, t: 900}}"
    )
    assert "FAILED" in call("ulastudy", "run", "study.yaml", cwd=tmp_path)
    errors, complexity, tails = (
        xr.load_dataset(tmp_path / f"results/s/{name}.nc")
        for name in ("errors", "complexity", "tails")
    )
    assert all(
        np.isinf(values).all() for values in (errors.error_ula, errors.error_ep_mean, tails.radius)
    )
    assert complexity.status == tails.status == Status.DIVERGED


@pytest.mark.parametrize(
    "invocation",
    [
        ["ulastudy", "run"],
        ["ulastudy", "check"],
        ["snakemake", "--cores", 1, "--snakefile", ROOT / "Snakefile", "--configfile"],
    ],
    ids=["run", "check", "snakemake"],
)
def test_bad_input_is_refused_in_a_few_lines_before_any_job(invocation, tmp_path):
    (tmp_path / "study.yaml").write_text("\ufeff" + STUDY.replace("d: 4", "d: 4, d: 5, epsilom: 1"))
    printed = call(*invocation, "study.yaml", cwd=tmp_path, status=1)
    assert "`d` is repeated" in printed
    assert "did you mean `epsilon`" in printed
    assert "Traceback" not in printed
    assert len(printed.splitlines()) < 8
    assert not (tmp_path / "results").exists()
