"""What a command costs, counting every process that it starts."""

import contextlib
import ctypes
import os
import resource
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

_PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    wall: float
    cpu: float
    # The machine's load average over the last minute, when the command ended.
    load: float


def measure(argv: Sequence[str | Path], **options: Any) -> tuple[int, Cost]:
    """The exit status and the cost. Nothing else of this process may be running meanwhile."""
    # Sandboxes leave orphans, whose time would otherwise be booked to init.
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("cannot become a subreaper")
    began, cpu_before = time.monotonic(), _cpu_of_children()
    status = subprocess.run(argv, stdin=subprocess.DEVNULL, **options).returncode
    wall = time.monotonic() - began
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return status, Cost(wall, _cpu_of_children() - cpu_before, os.getloadavg()[0])


def total(costs: Iterable[Cost]) -> Cost:
    walls, cpus, loads = zip(*costs, strict=True)
    load = sum(wall * load for wall, load in zip(walls, loads, strict=True)) / sum(walls)
    return Cost(sum(walls), sum(cpus), load)


def _cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
