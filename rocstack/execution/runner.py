"""Running a recipe's steps in a root."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from rocstack.execution.executor import Attempt, StepFailure
from rocstack.execution.git_log import GitLog
from rocstack.execution.job_limit import JobLimit
from rocstack.execution.machine import Expected, Machine
from rocstack.execution.spec import BuildSpec
from rocstack.execution.steps import Site, Steps
from rocstack.model import recipe as layout
from rocstack.model.recipe import parallelism_env, with_jobs
from rocstack.pool.admission import POOL_DIR
from rocstack.sandbox.protocol import Job, Mount, Root
from rocstack.sources.assembly import assembled_tree
from rocstack.store.records import read_record, write_record
from rocstack.store.results import Measures
from rocstack.tracing.tracer import Tracer
from rocstack.util.errors import BuildError
from rocstack.util.files import disk_usage, remove_tree


class PreparationFailed(BuildError):
    """The job that had to change the root before the build did not work."""

    default_kind = "install"


@dataclass
class Runner:
    """One run of a spec's steps. The folder `work` holds all that the build may write.

    The pool serves a trial last, since no other build waits for one.
    """

    machine: Machine
    spec: BuildSpec
    work: Path
    label: str = ""
    subject: str = ""
    is_trial: bool = False

    @property
    def installed(self) -> Path:
        return self.work / "destdir"

    @property
    def build_folder(self) -> Path:
        return self.work / "build"

    def can_resume(self) -> bool:
        needed = self.spec.recipe.resume_after
        return needed is not None and self._state().get("done", -1) >= needed

    def forget(self) -> None:
        """Make the next run start from nothing."""
        (self.work / "state.json").unlink(missing_ok=True)

    def env(self, jobs: int, workers: int | None = None) -> dict[str, str]:
        recipe = with_jobs(self.spec.recipe, workers or jobs)
        epoch = self.machine.sources(self.spec.container).tree(recipe.source).epoch
        return {"SOURCE_DATE_EPOCH": str(epoch), **parallelism_env(jobs), **recipe.env}

    def mounts(self, *, scratch_output: Path | None = None) -> list[Mount]:
        """With `scratch_output`, what is written to DESTDIR lands there, and the output stays."""
        recipe, work = self.spec.recipe, self.work
        sources = self.machine.sources(self.spec.container)
        trees = {"src": (assembled_tree(self.machine.cache, sources, recipe), layout.SOURCE_DIR)}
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
        for number, content in enumerate(self.spec.patches):
            (patch := work / "patches" / str(number)).write_bytes(content)
            patch.chmod(0o644)
        if self.spec.patches:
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
    ) -> Attempt:
        """Go on from where `work` stands. After a lack of memory, try again if that can help."""
        steps = self._steps()
        while True:
            done = Measures.among(self._state()) or Measures(0)
            steps.measures = replace(done, started=time.time())
            with self._open(steps, root, self.mounts(), log, tracer) as (site, git):
                if before and not (outcome := site.session.run(before)).ok:
                    lines = (outcome.stdout + outcome.stderr).splitlines()
                    raise PreparationFailed("cannot prepare the root", evidence=lines[-8:])
                failure = self._remaining_steps(steps, site, git)
            if not steps.makes_room(failure):
                return Attempt(self._with_sizes(steps.measures), failure)
            if not (resumable and self.can_resume()):
                remove_tree(self.work)
                if tracer:
                    tracer.restart()

    def test(self, root: Root, log: Path, tracer: Tracer | None = None) -> StepFailure | None:
        """Run every test, after `build`. They see the output, and cannot change it."""
        recipe, steps = self.spec.recipe, self._steps()
        with self.machine.cache.scratch() as scratch:
            mounts = self.mounts(scratch_output=scratch / "output")
            with self._open(steps, root, mounts, log, tracer) as (site, _):
                for number in range(len(recipe.steps), len(recipe.steps) + len(recipe.tests)):
                    while steps.makes_room(failure := self._step(steps, site, number)):
                        continue
                    if failure:
                        return failure
        return None

    def _steps(self) -> Steps:
        expected = self.machine.expected.get(self.spec.name, Expected(0, 0))
        rank = -math.inf if self.is_trial else expected.rank(self.machine.budget.cores)
        subject = self.subject or self.spec.name
        return Steps(self.machine, self.spec, self.env, subject, self.label, rank)

    def _with_sizes(self, measures: Measures) -> Measures:
        if self.is_trial:
            return measures
        disk, output = disk_usage(self.work, set()), disk_usage(self.installed, set())
        return replace(measures, disk=disk, output_bytes=output)

    @contextmanager
    def _open(
        self, steps: Steps, root: Root, mounts: Sequence[Mount], log: Path, tracer: Tracer | None
    ) -> Iterator[tuple[Site, GitLog]]:
        machine = self.machine
        with machine.budget.building(), machine.cache.scratch() as folder:
            limit = JobLimit(machine, self.spec, root, folder)
            git = GitLog(folder, self.spec.plan)
            (pool := folder / "pool").mkdir()
            pool.chmod(0o755)
            tracing = [*tracer.mounts, Mount(pool, POOL_DIR)] if tracer else []
            try:
                with machine.sandbox.open(
                    root, [*mounts, *tracing, *limit.mounts, *git.mounts]
                ) as session:
                    yield Site(session, self.work, log, tracer, limit, pool), git
            finally:
                steps.costs.save()

    def _state(self) -> dict[str, Any]:
        return read_record(self.work / "state.json") or {}

    def _remaining_steps(self, steps: Steps, site: Site, git: GitLog) -> StepFailure | None:
        for number in range(self._state().get("done", 0), len(self.spec.recipe.steps)):
            if failure := self._step(steps, site, number):
                return failure
            git.move_to(site.log)
            taken = asdict(steps.measures)
            write_record(self.work / "state.json", {"done": number + 1, **taken})
        return None

    def _step(self, steps: Steps, site: Site, number: int) -> StepFailure | None:
        failure = steps.run(site, number)
        if failure and failure.error.kind == "disk-full":
            # A file that was cut short may look finished to the build tool.
            self.forget()
        return failure
