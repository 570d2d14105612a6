"""Running a build's steps one at a time, with the cores and the memory that the pool gives them."""

import re
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.diagnosis.failures import diagnose
from rocstack.execution.disk_watch import FULL_BYTES, DiskWatch
from rocstack.execution.executor import StepFailure
from rocstack.execution.job_counts import JobCounts
from rocstack.execution.job_limit import JobLimit
from rocstack.execution.machine import Machine
from rocstack.execution.spec import BuildSpec
from rocstack.execution.step_output import output_before, output_of_step
from rocstack.model.recipe import DESTDIR, Step, with_jobs
from rocstack.pool.admission import Admission, listener_in
from rocstack.pool.costs import Costs
from rocstack.pool.share import Share, Shortage
from rocstack.sandbox.protocol import Job, Limits, Outcome, Session, Stop
from rocstack.sources.assembly import assembled_tree
from rocstack.sources.submodules import empty_submodules
from rocstack.store.results import Measures
from rocstack.tracing.tracer import Tracer
from rocstack.util.errors import BuildError, disk_full
from rocstack.util.files import read_tail
from rocstack.util.units import format_size

_PROGRESS = re.compile(rb"^\[ *(\d+)(?:%|/(\d+))\]", re.MULTILINE)


@dataclass(frozen=True)
class Site:
    """An open root for steps. The tracer finds the pool in `pool_folder`."""

    session: Session
    work: Path
    log: Path
    tracer: Tracer | None
    limit: JobLimit
    pool_folder: Path


@dataclass
class Steps:
    """The runner of one build's steps, over all its tries. `measures` adds up what they take.

    `env` gives the variables for a count of jobs and one of workers.
    """

    machine: Machine
    spec: BuildSpec
    env: Callable[[int, int], Mapping[str, str]]
    subject: str
    label: str
    rank: float

    def __post_init__(self) -> None:
        machine, spec = self.machine, self.spec
        self.measures = Measures(time.time())
        self.costs = Costs(machine.cache, spec.name, spec.container.name)
        self._counts = JobCounts(machine.budget, self.costs, spec.recipe.memory_per_job, self.rank)
        self._seconds_left = machine.settings.timeout or spec.recipe.timeout or float("inf")
        self._last: tuple[int, Step, Share] | None = None

    def run(self, site: Site, number: int) -> StepFailure | None:
        """Run the step with that number. The recipe's tests follow its steps."""
        machine, recipe = self.machine, self.spec.recipe
        step = (*recipe.steps, *recipe.tests)[number]
        activity = f"{self.label}: {step.name}" if self.label else step.name
        machine.reporter.working(self.subject, activity)
        with self._admitted(site, number, step) as (share, admission), DiskWatch(site.work) as disk:
            self._last = number, step, share
            job = self._job(site, number, step, share)
            start, began, waited = site.log.stat().st_size, time.monotonic(), share.waited_seconds

            def seconds_run() -> float:
                return time.monotonic() - began - (share.waited_seconds - waited)

            def tick(measure: Callable[[], int]) -> Stop | None:
                if not admission.is_measured:
                    admission.note_memory(measure())
                self._show_progress(site.log, start)
                self.costs.save_now_and_then()
                if disk.is_full or share.shortage:
                    return "disk-full" if disk.is_full else "out-of-memory"
                return "timeout" if seconds_run() > self._seconds_left else None

            outcome = site.session.run(replace(job, tick=tick))
            self._seconds_left -= seconds_run()
        self._add_up(outcome, share, waited)
        was_full = disk.was_full(site.log, start)
        if outcome.ok and not was_full:
            self._counts.note_passed(number, share)
            return None
        lines = output_of_step(site.log, start)
        # A full disk cuts the log short, so the file system is asked first.
        error = _full_disk(step, disk) if was_full else self._diagnosis(step, outcome, lines, share)
        if error.kind == "disk-full" and site.tracer:
            site.tracer.forget_records(disk.sound_until if was_full else disk.began)
        return StepFailure(
            error,
            number,
            outcome.status,
            lines,
            output_before(site.log, start),
            processes=site.tracer.failed_processes() if site.tracer else (),
            seconds=self.measures.seconds - self.measures.waited_seconds,
        )

    def makes_room(self, failure: StepFailure | None) -> bool:
        """Whether the last step lacked memory, and another try has a better chance."""
        if not failure or failure.error.kind != "out-of-memory" or not self._last:
            return False
        is_test = self._last[0] >= len(self.spec.recipe.steps)
        if remedy := self._counts.make_room(*self._last, is_test=is_test):
            self.machine.reporter.warning(f"{self.spec.name} ran out of memory; {remedy}")
        return bool(remedy)

    @contextmanager
    def _admitted(self, site: Site, number: int, step: Step) -> Iterator[tuple[Share, Admission]]:
        machine = self.machine
        # Tests set themselves time limits, so no command of theirs is held.
        may_ask = site.tracer and number < len(self.spec.recipe.steps)
        with ExitStack() as stack:
            listener = stack.enter_context(listener_in(site.pool_folder)) if may_ask else None
            share = self._counts.share(number, step, asks=listener is not None)
            admission = Admission(machine.budget, share, self.costs)
            stack.enter_context(machine.budget.serving(share, machine.cache.raise_if_aborted))
            if listener:
                stack.enter_context(admission.listening(listener))
            yield share, admission

    def _job(self, site: Site, number: int, step: Step, share: Share) -> Job:
        workers, cores = self._counts.workers(step, share), self._counts.cores(step, share)
        recipe = with_jobs(self.spec.recipe, workers)
        step = (*recipe.steps, *recipe.tests)[number]
        site.limit.set(cores)
        with site.log.open("a") as stream:
            stream.write(f"$ {shlex.join(step.argv)}\n")
        return Job(
            site.tracer.command(number, step) if site.tracer else step.argv,
            {**self.env(share.jobs, workers), **({"DESTDIR": DESTDIR} if step.installs else {})},
            step.cwd,
            log=site.log,
            limits=Limits(cores=cores),
        )

    def _add_up(self, outcome: Outcome, share: Share, waited_to_start: float) -> None:
        before = self.measures
        self.measures = replace(
            before,
            seconds=before.seconds + waited_to_start + outcome.seconds,
            cpu_seconds=before.cpu_seconds + outcome.cpu_seconds,
            peak_memory=max(before.peak_memory, share.peak_memory),
            jobs=max(before.jobs, share.jobs),
            waited_seconds=before.waited_seconds + share.waited_seconds,
            core_seconds=before.core_seconds + share.core_seconds,
            serial_seconds=before.serial_seconds + share.serial_seconds,
            restarts=before.restarts + share.restarts,
        )

    def _diagnosis(
        self, step: Step, outcome: Outcome, lines: Sequence[str], share: Share
    ) -> BuildError:
        machine, spec = self.machine, self.spec
        if outcome.stopped and share.shortage and share.shortage.kind == "command":
            return _too_large(share.shortage, machine.budget.memory)
        tree = assembled_tree(machine.cache, machine.sources(spec.container), spec.recipe)
        absent, large = empty_submodules(tree), outcome.large_processes
        return diagnose(
            step.name, outcome.status, outcome.stopped, lines, absent, large, share.jobs
        )

    def _show_progress(self, log: Path, start: int) -> None:
        if marks := _PROGRESS.findall(read_tail(log, start, 4096)):
            done, total = marks[-1]
            self.machine.reporter.progress(self.subject, int(done), int(total or 100))


def _full_disk(step: Step, disk: DiskWatch) -> BuildError:
    if disk.is_full:
        return disk_full([f"less than {format_size(FULL_BYTES)} was free during {step.name}"])
    return disk_full([f"a program could not write during {step.name}; see the log"])


def _too_large(shortage: Shortage, limit: int) -> BuildError:
    return BuildError(
        f"'{shortage.title}' is too large: it took {format_size(shortage.memory)} by itself, "
        f"and all builds together may have {format_size(limit)}",
        kind="out-of-memory",
        hint="give the build more memory (see --memory), or fewer GPU targets; fewer jobs would "
        "not help",
    )
