"""Running a recipe's steps in a root."""

import os
import re
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocstack.diagnosis.failures import diagnose
from rocstack.execution.executor import StepFailure
from rocstack.execution.git_log import GitLog
from rocstack.execution.job_limit import JobLimit
from rocstack.execution.machine import Machine
from rocstack.execution.spec import BuildSpec
from rocstack.execution.step_output import output_before, output_of_step
from rocstack.model import recipe as layout
from rocstack.model.recipe import Step, parallelism_env, with_jobs
from rocstack.pool.budget import DEFAULT_MEMORY_PER_JOB
from rocstack.sandbox.protocol import Job, Limits, Mount, Outcome, Root, Session
from rocstack.sources.assembly import assembled_tree
from rocstack.sources.submodules import empty_submodules
from rocstack.store.records import read_record, write_record
from rocstack.store.results import Measures
from rocstack.tracing.tracer import Tracer
from rocstack.util.errors import BuildError, disk_full
from rocstack.util.files import read_tail, remove_tree

_PROGRESS = re.compile(rb"^\[ *(\d+)(?:%|/(\d+))\]", re.MULTILINE)
# With less room than this, writes fail, whether or not the build notices.
_FULL_BYTES = 1 << 18
# A program that fills the disk often removes its file before anyone can look.
_NEARLY_FULL_BYTES = 32 << 20
_COMMAND_NOT_FOUND = 127


class PreparationFailed(BuildError):
    """The job that had to change the root before the build did not work."""

    default_kind = "install"


@dataclass
class _Progress:
    """How far a run has come, over all its tries."""

    measures: Measures
    most_jobs: int
    memory_per_job: int = 0
    # In this process: what --timeout counts.
    seconds_run: float = 0.0
    least_room: float = float("inf")


@dataclass(frozen=True)
class Run:
    """How a list of steps ended. `memory_per_job` is learnt from a kill for memory."""

    measures: Measures
    failure: StepFailure | None
    memory_per_job: int


@dataclass(frozen=True)
class _Site:
    """An open root, with the means to limit and to watch the steps that run in it."""

    session: Session
    limit: JobLimit
    git: GitLog


class Runner:
    """One run of a spec's steps. The folder `work` holds all that the build may write."""

    def __init__(
        self, machine: Machine, spec: BuildSpec, work: Path, label: str = "", subject: str = ""
    ) -> None:
        self._machine = machine
        self._spec = spec
        self._work = work
        self._label = label
        self._subject = subject or spec.name
        self._sources = machine.sources(spec.container)

    @property
    def installed(self) -> Path:
        return self._work / "destdir"

    @property
    def build_folder(self) -> Path:
        return self._work / "build"

    def can_resume(self) -> bool:
        needed = self._spec.recipe.resume_after
        return needed is not None and self._state().get("done", -1) >= needed

    def forget(self) -> None:
        """Make the next run start from nothing."""
        (self._work / "state.json").unlink(missing_ok=True)

    def env(self, jobs: int) -> dict[str, str]:
        recipe = with_jobs(self._spec.recipe, jobs)
        epoch = self._sources.tree(recipe.source).epoch
        return {"SOURCE_DATE_EPOCH": str(epoch), **parallelism_env(jobs), **recipe.env}

    def mounts(self, *, scratch_output: Path | None = None) -> list[Mount]:
        """With `scratch_output`, what is written to DESTDIR lands there, and the output stays."""
        recipe, sources, work = self._spec.recipe, self._sources, self._work
        trees = {"src": (self._source_tree(), layout.SOURCE_DIR)}
        for name, source in recipe.extra_sources.items():
            trees[f"source-{name}"] = (
                sources.tree(source).path,
                f"{layout.EXTRA_SOURCES_DIR}/{name}",
            )
        for folder in (self.build_folder, self.installed, work / "patches"):
            if not folder.is_dir():
                folder.mkdir(parents=True)
                # The build sees these modes, which must not follow the caller's umask.
                folder.chmod(0o755)
        mounts = [
            Mount(self.build_folder, layout.BUILD_DIR, writable=True),
            Mount(self.installed, layout.DESTDIR, not scratch_output, scratch_output),
        ]
        mounts += [Mount(*tree, changes=work / name) for name, tree in trees.items()]
        for number, content in enumerate(self._spec.patches):
            (patch := work / "patches" / str(number)).write_bytes(content)
            patch.chmod(0o644)
        if self._spec.patches:
            mounts.append(Mount(work / "patches", layout.PATCHES_DIR))
        if recipe.wheels:
            mounts.append(Mount(sources.wheels(recipe.wheels), layout.WHEELS_DIR))
        return mounts

    def build(
        self,
        root: Root,
        log: Path,
        tracer: Tracer | None = None,
        *,
        before: Job | None = None,
        resumable: bool = False,
    ) -> Run:
        """Go on from where `work` stands. After a kill for memory, try again with fewer jobs."""
        machine = self._machine
        progress = _Progress(Measures(time.time()), machine.budget.cores)
        while True:
            state = self._state()
            taken = {name: state.get(name, 0.0) for name in ("seconds", "cpu_seconds")}
            progress.measures = Measures(time.time(), **taken)
            mounts = [*self.mounts(), *(tracer.mounts if tracer else ())]
            with self._open(root, mounts) as site:
                if before and not (outcome := site.session.run(before)).ok:
                    lines = (outcome.stdout + outcome.stderr).splitlines()
                    raise PreparationFailed("cannot prepare the root", evidence=lines[-8:])
                failure = self._remaining_steps(site, log, tracer, progress)
            jobs = progress.measures.jobs
            if not failure or failure.error.kind != "out-of-memory" or jobs == 1:
                return Run(progress.measures, failure, progress.memory_per_job)
            progress.most_jobs = jobs // 2
            progress.memory_per_job = max(progress.measures.peak_memory, 1) // progress.most_jobs
            machine.reporter.warning(
                f"{self._spec.name} ran out of memory; trying again with -j{progress.most_jobs}"
            )
            if not (resumable and self.can_resume()):
                remove_tree(self._work)
                if tracer:
                    tracer.restart()

    def test(self, root: Root, log: Path, tracer: Tracer | None = None) -> StepFailure | None:
        """Run every test, after `build`. They see the output, and cannot change it."""
        machine, recipe = self._machine, self._spec.recipe
        progress = _Progress(Measures(time.time()), machine.budget.cores)
        with machine.cache.scratch() as scratch:
            mounts = self.mounts(scratch_output=scratch / "output")
            mounts += tracer.mounts if tracer else ()
            with self._open(root, mounts) as site:
                for number, step in enumerate(recipe.tests, len(recipe.steps)):
                    if failure := self._step(site, number, step, log, tracer, progress):
                        return failure
        return None

    @contextmanager
    def _open(self, root: Root, mounts: Sequence[Mount]) -> Iterator[_Site]:
        machine = self._machine
        with machine.budget.building(), machine.cache.scratch() as folder:
            limit = JobLimit(machine, self._spec, root, folder)
            git = GitLog(folder, self._spec.plan)
            with machine.sandbox.open(root, [*mounts, *limit.mounts, *git.mounts]) as session:
                yield _Site(session, limit, git)

    def _source_tree(self) -> Path:
        return assembled_tree(self._machine.cache, self._sources, self._spec.recipe)

    def _state(self) -> dict[str, Any]:
        return read_record(self._work / "state.json") or {}

    def _remaining_steps(
        self, site: _Site, log: Path, tracer: Tracer | None, progress: _Progress
    ) -> StepFailure | None:
        steps = with_jobs(self._spec.recipe, self._most_jobs(progress)).steps
        for number, step in list(enumerate(steps))[self._state().get("done", 0) :]:
            if failure := self._step(site, number, step, log, tracer, progress):
                return failure
            site.git.move_to(log)
            measures = progress.measures
            taken = {"seconds": measures.seconds, "cpu_seconds": measures.cpu_seconds}
            write_record(self._work / "state.json", {"done": number + 1, **taken})
        return None

    def _step(
        self,
        site: _Site,
        number: int,
        step: Step,
        log: Path,
        tracer: Tracer | None,
        progress: _Progress,
    ) -> StepFailure | None:
        machine, before = self._machine, progress.measures
        budget, timeout = machine.budget, machine.settings.timeout
        most = 1 if step.serial else progress.most_jobs
        with budget.claim(most, self._memory_per_job(progress)) as cores:
            jobs = len(cores)
            if step.serial:
                # Configure takes one core, but fixes the job count of inner builds by what it sees.
                most = self._most_jobs(progress)
                cores = tuple(dict.fromkeys([*cores, *range(most)]))[:most]
            site.limit.set(cores)
            activity = f"{self._label}: {step.name}" if self._label else step.name
            machine.reporter.working(self._subject, activity)
            with log.open("a") as stream:
                start = stream.tell() + stream.write(f"$ {shlex.join(step.argv)}\n")
            left = timeout and max(timeout - progress.seconds_run, 0.01)
            job = Job(
                tracer.command(number, step) if tracer else step.argv,
                self.env(jobs) | ({"DESTDIR": layout.DESTDIR} if step.installs else {}),
                step.cwd,
                log=log,
                limits=Limits(left, budget.memory, cores),
                tick=lambda: self._tick(log, start, progress),
            )
            outcome = site.session.run(job)
        self._note_room(progress)
        progress.seconds_run += outcome.seconds
        progress.measures = replace(
            before,
            seconds=before.seconds + outcome.seconds,
            cpu_seconds=before.cpu_seconds + outcome.cpu_seconds,
            peak_memory=max(before.peak_memory, outcome.peak_memory),
            jobs=max(before.jobs, jobs),
        )
        if outcome.ok and progress.least_room >= _FULL_BYTES:
            return None
        lines = output_of_step(log, start)
        error = self._diagnosis(step, outcome, lines, progress.least_room, jobs)
        return StepFailure(error, number, outcome.status, lines, output_before(log, start))

    def _diagnosis(
        self, step: Step, outcome: Outcome, lines: Sequence[str], room: float, jobs: int
    ) -> BuildError:
        """A full disk cuts the log short, so the file system is asked first."""
        if room < _FULL_BYTES:
            return disk_full([f"it ran out of space during {step.name}"])
        absent = empty_submodules(self._source_tree())
        error = diagnose(
            step.name, outcome.status, outcome.stopped, lines, absent, outcome.large_processes, jobs
        )
        is_plain = outcome.stopped or outcome.status == _COMMAND_NOT_FOUND
        if room < _NEARLY_FULL_BYTES and not is_plain:
            return disk_full([f"{step.name} failed with {int(room) >> 20} MiB free", *lines[-3:]])
        return error

    def _most_jobs(self, progress: _Progress) -> int:
        fitting = self._machine.budget.memory // self._memory_per_job(progress)
        return min(progress.most_jobs, max(fitting, 1))

    def _memory_per_job(self, progress: _Progress) -> int:
        budget = self._machine.budget
        known = max(self._spec.memory_per_job, progress.memory_per_job)
        return known or min(DEFAULT_MEMORY_PER_JOB, budget.memory // budget.cores)

    def _note_room(self, progress: _Progress) -> None:
        status = os.statvfs(self._work)
        # Some file systems do not count inodes, and report none in all.
        out_of_inodes = status.f_files and status.f_favail < 4
        room = 0 if out_of_inodes else status.f_bavail * status.f_frsize
        progress.least_room = min(progress.least_room, room)

    def _tick(self, log: Path, start: int, progress: _Progress) -> None:
        self._note_room(progress)
        if marks := _PROGRESS.findall(read_tail(log, start, 4096)):
            done, total = marks[-1]
            self._machine.reporter.progress(self._subject, int(done), int(total or 100))
