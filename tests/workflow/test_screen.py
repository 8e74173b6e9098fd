"""What a run shows: one bar, then the findings or the cause of a failure."""

import logging
import os
import pty
import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import call, command, environment, snakemakes_log

from snakemake_logger_plugin_ulastudy import bar
from snakemake_logger_plugin_ulastudy.bar import Planned, Tally
from snakemake_logger_plugin_ulastudy.brevity import shorten_lists
from snakemake_logger_plugin_ulastudy.failures import Failure, Failures
from snakemake_logger_plugin_ulastudy.screen import Screen
from ulastudy.common import progress
from ulastudy.runner.logs import logged, logged_cause, logged_seconds

STUDY = "name: s\nburn_in: {d: 4, eta: 0.1, chains: 1024}\n"
RUN = "run", "study.yaml", "--cores", 2


def on_a_terminal(*arguments, cwd):
    """All that `ulastudy` writes to a terminal that does not know its size."""
    ours, theirs = pty.openpty()
    streams = {"stdout": theirs, "stderr": theirs}
    written = b""
    with subprocess.Popen(command("ulastudy", *arguments), cwd=cwd, env=environment(), **streams):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end is closed
            while more := os.read(ours, 4096):
                written += more
    os.close(ours)
    return written.decode().replace("\r\n", "\n")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    (folder / "study.yaml").write_text(STUDY)
    return folder, on_a_terminal(*RUN, cwd=folder), snakemakes_log(folder)


def summary_in(folder):
    return (folder / "results/s/summary.txt").read_text()


def test_a_terminal_shows_one_bar_and_then_the_findings(finished):
    folder, written, log = finished
    (redrawn,) = (line for line in written.split("\n") if "\r" in line)
    frames = redrawn.split("\r")[1:]
    percentages = [int(frame.partition("%")[0]) for frame in frames]
    assert percentages == sorted(percentages)
    assert re.fullmatch(r"100%\|.*\| 7 of 7 jobs, \d\d:\d\d so far, 00:00 left *", frames[-1])
    assert max(map(len, frames)) <= 80
    assert written.endswith(f"{frames[-1]}\n{summary_in(folder)}")
    assert "rule simulate_burn_in" in log
    assert "rule simulate_burn_in" not in written
    assert (folder / re.search(r"Snakemake's log: (\S+)", written)[1]).read_text() == log


def test_a_finished_study_says_so_and_repeats_its_findings(finished):
    printed = call("ulastudy", *RUN, cwd=finished[0])
    assert re.search("^Nothing to be done", printed, re.MULTILINE)
    assert printed.endswith(summary_in(finished[0]))


@pytest.mark.parametrize(
    ("flags", "shown", "hidden"),
    [
        (["--verbose", "--forcerun", "finish"], ["rule finish:", "Results are in"], ["Running"]),
        (["--quiet", "--forcerun", "finish"], ["Results are in"], ["Running", "rule finish:"]),
        pytest.param(["--quiet", "all", "-R", "finish"], [], ["Results"], marks=pytest.mark.slow),
        (["--dry-run", "--forceall"], ["rule finish:", "Job stats"], ["Running", "Results are in"]),
    ],
    ids=["verbose", "quiet", "silent", "dry"],
)
def test_snakemakes_flags_show_what_they_ask_for(flags, shown, hidden, finished):
    printed = call("ulastudy", *RUN, *flags, cwd=finished[0])
    assert [text for text in shown + hidden if text in printed] == shown


FAILING = """import os, sys
d, alpha, beta, covariance = 1, 1, 1, 1.0
def potential(x): return (x**2).sum(-1) / 2
def gradient(x):
    if "_ula_" in sys.argv[-1]:
        print("chatter")
        raise ValueError("boom")
    if "_ep_" in sys.argv[-1]:
        os.kill(os.getpid(), 9)
    return x
"""


def test_a_failure_shows_its_cause_and_its_log(tmp_path):
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "study.yaml").write_text(
        "name: s\ntargets: {t: {family: python, file: failing.py}}\n"
        "covariance: {replicates: 30, grid: {eta: 0.1, m: 0, n: 10, N: 10}}"
    )
    printed = call(
        "ulastudy", *RUN, "--until", "simulate_ula", "simulate_ep", cwd=tmp_path, status=1
    )
    log = re.search(r"simulate_ula failed: .*boom.*\nIts log: (\S+)", printed)[1]
    assert "chatter" in (tmp_path / log).read_text()
    assert "simulate_ep failed: It ended without a message" in printed
    assert "2 job(s) failed" in printed
    assert sum("% done" not in line for line in printed.splitlines()) == 7, printed


@pytest.mark.slow
def test_a_job_that_could_not_be_submitted_is_not_blamed_on_its_old_log(tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    call("ulastudy", *RUN, "--until", "simulate_burn_in", cwd=tmp_path)
    for log in tmp_path.glob("results/s/logs/*-*.log"):
        log.write_text("Failed: long ago\n")
    cluster = "--executor", "cluster-generic", "--cluster-generic-submit-cmd", "false", "--jobs", 1
    printed = call("ulastudy", *RUN, *cluster, "--forceall", "--retries", 1, cwd=tmp_path, status=1)
    assert "simulate_burn_in failed: Error submitting jobscript" in printed
    assert "1 job(s) failed" in printed


def test_jobs_count_by_their_forecasts_and_by_what_they_report(tmp_path, monkeypatch, capsys):
    plan = {k: Planned(seconds, tmp_path / f"{k}.log") for k, seconds in enumerate([1, 9, 90])}
    tally = Tally(plan)
    for number in *plan, 99:  # the last is the rule that only names the targets
        tally.start(number)
    tally.end(0, succeeded=False)
    tally.end(1, succeeded=True)
    tally.end(99, succeeded=True)
    assert (tally.finished, tally.done(), tally.total) == (1, 9, 100)

    monkeypatch.setattr(progress, "_INTERVAL", 0)
    for gradients in 50, 10:  # the second is a later trial of the same job
        with progress.progress_bar("a cell", 100) as report:
            report(gradients)
        plan[2].log.write_text(capsys.readouterr().err)
        assert tally.done() == pytest.approx(9 + 0.95 * 45)


def test_off_a_terminal_the_bar_is_a_line_for_each_quarter(tmp_path, monkeypatch):
    monkeypatch.setattr(bar, "_TICK", 0.001)
    monkeypatch.setattr(bar, "_LEAST_PAUSE", 0)
    lines, said = [], threading.Semaphore(0)
    plan = dict.fromkeys(range(8), Planned(1, tmp_path / "none.log"))
    shown = bar.Bar(plan, lambda line: (lines.append(line), said.release()))
    for number in plan:
        shown.start(number)
        shown.end(number, succeeded=True)
        assert number not in {1, 3, 5} or said.acquire(timeout=60)
    shown.close()
    pattern = r"(\d+)% done \((\d) of 8 jobs\) after \S+, about \S+ left"
    expected = [("25", "2"), ("50", "4"), ("75", "6")]
    assert [re.fullmatch(pattern, line).groups() for line in lines] == expected


def test_no_number_of_warnings_and_findings_overflows_the_screen(tmp_path, capsys):
    screen = Screen()
    for k in range(100):
        screen.warn(f"warning {k}\nin two lines")
    (tmp_path / "summary.txt").write_text("".join(f"finding {k}\n" for k in range(100)))
    screen.findings(tmp_path / "summary.txt")
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[-1]) == (26, "finding 99")
    left_out = 100 - sum(line.startswith("finding") for line in lines)
    assert f"… {left_out} more lines in {tmp_path}/summary.txt …" in lines


def test_a_cause_is_shown_once_and_after_any_number_of_warnings(tmp_path, capsys):
    screen = Screen()
    for k in range(100):
        screen.warn(f"warning {k}\n" * 9)
    for k in range(100):
        (tmp_path / f"{k}.log").write_text(f"Failed: cause {k // 2}\n")
        screen.failure(Failure.read("pilot", [tmp_path / f"{k}.log"], ""))
    printed = capsys.readouterr().err
    assert printed.count("failed: cause 0\n") == printed.count("failed: cause 1\n") == 1
    assert len(printed.splitlines()) < 26


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_job_that_ctrl_c_ended_before_snakemake_noticed_has_not_failed(interrupted):
    shown, failure = [], Failure.read("pilot", [], "")
    failures = Failures(shown.append)
    failures.add(7, failure)
    failures.interrupted = interrupted
    failures.close()
    assert (shown, failures.jobs) == (([], set()) if interrupted else ([failure], {7}))


def test_a_failure_shows_while_the_run_goes_on(monkeypatch):
    monkeypatch.setattr("snakemake_logger_plugin_ulastudy.failures._GRACE_SECONDS", 0)
    shown = threading.Event()
    Failures(lambda failure: shown.set()).add(7, Failure.read("pilot", [], ""))
    assert shown.wait(60)


def test_without_a_cause_in_the_log_a_clusters_word_is_shown(tmp_path, capsys):
    (tmp_path / "slurm.log").write_text("oom-kill")
    logs = [tmp_path / "unwritten.log", tmp_path / "slurm.log"]
    Screen().failure(Failure.read("pilot", logs, "OUT_OF_MEMORY"))
    assert capsys.readouterr().err.endswith(f"OUT_OF_MEMORY\nIts log: {tmp_path}/slurm.log\n")


@pytest.mark.parametrize("argument", ["my data are missing", 0])
def test_a_target_that_exits_has_failed_and_its_words_are_the_cause(argument, tmp_path):
    with pytest.raises(SystemExit, match="Traceback"), logged(tmp_path / "job.log"):
        raise SystemExit(argument)
    assert logged_cause(tmp_path / "job.log") == f"SystemExit: {argument}"


def test_a_job_without_a_bar_prints_its_failure_and_logs_it_too(tmp_path):
    with pytest.raises(SystemExit, match="ZeroDivisionError"), logged(tmp_path / "job.log"):
        print(1 / 0)
    assert logged_cause(tmp_path / "job.log") == "ZeroDivisionError: division by zero"
    assert "Traceback" in (tmp_path / "job.log").read_text()
    assert logged_seconds(tmp_path / "job.log") is None


@pytest.mark.parametrize(("folder", "ours"), [("results/s", True), ("results/theirs", False)])
def test_long_lists_are_shortened_only_for_the_studys_own_jobs(folder, ours):
    files = [f"{folder}/{k}.npz" for k in range(500)]
    reason = f"Missing output files: {files[0]}; Updated input files: {', '.join(files)}"
    record = logging.makeLogRecord({"input": files, "output": files[:1], "reason": reason})
    assert shorten_lists(Path("results/s"), record)
    assert record.input == ([*files[:2], "and 498 more"] if ours else files)
    assert record.reason.endswith("/1.npz, and 498 more") == ours
