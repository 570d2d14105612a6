"""Running a failed command, or a failed build, again with one thing changed.

Nothing that runs here is stored, and the files of the failed build stay as they are.
"""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocstack.diagnosis.messages import readable
from rocstack.distro.plan import Plan
from rocstack.execution.executor import StepFailure
from rocstack.execution.failed import find_failed
from rocstack.execution.machine import Machine
from rocstack.execution.runner import Runner
from rocstack.execution.spec import BuildSpec
from rocstack.execution.step_output import output_of_step
from rocstack.model.recipe import DESTDIR, SOURCE_DIR, Recipe, with_jobs
from rocstack.model.relations import Relation
from rocstack.model.stack import Stack
from rocstack.sandbox.protocol import BASE_ENV, Job, Limits, Mount, Session, Stop
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.tracing.processes import Process
from rocstack.util.errors import InputError

_SHIMS = "/.rocstack/shims"
# It gives options to CMake whatever calls it: a step, a script or debhelper.
_CMAKE_SHIM = """#!/bin/sh
PATH=$(echo "$PATH" | sed 's,{shims}:,,')
case " $* " in *" -E "*|*" -P "*|*" --build "*|*" --install "*) exec cmake "$@"; esac
exec cmake "$@" {options}
"""
# They lead to processes that have ended.
_STALE_VARIABLES = ("FAKEROOTKEY", "LD_PRELOAD")
# A change that mends the failed step is followed this much further.
_LATER_STEPS_SECONDS = 8
# These runs are too short to wait for the pool, so they take little of the machine.
_MOST_JOBS = 4
_MEMORY_SHARE = 0.5
_MOST_FILES_TO_COPY = 20_000


@dataclass(frozen=True)
class Variation:
    """What is different in one run."""

    packages: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cmake_options: Mapping[str, str] = field(default_factory=dict)
    # A shell command that changes the source, in its top folder.
    edit: str = ""
    # Symbolic links to make in the root, each with its target.
    links: Mapping[str, str] = field(default_factory=dict)
    # In place of the build's recipe, and of the failed command's arguments.
    recipe: Recipe | None = None
    argv: Sequence[str] | None = None

    @property
    def changes_build(self) -> bool:
        return replace(self, argv=None) != Variation()


@dataclass(frozen=True)
class Result:
    """How a run ended: in which step, and with what output. No status means that time ran out."""

    status: int | None
    lines: Sequence[str] = ()
    step: int = 0


class Lab:
    """Runs for one failure, until `deadline`.

    They use the sandbox and the roots of `own`, so that they can be ended without ending any
    build of `machine`. `kept` are the mounts of the failed build, where this machine has them,
    and `tree` is where its source lies in the root.
    """

    def __init__(
        self,
        machine: Machine,
        own: Machine,
        spec: BuildSpec,
        failure: StepFailure,
        kept: Sequence[Mount] | None,
        tree: str,
        deadline: float,
    ) -> None:
        self._machine = machine
        self._own = own
        self._roots = own.roots(spec.container)
        self._spec = spec
        self._failure = failure
        self._kept = kept if kept and self._can_copy(kept) else None
        self._tree = tree
        self._deadline = deadline
        self._build_seconds = failure.seconds
        self._results: dict[tuple[int, str], Result] = {}

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def can_build(self) -> bool:
        return 2 * self._build_seconds < self.seconds_left

    def plan_with(self, packages: Sequence[str]) -> Plan:
        plan = self._spec.plan
        if not packages:
            return plan
        wanted = map(Relation.on, [*plan.debs, *packages])
        return self._roots.resolve(wanted, plan.local.values(), plan.conflicts)

    def download_size(self, packages: Sequence[str]) -> int:
        debs = self.plan_with(packages).debs
        return sum(deb.size for name, deb in debs.items() if name not in self._spec.plan.debs)

    def command(self, process: Process, variation: Variation) -> Result:
        """Run one command in a copy of what the failed build left."""
        argv = list(variation.argv or [process.program, *process.argv[1:]])
        key = process.id, repr(replace(variation, argv=argv, recipe=None, cmake_options={}))
        if self._kept is None:
            return Result(None)
        if key not in self._results:
            env = {name: text for name, text in process.env.items() if name not in _STALE_VARIABLES}
            with self._machine.cache.scratch() as folder:
                mounts = [_copy_of(each, folder / str(n)) for n, each in enumerate(self._kept)]
                with self._session(variation, mounts) as session:
                    self._edit(session, variation)
                    job = Job(["env", "--", *argv], env | dict(variation.env), process.cwd)
                    self._results[key] = self._run(session, job, folder, self.seconds_left / 2)
        return self._results[key]

    def build(self, variation: Variation) -> Result:
        """Run the whole build from nothing."""
        failed, jobs = self._failure.step, min(self._machine.budget.cores, _MOST_JOBS)
        recipe = variation.recipe or self._spec.recipe
        steps = with_jobs(recipe, jobs).steps
        steps += recipe.tests if failed >= len(steps) else ()
        # A source package is unpacked by one of the steps.
        edited_at = min(len(recipe.patches), failed) if self._tree == SOURCE_DIR else failed
        with self._machine.cache.scratch() as folder:
            runner = Runner(self._machine, replace(self._spec, recipe=recipe), folder / "work")
            env, mounts = runner.env(jobs) | dict(variation.env), runner.mounts()
            if variation.cmake_options:
                mounts.append(_cmake_shim(folder / "shims", variation.cmake_options))
                env["PATH"] = f"{_SHIMS}:{(BASE_ENV | env)['PATH']}"
            with self._session(variation, mounts) as session:
                for number, step in enumerate(steps):
                    if number == edited_at:
                        self._edit(session, variation)
                    job = Job(
                        step.argv, env | ({"DESTDIR": DESTDIR} if step.installs else {}), step.cwd
                    )
                    most = _LATER_STEPS_SECONDS if number > failed else self.seconds_left
                    result = self._run(session, job, folder, min(most, self.seconds_left / 2))
                    if result.status is None and number <= failed:
                        # The build itself was quicker, since it replayed work.
                        self._build_seconds = float("inf")
                    if result.status != 0:
                        return replace(result, step=number)
        return Result(0, step=len(steps))

    @contextmanager
    def _session(self, variation: Variation, mounts: Sequence[Mount]) -> Iterator[Session]:
        root = self._roots.root(self.plan_with(variation.packages))
        with self._own.sandbox.open(root, mounts) as session:
            for link, target in variation.links.items():
                make = 'mkdir -p "$(dirname "$0")" && ln -s "$1" "$0"'
                session.run(Job(["sh", "-c", make, link, target], admin=True))
            yield session

    def _edit(self, session: Session, variation: Variation) -> None:
        if variation.edit:
            session.run(Job(["sh", "-c", variation.edit], cwd=self._tree))

    def _run(self, session: Session, job: Job, folder: Path, seconds: float) -> Result:
        log = folder / "log"
        log.write_bytes(b"")

        def tick(measure: Callable[[], int]) -> Stop | None:
            return (
                "out-of-memory" if measure() > self._machine.budget.memory * _MEMORY_SHARE else None
            )

        outcome = session.run(replace(job, log=log, limits=Limits(max(seconds, 0.01)), tick=tick))
        return Result(None if outcome.stopped else outcome.status, readable(output_of_step(log, 0)))

    def _can_copy(self, mounts: Sequence[Mount]) -> bool:
        """Only the namespace back end copies on write, and even it stacks no two overlays."""
        copied = [mount.changes for mount in mounts if mount.changes]
        if self._own.sandbox.name != "namespace":
            copied += [mount.source for mount in mounts if mount.writable or mount.changes]
        count = 0
        for _, folders, files in (each for top in copied for each in os.walk(top)):
            if (count := count + len(folders) + len(files)) > _MOST_FILES_TO_COPY:
                return False
        return True


def kept_mounts(cache: Cache, stack: Stack, spec: BuildSpec) -> list[Mount] | None:
    """Those of the failed build, if it is this very one that is kept. They are only to be read."""
    try:
        failed = find_failed(cache, stack, spec.name)
    except InputError:
        return None
    work = cache.path(Area.FAILED, failed.key) / "work"
    work = cache.path(Area.WORK, failed.resumable) if failed.resumable else work
    if failed.plan.digests != spec.plan.digests or not work.is_dir():
        return None
    return [
        replace(m, source=work / m.source, changes=m.changes and work / m.changes)
        for m in failed.mounts
    ]


def _copy_of(mount: Mount, changes: Path) -> Mount:
    """The same files, with all writes going to `changes`."""
    if mount.changes and mount.changes.is_dir():
        # cp keeps an overlay's marks for deleted files.
        cp = [shutil.which("cp") or "cp", "--archive", "--reflink=auto"]
        subprocess.run([*cp, str(mount.changes), str(changes)], capture_output=True, check=False)
    if mount.changes or mount.writable:
        return Mount(mount.source, mount.target, changes=changes)
    return mount


def _cmake_shim(folder: Path, options: Mapping[str, str]) -> Mount:
    words = shlex.join(f"-D{name}={value}" for name, value in options.items())
    folder.mkdir()
    (folder / "cmake").write_text(_CMAKE_SHIM.format(shims=_SHIMS, options=words))
    (folder / "cmake").chmod(0o755)
    return Mount(folder, _SHIMS)
