"""The executor that runs requests on this machine."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from rocstack.diagnosis.clues import named_clues
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.component_deb import make_component_deb
from rocstack.distro.installation import purge_job
from rocstack.distro.inventory import Inventory
from rocstack.distro.plan import Plan
from rocstack.execution.executor import (
    Activity,
    Attempt,
    PackageFacts,
    PackageRequest,
    RunRequest,
    StepFailure,
)
from rocstack.execution.failed import forget_failed, keep_failed
from rocstack.execution.folder_watch import FolderWatch, usage_of
from rocstack.execution.machine import Machine
from rocstack.execution.reuse_sharing import ReuseStores
from rocstack.execution.runner import PreparationFailed, Runner
from rocstack.sandbox.protocol import Job
from rocstack.store.areas import Area
from rocstack.store.outputs import list_tree
from rocstack.tracing.program import tracer_program
from rocstack.tracing.reuse import NO_REUSE, ReusePolicy
from rocstack.tracing.trace import Trace
from rocstack.tracing.tracer import Tracer
from rocstack.util.files import remove_tree

_log = logging.getLogger(__name__)
# A failed build that may have looked for a tracer runs again without one, if it took less.
_WORTH_REPEATING_CPU_SECONDS = 120
_OWN_FOLDERS = ("/build/", "/tmp/", "/proc/", "/dev/")


class LocalExecutor:
    """The executor that uses this machine's sandbox."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._stores = ReuseStores(machine.cache, machine.shared)

    def run(self, request: RunRequest, output: Path, log: Path) -> Attempt:
        machine, spec = self._machine, request.spec
        machine.sources(spec.container).tree(spec.recipe.source)
        log.parent.mkdir(parents=True, exist_ok=True)
        attempt, trace = self._attempt(request, output, log, resume=True)
        if trace and _minds_the_tracer(attempt, trace):
            machine.reporter.warning(f"{spec.name} may refuse the tracer; building without it")
            for left in output.iterdir():
                remove_tree(left)
            plain, _ = self._attempt(replace(request, traceable=False), output, log, resume=False)
            # If the tracer was not to blame, what it saw still tells what is missing.
            is_alike = plain.failure and not trace.refused
            attempt = replace(plain, usage=attempt.usage) if is_alike else plain
        return attempt

    def package(self, request: PackageRequest, deb: Path) -> PackageFacts:
        machine, spec = self._machine, request.spec
        build = machine.builds.find(spec.key)
        assert build
        with FolderWatch(machine.cache, spec.plan), machine.cache.scratch() as work:
            facts = make_component_deb(
                machine.sandbox,
                machine.roots(spec.container).root(spec.plan),
                build,
                request.fields,
                request.declared,
                request.offered_by,
                request.prefix,
                work,
                [path for each in spec.plan.folders for path in each.library_paths],
            )
            (work / "package.deb").rename(deb)
        return PackageFacts(*facts)

    def abort(self) -> None:
        self._machine.sandbox.abort()

    def _attempt(
        self, request: RunRequest, output: Path, log: Path, *, resume: bool
    ) -> tuple[Attempt, Trace | None]:
        machine, spec = self._machine, request.spec
        roots, subject = machine.roots(spec.container), request.subject or spec.name
        lasting = request.kind in ("build", "test")
        with ExitStack() as stack:
            work = stack.enter_context(self._work_folder(request, lasting))
            watch = stack.enter_context(FolderWatch(machine.cache, spec.plan, work))
            runner = Runner(machine, spec, work, request.label, subject)
            if resume and runner.can_resume():
                machine.reporter.working(subject, "resuming")
            else:
                remove_tree(work)
                log.unlink(missing_ok=True)
            if not request.label:
                machine.reporter.working(subject, "preparing its root")
            tracer = stack.enter_context(self._tracer(request, self._policy(request), watch))
            run = None
            if purge := _purge(request):
                assert request.purged_from
                with suppress(PreparationFailed):
                    run = runner.build(roots.root(request.purged_from), log, tracer, before=purge)
            run = run or runner.build(roots.root(spec.plan), log, tracer, resumable=lasting)
            failure, trace = run.failure, tracer.trace() if tracer else None
            attempt = Attempt(run.measures, memory_per_job=run.memory_per_job)
            if trace:
                _log.debug("%s: ran anew for lack of evidence: %s", subject, dict(trace.obstacles))
                _log.debug("%s: ran anew for a change in: %s", subject, dict(trace.changed_inputs))
                seen = Activity(trace.programs, trace.replayed, trace.ran, trace.saved_cpu_seconds)
                attempt = replace(attempt, activity=seen)
            if not failure and not (trace and trace.refused):
                if request.tests:
                    with self._tracer(request, NO_REUSE, watch) as watcher:
                        failure = runner.test(roots.root(spec.plan), log, watcher)
                        trace = watcher.trace() if watcher else None
                elif request.kind == "test":
                    failure = runner.test(roots.root(spec.plan), log)
            if trace and request.kind == "trace":
                inventory = Inventory.of(machine.sandbox, roots.root(spec.plan))
                attempt = replace(attempt, usage=usage_of(trace, inventory, spec.plan))
            is_own = request.kind != "trial" and not request.tests
            if failure:
                failure.error.log = str(log)
                if trace and request.kind != "trial":
                    asked = [path for path, _ in trace.paths if not path.startswith(_OWN_FOLDERS)]
                    failure = replace(failure, asked=asked)
                if is_own:
                    keep_failed(machine, spec, runner, failure, tests=request.kind == "test")
                return replace(attempt, failure=failure), trace
            _deliver(runner, request, output)
            if is_own:
                forget_failed(machine, spec)
            remove_tree(work)
            return replace(attempt, listing=list_tree(output / "tree")), trace

    def _policy(self, request: RunRequest) -> ReusePolicy | None:
        """None where the run needs no tracer at all."""
        if self._machine.settings.reuse:
            return request.reuse or ReusePolicy()
        wants_trace = request.kind == "trace" or request.spec.recipe.phases
        return NO_REUSE if wants_trace else None

    @contextmanager
    def _work_folder(self, request: RunRequest, lasting: bool) -> Iterator[Path]:
        """A lasting one outlives a failure or a kill, if the recipe can resume."""
        cache, spec = self._machine.cache, request.spec
        if not lasting:
            with cache.scratch() as scratch:
                yield scratch / "work"
            return
        with cache.entry_lock(Area.WORK, spec.key):
            try:
                yield cache.path(Area.WORK, spec.key)
            finally:
                if spec.recipe.resume_after is None:
                    cache.discard(Area.WORK, spec.key)

    @contextmanager
    def _tracer(
        self, request: RunRequest, policy: ReusePolicy | None, watch: FolderWatch
    ) -> Iterator[Tracer | None]:
        """What it records is kept even if the build fails or is interrupted."""
        machine, spec = self._machine, request.spec
        if policy is None or not request.traceable:
            yield None
            return
        program = tracer_program(machine.cache, machine.roots(spec.container))
        store = self._stores.open(spec, fetch=policy != NO_REUSE)
        is_reference = request.kind == "trace" and policy.record and not spec.plan.folders
        with self._tracer_folder(spec.key if is_reference else None) as folder:
            if any(folder.glob("*")):
                store.absorb(Tracer(program, folder, store, policy, {}))
                remove_tree(folder)
            tracer = Tracer(program, folder, store, policy, spec.recipe.phases)
            try:
                yield tracer
            finally:
                # On a full disk the build's own error matters more.
                with suppress(OSError):
                    # The tracer takes a read-only file to stay as it is.
                    if not watch.changed():
                        store.absorb(tracer)
            if request.kind != "trial" and tracer.trace().recorded:
                self._stores.share(spec)

    @contextmanager
    def _tracer_folder(self, key: str | None) -> Iterator[Path]:
        """One with a `key` outlives a kill, so that the next run can replay what was done."""
        cache = self._machine.cache
        if key is None:
            with cache.scratch() as scratch:
                yield scratch
            return
        with cache.lock(f"work-{key}-records"):
            try:
                yield cache.path(Area.WORK, f"{key}-records")
            finally:
                remove_tree(cache.path(Area.WORK, f"{key}-records"))


def _minds_the_tracer(attempt: Attempt, trace: Trace) -> bool:
    if attempt.failure and attempt.failure.error.kind in MACHINE_FAULTS:
        return False
    is_cheap = attempt.measures.cpu_seconds < _WORTH_REPEATING_CPU_SECONDS
    is_suspect = attempt.failure and trace.noticed and not _is_explained(attempt.failure)
    return trace.refused or bool(is_suspect and is_cheap)


def _is_explained(failure: StepFailure) -> bool:
    """Many programs read their own status, so a clear cause outweighs that."""
    if failure.error.kind == "missing-dependency":
        return bool(named_clues(failure.lines, failure.status))
    return failure.error.kind not in ("compile", "test")


def _purge(request: RunRequest) -> Job | None:
    # A folder cannot be purged, and nor can what has been laid over one.
    if request.purged_from is None or _local_on_folders(request.purged_from, request.spec.plan):
        return None
    removed = request.purged_from.debs.keys() - request.spec.plan.debs.keys()
    return purge_job(removed) if removed else None


def _local_on_folders(larger: Plan, plan: Plan) -> bool:
    return bool(larger.folders) and larger.local.keys() != plan.local.keys()


def _deliver(runner: Runner, request: RunRequest, output: Path) -> None:
    """The build made these files, so no link among them is followed."""
    folder = runner.build_folder.resolve()
    for pattern in request.spec.recipe.artifacts if request.kind != "trial" else ():
        for path in folder.glob(pattern):
            if path.resolve() == path and path.is_file():
                (output / "artifacts").mkdir(exist_ok=True)
                shutil.move(path, output / "artifacts" / path.name)
    # Without its state a kill here leaves nothing that looks finished.
    runner.forget()
    runner.installed.rename(output / "tree")
