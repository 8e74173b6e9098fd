"""Run one frozen task. Usage: task.py <file of frozen tasks> <task's name> <log file>

Snakemake's own `script:` directive fails if the path to Python holds a space. The imports lie in
the functions, so that each way loads only what it needs and Ctrl-C never prints a traceback.
"""

import os
import sys

INTERRUPTED = 130  # the exit status by which shells know Ctrl-C


def hand_over(address):
    """End as the job does that ulastudy/study/warm_start.py runs for us, unless it is gone."""
    import json
    import socket

    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(address) == 0:
            socket.send_fds(server, [b"."], [0, 1, 2])
            request = os.getcwd(), dict(os.environ), sys.argv  # noqa: PTH109
            server.sendall(f"{json.dumps(request)}\n".encode())
            status = server.recv(1)
            sys.exit(status[0] if status else 1)


def run(frozen, name, log):
    import pickle
    from importlib import import_module
    from pathlib import Path

    search_path, tasks = pickle.loads(Path(frozen).read_bytes())
    sys.path += search_path  # under conda, this finds ulastudy where Snakemake did
    with import_module("ulastudy.runner.logs").logged(log):
        pickle.loads(tasks[name])()


try:
    if address := os.environ.pop("ULASTUDY_WARM_START", None):
        hand_over(address)
    run(*sys.argv[1:])
except KeyboardInterrupt:
    sys.exit(INTERRUPTED)
