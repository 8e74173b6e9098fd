"""Run one frozen task. Usage: task.py <file of frozen tasks> <task's name> <log file>

Snakemake's own `script:` directive fails if the path to Python holds a space.
"""

import json
import os
import pickle
import signal
import socket
import sys
from importlib import import_module
from pathlib import Path


def hand_over(address):
    """End as the job does that ulastudy/study/warm_start.py runs for us, unless it is gone."""
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(address) == 0:
            socket.send_fds(server, [b"."], [0, 1, 2])
            request = str(Path.cwd()), dict(os.environ), sys.argv
            server.sendall(f"{json.dumps(request)}\n".encode())
            status = server.recv(1)
            sys.exit(status[0] if status else 1)


frozen, name, log = sys.argv[1:]
try:
    if address := os.environ.pop("ULASTUDY_WARM_START", None):
        hand_over(address)
    search_path, tasks = pickle.loads(Path(frozen).read_bytes())
    sys.path += search_path  # under conda, this finds ulastudy where Snakemake did
    with import_module("ulastudy.runner.logs").logged(log):
        pickle.loads(tasks[name])()
except KeyboardInterrupt:  # which needs no traceback
    sys.exit(128 + signal.SIGINT)
