import signal

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True, scope="session")
def signals_reach_child_processes():
    """Background jobs ignore SIGINT and SIGQUIT, and nohup SIGHUP, and children inherit that.

    A handler is not inherited, so one that does nothing gives them the signal's usual effect.
    """
    for number in signal.Signals:
        ignored = signal.getsignal(number) == signal.SIG_IGN
        if ignored and number.name in {"SIGINT", "SIGQUIT", "SIGHUP", "SIGTERM"}:
            signal.signal(number, lambda *_: None)
