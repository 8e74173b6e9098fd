"""The tests that interrupt a run also work when the suite was started in the background."""

import signal
import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGTERM"])
def test_a_signal_stops_a_child_process(name):
    number = signal.Signals[name]
    child = subprocess.run([sys.executable, "-c", f"import signal; signal.raise_signal({number})"])
    assert child.returncode == -number


def test_it_does_so_when_the_suite_ignores_signals():
    ignoring = ["sh", "-c", 'trap "" INT HUP TERM; exec "$@"', "sh"]
    test = f"{__file__}::test_a_signal_stops_a_child_process"
    suite = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--numprocesses", "1", test]
    assert subprocess.call([*ignoring, *suite], cwd=ROOT) == 0
