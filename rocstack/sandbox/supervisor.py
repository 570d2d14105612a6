"""Running a host process under a job's limits, and measuring it."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from rocstack.sandbox.protocol import Job, Outcome, Stop

POLL_SECONDS = 0.2
_PAGE = os.sysconf("SC_PAGE_SIZE")


class Supervisor:
    """The keeper of jobs' limits, which can also end them all."""

    def __init__(self, aborted: threading.Event | None = None) -> None:
        self._aborted = aborted or threading.Event()

    def abort(self) -> None:
        self._aborted.set()

    def run(
        self, argv: Sequence[str], job: Job, cwd: Path, descriptors: Sequence[int] = ()
    ) -> Outcome:
        """Run `argv` with the job's output, limits and tick. Killing it must kill its children."""
        if self._aborted.is_set():
            raise KeyboardInterrupt
        with ExitStack() as files:
            captured: list[IO[bytes]] = []
            stdout: IO[bytes] | None = None
            stderr: IO[bytes] | None = None
            if job.log:
                stdout = stderr = files.enter_context(job.log.open("ab"))
            elif not job.interactive:
                captured = [files.enter_context(memory_file()) for _ in range(2)]
                stdout, stderr = captured
            started = time.monotonic()
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                stdin=None if job.interactive else subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=descriptors,
                # Ctrl-C must reach rocstack alone, or a job that it ends would count as failed.
                process_group=None if job.interactive else 0,
            )
            try:
                stopped = self._watch(process.pid, job, started)
                large = _large_processes(process.pid) if stopped == "out-of-memory" else 0
            finally:
                _kill_tree(process.pid)
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
            return Outcome(
                process.returncode if process.returncode >= 0 else 128 - process.returncode,
                time.monotonic() - started,
                usage.ru_utime + usage.ru_stime,
                stopped,
                *map(_text_of, captured),
                large_processes=large,
            )

    def _watch(self, pid: int, job: Job, started: float) -> Stop | None:
        descriptor = os.pidfd_open(pid)
        try:
            while not is_readable(descriptor, POLL_SECONDS):
                if self._aborted.is_set():
                    raise KeyboardInterrupt
                if job.limits.seconds and time.monotonic() - started > job.limits.seconds:
                    return "timeout"
                if job.tick and (stop := job.tick(lambda: _memory_of_tree(pid))):
                    return stop
        finally:
            os.close(descriptor)
        return None


def is_readable(descriptor: int, seconds: float) -> bool:
    """Wait that long at most. A process's descriptor is readable once it has ended."""
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


def memory_file(content: bytes = b"") -> IO[bytes]:
    file = os.fdopen(os.memfd_create("rocstack"), "w+b", buffering=0)
    file.write(content)
    file.seek(0)
    return file


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="surrogateescape")


def _process_tree(top: int) -> list[int]:
    found = [top]
    for pid in found:
        with suppress(OSError):
            for task in os.listdir(f"/proc/{pid}/task"):
                found += map(int, Path(f"/proc/{pid}/task/{task}/children").read_bytes().split())
    return found


def _memory_of_tree(top: int) -> int:
    return sum(map(_own_memory, _process_tree(top)))


def _own_memory(pid: int) -> int:
    """Resident memory without mapped files, which the kernel can drop."""
    try:
        _, resident, shared, *_ = Path(f"/proc/{pid}/statm").read_bytes().split()
    except (OSError, ValueError):
        return 0
    return (int(resident) - int(shared)) * _PAGE


def _large_processes(top: int) -> int:
    """The largest process and others like it."""
    sizes: list[tuple[int, bytes]] = []
    for pid in _process_tree(top):
        with suppress(OSError):
            sizes.append((_own_memory(pid), Path(f"/proc/{pid}/comm").read_bytes()))
    largest, program = max(sizes, default=(0, b""))
    return sum(name == program and size > largest // 8 for size, name in sizes)


def _kill_tree(top: int) -> None:
    """End a PID namespace from its first process, so that `top` outlives all that it started."""
    for first in _process_tree(top)[1:2]:
        with suppress(ProcessLookupError):
            descriptor = os.pidfd_open(first)
            try:
                signal.pidfd_send_signal(descriptor, signal.SIGKILL)
                is_readable(descriptor, 10)
            finally:
                os.close(descriptor)
    os.kill(top, signal.SIGKILL)
