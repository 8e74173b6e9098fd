"""The main table of docs/performance.md, from one run. The details go to the error stream.

Usage: python benchmarks/summary.py [whole_runs] [limit_law] [engine]
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

PARTS = "whole_runs", "limit_law", "engine"  # the last confines this process to one core


def main(parts):
    rows = []
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            for row in import_module(part).summary(Path(folder)):
                print(*row, sep=" | ", file=sys.stderr)
                rows.append(row)
    print(tabulate(rows, ["Work", "Library", "Command"], "github"))


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
