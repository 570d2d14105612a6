"""What the last failed build of each component left, kept for `rocstack shell --failed`."""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.distro.plan import Plan
from rocstack.execution.executor import StepFailure
from rocstack.execution.machine import Machine
from rocstack.execution.runner import Runner
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import Step, with_jobs
from rocstack.model.stack import Stack
from rocstack.sandbox.protocol import Mount
from rocstack.store.areas import Area
from rocstack.store.cache import Cache, mark_used
from rocstack.store.edits import rescue_edits
from rocstack.store.records import read_typed, write_record
from rocstack.util.errors import InputError, MachineError
from rocstack.util.keys import key_of
from rocstack.util.typed_json import as_json


class InUse(MachineError):
    """A shell or another run has these files."""

    default_kind = "busy"

    def throw(self) -> None:
        """Give this to a lock as `waiting`, and it refuses to wait."""
        raise self


@dataclass(frozen=True)
class FailedBuild:
    """All that it takes to enter a failed build, whatever its manifest says by now."""

    name: str
    version: str
    # The graph's file. A bare source and a source package have none.
    graph: str | None
    container: str
    backend: str
    time: float
    message: str
    log: str | None
    steps: Sequence[Step]
    failed_step: int
    # The sha256 of each patch. The first steps apply them.
    patches: Sequence[str]
    env: Mapping[str, str]
    plan: Plan
    # The version of every distribution package in the root.
    packages: Mapping[str, str]
    # A relative path lies in the work folder.
    mounts: Sequence[Mount]
    # The entry of `work/` in which a build that can resume stays, until it is entered.
    resumable: str | None

    @property
    def key(self) -> str:
        return _key(self.name, self.graph, self.container)

    @property
    def failed_patch(self) -> str | None:
        return self.patches[self.failed_step] if self.failed_step < len(self.patches) else None


def keep_failed(
    machine: Machine, spec: BuildSpec, runner: Runner, failure: StepFailure, *, tests: bool = False
) -> None:
    """Take the place of the last failure. A full disk needs the room more."""
    if failure.error.kind == "disk-full":
        return
    cache, work = machine.cache, runner.work
    jobs = 1 if failure.error.kind == "out-of-memory" else machine.budget.cores
    resumes = work == cache.path(Area.WORK, spec.key) and spec.recipe.resume_after is not None

    def inside(path: Path) -> Path:
        return path.relative_to(work) if path.is_relative_to(work) else path

    try:
        failed = FailedBuild(
            spec.name,
            spec.version,
            spec.graph,
            spec.container.name,
            machine.sandbox.name,
            time.time(),
            failure.error.message,
            failure.error.log,
            (*with_jobs(spec.recipe, jobs).steps, *(spec.recipe.tests if tests else ())),
            failure.step,
            [hashlib.sha256(patch).hexdigest() for patch in spec.patches],
            runner.env(jobs),
            Plan(spec.plan.debs, spec.plan.local),
            spec.inputs["package"],
            [
                replace(m, source=inside(m.source), changes=m.changes and inside(m.changes))
                for m in runner.mounts()
            ],
            spec.key if resumes else None,
        )
        with _alone(cache, failed.key, spec.name), cache.scratch() as folder:
            _discard(machine, failed.key, spec.name)
            write_record(folder / "record.json", as_json(failed))
            if not resumes:
                work.rename(folder / "work")
            # Not synced: that could take minutes, for files that prove nothing.
            cache.path(Area.FAILED, failed.key).parent.mkdir(exist_ok=True)
            folder.rename(cache.path(Area.FAILED, failed.key))
    except (InUse, OSError) as error:
        machine.reporter.warning(f"this failure of {spec.name} cannot be entered later: {error}")


def forget_failed(machine: Machine, spec: BuildSpec) -> None:
    """After a build that passed."""
    key = _key(spec.name, spec.graph, spec.container.name)
    if machine.cache.path(Area.FAILED, key).exists():
        with suppress(InUse), _alone(machine.cache, key, spec.name):
            _discard(machine, key, spec.name)


def find_failed(cache: Cache, stack: Stack, name: str) -> FailedBuild:
    """That of this graph, or else of a bare source or a source package with the name."""
    unknown = None
    try:
        name = stack.canonical(name)
    except InputError as error:
        name, unknown = name.lower(), error
    entries = filter(None, map(_read, (cache.folder / Area.FAILED).glob("*")))
    known = sorted(entries, key=lambda failed: -failed.time)
    named = [failed for failed in known if failed.name == name]
    key = _key(name, stack.location.file if stack.location else None, stack.container.name)
    for failed in [*(f for f in named if f.key == key), *(f for f in named if not f.graph)]:
        return failed
    if named:
        graph, container = Path(named[0].graph or ""), named[0].container
        hint = f"one is kept for --graph {graph.stem} --container {container} ({graph})"
    elif unknown:
        raise unknown
    else:
        hint = "a failure is kept until the next build passes or the cache is pruned, "
        hint += "and on the machine where it ran"
        if others := list(dict.fromkeys(failed.name for failed in known))[:5]:
            hint = f"the latest failures are of {', '.join(others)}"
    raise InputError(
        f"no failed build of {name} is kept for the graph '{stack.name}'",
        kind="no-failed-build",
        hint=hint,
    )


@contextmanager
def entered(cache: Cache, failed: FailedBuild) -> Iterator[tuple[Path, list[Mount]]]:
    """The entry's folder and its mounts. No build ever goes on from files that were entered."""
    entry = cache.path(Area.FAILED, failed.key)
    work = entry / "work"
    with _alone(cache, failed.key, failed.name):
        if (now := _read(entry)) is None or now.time != failed.time:
            raise InUse(f"{failed.name} has just been built again", hint="run the command again")
        if failed.resumable and not work.exists():
            busy = InUse(f"{failed.name} is being built again", hint="wait for that build")
            lock = cache.lock(f"{Area.WORK}-{failed.resumable}", waiting=busy.throw)
            with lock, suppress(FileNotFoundError):
                cache.path(Area.WORK, failed.resumable).rename(work)
        mounts = [
            replace(m, source=work / m.source, changes=m.changes and work / m.changes)
            for m in failed.mounts
        ]
        needed = [*(m.source for m in mounts), *(p.path for p in failed.plan.local.values())]
        if gone := [path for path in needed if not path.exists()]:
            raise InputError(
                f"the failed build of {failed.name} needs {gone[0]}, which is gone",
                kind="no-failed-build",
                hint="the cache may have been pruned: run the build again",
            )
        mark_used(entry)
        yield entry, mounts


def _key(name: str, graph: str | None, container: str) -> str:
    return f"{name}-{key_of([graph, container])}"


def _discard(machine: Machine, key: str, name: str) -> None:
    for rescued in rescue_edits(machine.cache, key, name):
        machine.reporter.warning(
            f"{name} was built without your edits in its failed build; they are now in {rescued}"
        )
    machine.cache.discard(Area.FAILED, key)


def _alone(cache: Cache, key: str, name: str) -> AbstractContextManager[None]:
    busy = InUse(f"a shell is open in the failed build of {name}", hint="leave that shell first")
    return cache.lock(f"{Area.FAILED}-{key}", waiting=busy.throw)


def _read(entry: Path) -> FailedBuild | None:
    return read_typed(entry / "record.json", FailedBuild)
