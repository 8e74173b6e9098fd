"""Local jobs start as copies of one server, and cannot tell."""

import os
import sys

import psutil
import pytest
from helpers import call

TELLING = """import os, sys
d, alpha, beta, covariance = 1, 1, 1, 1.0
def potential(x): return (x**2).sum(-1) / 2
def gradient(x):
    if sys.argv[0].endswith("task.py"):
        seen = os.getppid(), os.environ["OMP_NUM_THREADS"], os.environ["MINE"], os.getcwd()
        print("seen", *seen, sep="|")
    return x
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")
def test_jobs_share_a_parent_that_ends_with_the_run_and_leaves_nothing(tmp_path, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    if len(str(temporary)) > 80:
        pytest.skip("the path is too long for a socket")
    (tmp_path / "t.py").write_text(TELLING)
    (tmp_path / "study.yaml").write_text(
        "name: s\ntargets: {t: {family: python, file: t.py}}\n"
        "covariance: {replicates: 30, grid: {eta: 0.1, m: 0, n: 10, N: 10}}"
    )
    variables = {"MINE": "é x", "TMPDIR": str(temporary)}
    flags = "--cores", 1, "--until", "simulate_ula", "simulate_ep"
    call("ulastudy", "run", "study.yaml", *flags, cwd=tmp_path, variables=variables)

    logs = [log.read_text() for log in tmp_path.glob("results/s/logs/*_1of1-*.log")]
    assert len(logs) == 2
    ((parent, *rest),) = {tuple(log.splitlines()[0].split("|")[1:]) for log in logs}
    assert rest == ["1", "é x", os.path.realpath(tmp_path)]
    assert not list(temporary.glob("ulastudy*"))
    assert not psutil.pid_exists(int(parent))
