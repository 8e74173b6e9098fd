"""Building a target again in a new Python process, as every job will.

A second run in the same process would miss whatever an installed module draws when it is imported.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from ulastudy.common.errors import InputError
from ulastudy.targets.base import Family
from ulastudy.targets.user_code.fingerprint import Fingerprint


def difference_when_rebuilt(family: Family, d: int, fingerprint: Fingerprint) -> str | None:
    """The name of a quantity that a new process finds to differ from the fingerprint, if any."""
    with tempfile.TemporaryDirectory() as folder:
        reply = Path(folder, "reply")  # not the standard output, to which the user may print
        done = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import answer; answer()"],
            input=pickle.dumps((family, d, fingerprint, reply)),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            capture_output=True,
        )
        if reply.exists():
            return reply.read_text(encoding="utf-8") or None
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    reason = lines[-1] if lines else f"exit status {done.returncode}"
    raise InputError(
        f"it was built once, but fails in a new process, so it is another target each time it "
        f"runs; seed any random draws, and let the file stand alone. The failure: {reason}"
    )


def answer() -> None:
    """The new process's side."""
    family, d, fingerprint, reply = pickle.load(sys.stdin.buffer)
    try:
        difference = fingerprint.difference(family.build(d))
    except InputError as error:
        sys.exit(str(error))
    reply.write_text(difference or "", encoding="utf-8")
