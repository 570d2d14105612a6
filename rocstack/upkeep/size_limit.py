"""Keeping the cache under its size limit while builds run."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rocstack.execution.machine import Machine
from rocstack.store.survey import LIMIT_VARIABLE, size_limit
from rocstack.util.errors import MachineError
from rocstack.util.units import format_size

_LEAST_PAUSE_SECONDS = 3.0
# The pause after a look at the cache is this many times the CPU time that the look took.
_PAUSE_FACTOR = 50


@contextmanager
def under_limit(machine: Machine) -> Iterator[None]:
    """Evict what is over the limit, now and then and at the end, if the run stores anything."""
    cache, limit, done = machine.cache, size_limit(machine.cache), threading.Event()
    if limit is None:
        yield
        return

    def evict() -> int:
        from rocstack.upkeep.eviction import evict

        try:
            return evict(cache.folder, machine.reporter, limit, offline=machine.settings.offline)
        except (MachineError, OSError) as error:
            machine.reporter.warning(f"the cache could not be kept under its limit: {error}")
            return 0

    def watch() -> None:
        pause = _LEAST_PAUSE_SECONDS
        while not done.wait(pause):
            started = time.thread_time()
            if cache.may_have_grown:
                evict()
            pause = max((time.thread_time() - started) * _PAUSE_FACTOR, _LEAST_PAUSE_SECONDS)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
    watcher.join()
    if cache.may_have_grown and (size := evict()) > limit:
        machine.reporter.warning(
            f"the cache holds {format_size(size)} that is in use or cannot be made again, which "
            f"is over its limit of {format_size(limit)}; set {LIMIT_VARIABLE} to raise it"
        )
