"""What a command costs, counting every process that it starts."""

import contextlib
import ctypes
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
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
    _adopt_orphans()
    began, cpu_before = time.monotonic(), _cpu_of_children()
    status = subprocess.run(argv, stdin=subprocess.DEVNULL, **options).returncode
    wall = time.monotonic() - began
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return status, Cost(wall, _cpu_of_children() - cpu_before, os.getloadavg()[0])


def cpu_by_line(argv: Sequence[str]) -> Iterator[tuple[str, float]]:
    """Each line of the standard error, with the CPU seconds of all that had ended by then."""
    _adopt_orphans()
    before = _cpu_of_children()
    with subprocess.Popen(argv, stdout=sys.stderr, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if ended.si_pid == process.pid:
                    break
                os.waitpid(ended.si_pid, 0)
            # Its own time and its children's, in the user's code and in the kernel.
            ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
            own = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            yield line, own + _cpu_of_children() - before


def total(costs: Iterable[Cost]) -> Cost:
    walls, cpus, loads = zip(*costs, strict=True)
    load = sum(wall * load for wall, load in zip(walls, loads, strict=True)) / sum(walls)
    return Cost(sum(walls), sum(cpus), load)


def _adopt_orphans() -> None:
    """Sandboxes leave some, whose time would otherwise be booked to init."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("cannot become a subreaper")


def _cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
