"""Which worker of a cluster gets a job. There it shares the worker's pool with the others."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Load:
    """A worker's size, and the jobs that it has: how many, and their expected work."""

    cores: int
    memory: int
    jobs: int = 0
    core_seconds: float = 0.0


def best_worker(workers: Mapping[str, Load], core_seconds: float, memory_per_job: int) -> str:
    """The one that would finish soonest, among those with the memory and a free thread."""

    def drawbacks(address: str) -> tuple[bool, bool, float]:
        load = workers[address]
        # A worker of unknown memory has all of its machine's.
        fitting = load.memory // memory_per_job if load.memory and memory_per_job else load.cores
        cores = max(min(load.cores, fitting), 1)
        return not fitting, load.jobs >= load.cores, (load.core_seconds + core_seconds) / cores

    return min(sorted(workers), key=drawbacks)
