"""Local jobs start as copies of one server, unless they run a user's code."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from helpers import ROOT, call

from ulastudy.runner.tasks import Task, freeze

RUN = """
import json, os, subprocess, sys
from ulastudy.study.warm_start import start_server
start_server()
os.chdir("elsewhere")
os.environ["MINE"] = "é x"
jobs = ([sys.executable, sys.argv[1], "../tasks", name, "log"] for name in sys.argv[2:])
print(json.dumps([os.getpid(), [subprocess.call(job) for job in jobs]]))
"""
TASKS = {
    "tells": "import os; print(os.getppid(), os.environ['MINE'], os.getcwd(), sep='|')",
    "fails": "1 / 0",
    "is_killed": "import os; os.kill(os.getpid(), 9)",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")
def test_jobs_run_in_the_server_as_they_would_alone_and_it_leaves_nothing(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    freeze(tmp_path / "tasks", {k: Task("builtins:exec", (code,)) for k, code in TASKS.items()})
    script = ROOT / "workflow/scripts/task.py"
    with tempfile.TemporaryDirectory() as temporary:  # a socket needs a short path
        done = subprocess.run(
            [sys.executable, "-c", RUN, script, *TASKS, "tells"],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": temporary},
            capture_output=True,
            text=True,
        )
        assert not list(Path(temporary).iterdir())
    first, second, ending = done.stdout.splitlines()
    (server, *seen), (run, statuses) = first.split("|"), json.loads(ending)
    assert second == first
    assert seen == ["é x", os.path.realpath(tmp_path / "elsewhere")]
    assert int(server) != run
    assert not psutil.pid_exists(int(server))
    assert statuses == [0, 1, 1, 0]
    assert "ZeroDivisionError" in done.stderr


WITH_AN_EXIT_HANDLER = """import atexit, pathlib, sys
d, alpha, beta, covariance = 1, 1, 1, 1.0
def potential(x): return (x**2).sum(-1) / 2
def gradient(x):
    if sys.argv[0].endswith("task.py"):
        atexit.register(pathlib.Path("ended").touch)
    return x
"""


def test_a_users_code_ends_as_any_python_program_does(tmp_path):
    (tmp_path / "t.py").write_text(WITH_AN_EXIT_HANDLER)
    (tmp_path / "study.yaml").write_text(
        "name: s\ntargets: {t: {family: python, file: t.py}}\n"
        "covariance: {replicates: 30, grid: {eta: 0.1, m: 0, n: 10, N: 10}}"
    )
    call("ulastudy", "run", "study.yaml", "--until", "simulate_ula", cwd=tmp_path)
    assert (tmp_path / "ended").exists()
