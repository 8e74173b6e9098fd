"""The time and memory that this process has taken."""

import time
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    seconds: float
    memory: float  # bytes

    @classmethod
    def so_far(cls) -> "Usage":
        return cls(time.perf_counter(), psutil.Process().memory_info().rss)

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(self.seconds - earlier.seconds, self.memory - earlier.memory)
