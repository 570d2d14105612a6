"""Running a recipe's steps in a root, once."""

import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

from rocstack.build.budget import DEFAULT_MEMORY_PER_JOB
from rocstack.build.workspace import Workspace
from rocstack.diagnosis.failures import diagnose
from rocstack.model import recipe as layout
from rocstack.model.recipe import Step, parallelism_env, recipe_for
from rocstack.model.stack import Component, Stack
from rocstack.sandbox.protocol import Job, Limits, Mount, Root, Session
from rocstack.sources.submodules import empty_submodules
from rocstack.store import history
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.files import remove_tree

_LOG_TAIL_BYTES = 1 << 20
_PROGRESS = re.compile(rb"^\[ *(\d+)(?:%|/(\d+))\]", re.MULTILINE)
_SERIAL_STEPS = ("patch ", "configure", "install")


class Instrument(Protocol):
    """Something that watches or speeds up a build without being one of its dependencies."""

    @property
    def mounts(self) -> Sequence[Mount]: ...

    def command(self, number: int, step: Step) -> Sequence[str]: ...

    def restart(self) -> None:
        """The build starts again from nothing."""


@dataclass
class Attempt:
    """`lines` is the end of the failed step's output."""

    work: Path
    log: Path
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_memory: int = 0
    jobs: int = 1
    failure: BuildError | None = None
    failed_step: int = 0
    status: int = 0
    lines: Sequence[str] = ()

    @property
    def tree(self) -> Path:
        return self.work / "destdir"

    def measures(self) -> dict[str, object]:
        names = ("started", "seconds", "cpu_seconds", "peak_memory", "jobs")
        return {name: getattr(self, name) for name in names}


class Runner:
    """Builds one component. The `work` folder of a run holds all that the build may write."""

    def __init__(self, workspace: Workspace, stack: Stack, component: Component) -> None:
        self.workspace = workspace
        self.stack = stack
        self.component = component
        self.recipe = recipe_for(component, stack)
        self._sources = workspace.sources(stack.container)

    @property
    def epoch(self) -> int:
        return self._sources.tree(self.component.source).epoch

    def env(self, jobs: int) -> dict[str, str]:
        return {"SOURCE_DATE_EPOCH": str(self.epoch), **parallelism_env(jobs), **self.recipe.env}

    def mounts(self, work: Path) -> list[Mount]:
        component, sources = self.component, self._sources
        trees = {"src": (component.source, layout.SOURCE_DIR)}
        for name, source in component.extra_sources.items():
            trees[f"source-{name}"] = source, f"{layout.EXTRA_SOURCES_DIR}/{name}"
        for name in ("build", "destdir"):
            (work / name).mkdir(parents=True, exist_ok=True)
        mounts = [
            Mount(work / "build", layout.BUILD_DIR, writable=True),
            Mount(work / "destdir", layout.DESTDIR, writable=True),
        ]
        mounts += [
            Mount(sources.tree(source).path, target, changes=work / name)
            for name, (source, target) in trees.items()
        ]
        mounts += [Mount(p, f"{layout.PATCHES_DIR}/{n}") for n, p in enumerate(component.patches)]
        if component.wheels:
            mounts.append(Mount(sources.wheels(component.wheels), layout.WHEELS_DIR))
        return mounts

    def run(
        self,
        root: Root,
        work: Path,
        log: Path,
        *,
        steps: Sequence[Step] | None = None,
        before: Job | None = None,
        instrument: Instrument | None = None,
        label: str = "",
    ) -> Attempt:
        """Go on from where `work` stands. After a kill for memory, try again with fewer jobs."""
        workspace, name = self.workspace, self.component.name
        steps = self.recipe.steps if steps is None else steps
        log.parent.mkdir(parents=True, exist_ok=True)
        most = workspace.budget.cores
        while True:
            attempt = Attempt(work, log)
            mounts = [*self.mounts(work), *(instrument.mounts if instrument else ())]
            with workspace.budget.building(), workspace.sandbox.open(root, mounts) as session:
                if before and not (outcome := session.run(before)).ok:
                    lines = (outcome.stdout + outcome.stderr).splitlines()
                    raise BuildError("cannot prepare the root", kind="install", evidence=lines[-8:])
                self._run_steps(session, steps, attempt, most, instrument, label)
            if not attempt.failure or attempt.failure.kind != "out-of-memory" or attempt.jobs == 1:
                return attempt
            most = attempt.jobs // 2
            per_job = max(attempt.peak_memory, 1) // most
            history.remember(workspace.cache, self.stack, name, memory_per_job=per_job)
            workspace.reporter.warning(f"{name} ran out of memory; trying again with -j{most}")
            # A tracer has to see the whole build.
            if instrument or not can_resume(self.component, work):
                remove_tree(work)
            if instrument:
                instrument.restart()

    def _run_steps(
        self,
        session: Session,
        steps: Sequence[Step],
        attempt: Attempt,
        most: int,
        instrument: Instrument | None,
        label: str,
    ) -> None:
        workspace, name = self.workspace, self.component.name
        state = attempt.work / "state.json"
        earlier = read_record(state) or {"done": 0, "seconds": 0.0, "cpu_seconds": 0.0}
        attempt.seconds, attempt.cpu_seconds = earlier["seconds"], earlier["cpu_seconds"]
        for number, step in list(enumerate(steps))[earlier["done"] :]:
            serial = step.name.startswith(_SERIAL_STEPS)
            with workspace.budget.claim(1 if serial else most, self._memory_per_job()) as jobs:
                workspace.reporter.working(name, f"{label}: {step.name}" if label else step.name)
                with attempt.log.open("a") as log:
                    start = log.tell() + log.write(f"$ {shlex.join(step.argv)}\n")
                timeout = workspace.settings.timeout
                outcome = session.run(
                    Job(
                        instrument.command(number, step) if instrument else step.argv,
                        self.env(jobs) | ({"DESTDIR": layout.DESTDIR} if step.installs else {}),
                        step.cwd,
                        log=attempt.log,
                        limits=Limits(
                            timeout and max(timeout - attempt.seconds + earlier["seconds"], 0.01),
                            workspace.budget.memory,
                            workspace.budget.cores,
                        ),
                        tick=partial(self._show_progress, attempt.log, start),
                    )
                )
            attempt.seconds += outcome.seconds
            attempt.cpu_seconds += outcome.cpu_seconds
            attempt.peak_memory = max(attempt.peak_memory, outcome.peak_memory)
            attempt.jobs = max(attempt.jobs, jobs)
            if not outcome.ok:
                tail = read_tail(attempt.log, start, _LOG_TAIL_BYTES)
                attempt.lines = tail.decode(errors="replace").splitlines()
                attempt.failed_step, attempt.status = number, outcome.status
                absent = empty_submodules(self._sources.tree(self.component.source).path)
                attempt.failure = diagnose(
                    step.name, outcome.status, outcome.stopped, attempt.lines, absent
                )
                return
            times = {"seconds": attempt.seconds, "cpu_seconds": attempt.cpu_seconds}
            write_record(state, {"done": number + 1, **times})

    def _memory_per_job(self) -> int:
        seen = history.recall(self.workspace.cache, self.stack, self.component.name)
        measured = seen.get("peak_memory", 0) // seen.get("jobs", 1)
        known = max(self.component.memory_per_job or 0, seen.get("memory_per_job", 0), measured)
        budget = self.workspace.budget
        return int(known) or min(DEFAULT_MEMORY_PER_JOB, budget.memory // budget.cores)

    def _show_progress(self, log: Path, start: int) -> None:
        if marks := _PROGRESS.findall(read_tail(log, start, 4096)):
            done, total = marks[-1]
            self.workspace.reporter.progress(self.component.name, int(done), int(total or 100))


def can_resume(component: Component, work: Path) -> bool:
    """Whether `work` is past its patches and configure, which must not be left half-done."""
    state = read_record(work / "state.json") or {"done": 0}
    return component.resume and state["done"] >= len(component.patches) + bool(component.cmake)


def read_tail(log: Path, start: int, most: int) -> bytes:
    with log.open("rb") as stream:
        stream.seek(max(start, stream.seek(0, 2) - most))
        return stream.read(most)
