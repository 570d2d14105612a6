"""What every back end offers. tests/sandbox/test_contract.py holds them to it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

BUILD_USER = 1000
HOSTNAME = "rocstack"
# A job's whole environment is this, with the job's own laid over it.
BASE_ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
}
# Why rocstack has ended a job.
Stop = Literal["timeout", "out-of-memory", "disk-full"]


@dataclass(frozen=True)
class Root:
    """A root file system, as folders in the cache with the base first.

    What each holds is up to the back end that made it.
    """

    layers: tuple[Path, ...]
    # Folders of the host that belong to it. Every session has them, below its own mounts.
    mounts: tuple["Mount", ...] = ()


@dataclass(frozen=True)
class Mount:
    """A host file or folder inside a root.

    With `changes`, the job may write to the folder, and what it writes lands there: `source`
    stays as it is, and a later session with the same `changes` goes on from the same state.
    """

    source: Path
    target: str
    writable: bool = False
    changes: Path | None = None


@dataclass(frozen=True)
class Limits:
    """The most time and cores that a job may take."""

    seconds: float | None = None
    # Numbered from 0 in this process's own way: jobs with different numbers share no core.
    cores: tuple[int, ...] = ()


@dataclass(frozen=True)
class Job:
    """One command in a session.

    Only an `admin` job runs as root and may change the root. Others write to /tmp and mounts.

    Output is appended to `log`, or else captured; an `interactive` job gets the terminal. `tick` is
    called a few times a second while the job runs, with a function that measures the job's memory.
    It may return a reason to stop the job.
    """

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = "/"
    admin: bool = False
    log: Path | None = None
    interactive: bool = False
    limits: Limits = Limits()
    tick: Callable[[Callable[[], int]], Stop | None] | None = None


@dataclass(frozen=True)
class Outcome:
    """How a job ended, and what it took."""

    status: int
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    stopped: Stop | None = None
    stdout: str = ""
    stderr: str = ""
    # Stopped for memory: how many copies of one program shared it. Zero where that is not known.
    large_processes: int = field(default=0, kw_only=True)

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.stopped


class JobSite(NamedTuple):
    """Where a session's jobs run: its scratch folder, and what they can reach."""

    folder: Path
    mounts: Sequence[Mount]
    network: bool
    gpu: bool


class Session(Protocol):
    """A throwaway copy of a root. Jobs see what earlier ones wrote; no process outlives its job."""

    def run(self, job: Job) -> Outcome: ...

    def commit(self, layer: Path) -> None:
        """Keep the changes to the root in the empty folder `layer`. This ends the session."""


class Sandbox(Protocol):
    """A back end, which runs jobs in isolated roots."""

    name: str

    def check(self) -> None:
        """Raise MachineError, with the remedy, unless jobs can run here."""

    def holds(self, layer: Path) -> bool:
        """Whether a layer that this back end made is still there."""

    def open(
        self, root: Root, mounts: Sequence[Mount] = (), *, network: bool = False, gpu: bool = False
    ) -> AbstractContextManager[Session]: ...

    def abort(self) -> None:
        """Kill every running job. They, and any later ones, raise KeyboardInterrupt."""
