"""The cores and the memory that this machine gives to rocstack."""

import os

from rocstack.sandbox.limits import core_limit, memory_limit


def machine_cores() -> int:
    cores = len(os.sched_getaffinity(0))
    return min(cores, core_limit() or cores)


def machine_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(memory, memory_limit() or memory)
