"""One budget of cores and memory for everything that runs side by side."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rocstack.sandbox.limits import core_limit, memory_limit

DEFAULT_MEMORY_PER_JOB = 512 << 20


def machine_cores() -> int:
    cores = len(os.sched_getaffinity(0))
    return min(cores, core_limit() or cores)


def machine_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(memory, memory_limit() or memory)


class Budget:
    """The cores and the memory that all running builds share.

    Cores are claimed a step at a time, so a build takes over those that another has left.
    """

    def __init__(self, cores: int | None = None, memory: int | None = None) -> None:
        self.cores = cores or machine_cores()
        self.memory = memory or machine_memory() * 9 // 10
        self._changed = threading.Condition()
        self._free_cores = list(range(self.cores))
        self._free_memory = self.memory
        self._builds = 0
        self._claims = 0

    @contextmanager
    def building(self) -> Iterator[None]:
        """Announce a build that is about to claim cores, so that others leave it a share."""
        with self._changed:
            self._builds += 1
        try:
            yield
        finally:
            with self._changed:
                self._builds -= 1

    @contextmanager
    def claim(self, most: int, memory_per_job: int) -> Iterator[tuple[int, ...]]:
        """Wait for a fair share of the free cores, from one to `most`; yield their numbers."""
        memory_per_job = min(memory_per_job, self.memory)
        with self._changed:
            self._changed.wait_for(lambda: self._free_cores and self._free_memory >= memory_per_job)
            share = math.ceil(len(self._free_cores) / max(self._builds - self._claims, 1))
            jobs = min(share, most, self._free_memory // memory_per_job)
            cores, self._free_cores = self._free_cores[:jobs], self._free_cores[jobs:]
            self._account(jobs, memory_per_job, 1)
        try:
            yield tuple(cores)
        finally:
            with self._changed:
                self._free_cores = sorted([*self._free_cores, *cores])
                self._account(-jobs, memory_per_job, -1)
                self._changed.notify_all()

    def _account(self, jobs: int, memory_per_job: int, claims: int) -> None:
        self._free_memory -= jobs * memory_per_job
        self._claims += claims
