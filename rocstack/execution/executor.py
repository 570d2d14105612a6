"""What can be asked of whatever runs builds: this machine or a cluster, in plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from rocstack.distro.plan import Plan
from rocstack.execution.spec import BuildSpec
from rocstack.model.relations import Relation
from rocstack.store.outputs import Listing
from rocstack.store.results import Measures
from rocstack.util.errors import BuildError

if TYPE_CHECKING:
    from rocstack.distro.inventory import Usage
    from rocstack.tracing.processes import Process
    from rocstack.tracing.reuse import ReusePolicy


@dataclass(frozen=True)
class RunRequest:
    """One run of a recipe.

    A `build` goes on where an interrupted one stopped, if its recipe allows. A `test` is a build
    whose tests then run. A `trace` also tells which packages were used. A `trial` is a build
    that is only compared.
    """

    kind: Literal["build", "test", "trace", "trial"]
    spec: BuildSpec
    # What the progress lines call the run, and under which subject if not the spec's name.
    label: str = ""
    subject: str | None = None
    # Narrows what may be replayed. The machine's settings may forbid all of it.
    reuse: "ReusePolicy | None" = None
    # A `trace` of the tests, in place of the build.
    tests: bool = False
    # Purge packages from this larger root, which is quicker than making a new one.
    purged_from: Plan | None = None
    # The caller has an output with this digest, so an equal one need not be delivered.
    known_output: str | None = None
    # False for a build that is known to refuse the tracer.
    traceable: bool = True


@dataclass(frozen=True)
class Activity:
    """What the tracer saw of a run."""

    # Per phase of the recipe, the programs that ran in it.
    programs: Mapping[str, list[str]] = field(default_factory=dict)
    # The records that were replayed, and the commands that ran anew.
    replayed: frozenset[str] = frozenset()
    ran: frozenset[str] = frozenset()
    saved_cpu_seconds: float = 0.0
    # The files below /build that compiles have read.
    compiled: Sequence[str] = ()
    # Per program but the toolchain's, the files and folders that it made there.
    made: Mapping[str, list[str]] = field(default_factory=dict)
    # Programs and files through which chance may have had a say.
    chance: Sequence[str] = ()
    # The tracer's own CPU time, and the part of it that no second core could take over.
    tracer_cpu_seconds: float = 0.0
    serial_cpu_seconds: float = 0.0


@dataclass(frozen=True)
class StepFailure:
    """The step that ended a run. `lines` is the end of its output."""

    error: BuildError
    step: int
    status: int
    lines: Sequence[str]
    # The output of the steps before it.
    earlier: Sequence[str] = ()
    # The paths outside the build's own folders that a traced build asked for, found or not.
    asked: Sequence[str] = ()
    # Those of the step's processes that failed, if it was traced.
    processes: Sequence["Process"] = ()
    # How long the build ran until then, without the time in which it waited for the machine.
    seconds: float = 0.0


@dataclass(frozen=True)
class Attempt:
    """How a run ended. `activity` and `usage` are None where it was not traced."""

    measures: Measures
    failure: StepFailure | None = None
    listing: Listing = field(default_factory=dict)
    activity: Activity | None = None
    usage: "Usage | None" = None
    # It went on from an earlier run, which may have replayed commands.
    resumed_replays: bool = False

    @property
    def reused(self) -> int:
        return len(self.activity.replayed) if self.activity else 0


@dataclass(frozen=True)
class PackageRequest:
    """A .deb of the stored build of `spec`. `offered_by` has the packages of others' sonames."""

    spec: BuildSpec
    digest: str
    fields: Mapping[str, str]
    declared: Sequence[Relation]
    offered_by: Mapping[str, str]
    prefix: str


@dataclass(frozen=True)
class PackageFacts:
    """A new .deb's control stanza, its Depends, and the sonames that it offers."""

    control: str
    depends: tuple[Relation, ...]
    sonames: tuple[str, ...]


class Executor(Protocol):
    """Whatever runs requests.

    Any thread may call it, and each call blocks until its request is done.
    """

    def run(self, request: RunRequest, output: Path, log: Path) -> Attempt:
        """Write `log`, and leave `tree` and any `artifacts` in the empty folder `output`."""

    def package(self, request: PackageRequest, deb: Path) -> PackageFacts:
        """Write the file `deb`."""

    def abort(self) -> None:
        """Make running calls raise KeyboardInterrupt soon."""
