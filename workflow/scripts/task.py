"""Run one frozen task. Usage: task.py <file of frozen tasks> <task's name> <log file>

Snakemake's own `script:` directive fails if the path to Python holds a space.
"""

import pickle
import signal
import sys
from importlib import import_module
from pathlib import Path

frozen, name, log = sys.argv[1:]
try:
    search_path, tasks = pickle.loads(Path(frozen).read_bytes())
    sys.path += search_path  # under conda, this finds ulastudy where Snakemake did
    with import_module("ulastudy.runner.logs").logged(log):
        pickle.loads(tasks[name])()
except KeyboardInterrupt:  # which needs no traceback
    sys.exit(128 + signal.SIGINT)
