"""Which runs in the working folder are alive. Snakemake's locks do not say who holds them."""

import atexit
import os
import socket
import time
from pathlib import Path

import psutil

from ulastudy.common.errors import InputError
from ulastudy.common.storage import write_text

RESUME_COMMAND = "ULASTUDY_RESUME_COMMAND"  # the variable that says how to resume this run
_RECORDS = Path(".snakemake/ulastudy/runs")
_CLOCK_SLACK = 60  # seconds by which setting the clock may shift a process's start time


def register_this_run() -> None:
    """Leave a record that stays behind only if the process is killed."""
    record = (_RECORDS / f"{os.getpid()}@{int(time.time())}@{socket.gethostname()}").absolute()
    write_text(record, "")
    atexit.register(record.unlink, missing_ok=True)


def advice_on_a_lock() -> str:
    command = os.environ.get(RESUME_COMMAND, "ulastudy resume <study file>")
    return (
        "Another run has locked this study. If that run is still going, wait for it. If it was "
        f"killed, as by kill -9 or a power cut, release its lock and go on with:\n    {command}"
    )


def _is_alive(process_id: int, registered: float) -> bool:
    """A process that began after the record was written has only inherited its number."""
    try:
        process = psutil.Process(process_id)
        ended = process.status() == psutil.STATUS_ZOMBIE
        return not ended and bool(process.create_time() < registered + _CLOCK_SLACK)
    except psutil.NoSuchProcess:
        return False


def require_no_live_run() -> None:
    """Refuse unless every run that left a record is known to be dead, and forget those."""
    for record in _RECORDS.glob("[0-9]*@*@*"):
        process_id, registered, host = record.name.split("@", 2)
        if host != socket.gethostname():
            raise InputError(
                f"A run in this folder (process {process_id} on {host}) may still be alive. "
                f"Resume on {host}, or if that run has ended, delete {record} first."
            )
        if _is_alive(int(process_id), float(registered)):
            raise InputError(
                f"A run in this folder is still alive (process {process_id}), so its lock stays. "
                "Wait for it to end, or stop it and resume then."
            )
        record.unlink(missing_ok=True)
