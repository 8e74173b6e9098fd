"""A server that starts local jobs as copies of itself, with the libraries already loaded.

Loading them takes a new Python longer than most jobs then run. workflow/scripts/task.py hands its
job to this server if there is one, and otherwise runs it by itself.
"""

import atexit
import json
import os
import runpy
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

ADDRESS = "ULASTUDY_WARM_START"  # the variable in which task.py finds the server
_POLL_SECONDS = 0.2  # between two looks at whether the run was killed


def start_server() -> None:
    """For the jobs that this process starts. Only Linux can safely copy a process that has BLAS."""
    if sys.platform != "linux":
        return
    folder = tempfile.TemporaryDirectory(prefix="ulastudy")  # which only this user may enter
    atexit.register(folder.cleanup)
    address = str(Path(folder.name, "jobs"))
    # Where no socket can be made, jobs merely start more slowly.
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), str(os.getpid())],
            pass_fds=[listener.fileno()],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(_stop, server)
        os.environ[ADDRESS] = address


def _stop(server: "subprocess.Popen[bytes]") -> None:
    server.kill()
    server.wait()


class _Job(socketserver.StreamRequestHandler):
    """Runs in a new copy of the server, which takes the place of the process that asked."""

    def handle(self) -> None:
        _, streams, _, _ = socket.recv_fds(self.request, bufsize=1, maxfds=3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        folder, variables, sys.argv = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        threading.Thread(target=self._end_with_the_asker, daemon=True).start()
        status = _run_script()
        sys.stdout.flush()
        sys.stderr.flush()
        with suppress(OSError):  # after Ctrl-C, nobody is waiting
            self.wfile.write(bytes([status]))

    def _end_with_the_asker(self) -> None:
        with suppress(OSError):
            self.request.recv(1)  # it sends nothing more, so this returns when it is gone
        os.kill(os.getpid(), signal.SIGINT)


def _run_script() -> int:
    """Its exit status."""
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, int):
            return end.code
        print(end.code, file=sys.stderr)
        return 1
    return 0


def _libraries() -> Iterator[ModuleType]:
    """In the order in which a run needs them. None runs a user's code or leaves a thread behind."""
    yield from map(import_module, ["ulastudy.study.catalogue", "scipy.integrate", "xarray"])
    yield import_module("netCDF4")
    yield import_module("ulastudy.plotting.draw").matplotlib_as_shipped()
    yield from map(import_module, ["seaborn", "matplotlib.backends.backend_pdf"])


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = sys.maxsize  # Snakemake limits the jobs

    def __init__(self, listener: int, run: int) -> None:
        super().__init__("", _Job, bind_and_activate=False)
        self.socket = socket.socket(fileno=listener)
        self._run, self._unloaded = run, _libraries()

    def service_actions(self) -> None:
        """Called between jobs. It loads one module at a time, so that no job waits for all."""
        super().service_actions()
        if os.getppid() != self._run:
            sys.exit()
        with suppress(Exception):  # the job that needs this library will say what is wrong
            next(self._unloaded, None)


if __name__ == "__main__":
    _Server(*map(int, sys.argv[1:])).serve_forever(_POLL_SECONDS)
