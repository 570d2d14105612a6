"""The executor that runs requests on this machine."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields, replace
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
from rocstack.execution.runner import PreparationFailed, Runner
from rocstack.execution.traced_run import policy_of, tracer_for
from rocstack.sandbox.protocol import Job
from rocstack.store.areas import Area
from rocstack.store.outputs import list_tree
from rocstack.tracing.reuse import NO_REUSE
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
            runner = Runner(
                machine, spec, work, request.label, subject, is_trial=request.kind == "trial"
            )
            policy, plain = policy_of(machine, request), work / "without-replays"
            resumed = resume and runner.can_resume() and (policy != NO_REUSE or plain.exists())
            resumed_replays = resumed and not plain.exists()
            if resumed:
                machine.reporter.working(subject, "resuming")
            else:
                remove_tree(work)
                log.unlink(missing_ok=True)
            if policy == NO_REUSE:
                work.mkdir(parents=True, exist_ok=True)
                plain.touch()
            else:
                plain.unlink(missing_ok=True)
            if not request.label:
                machine.reporter.working(subject, "preparing its root")
            tracer = stack.enter_context(tracer_for(machine, request, policy, watch))
            run = None
            if purge := _purge(request):
                assert request.purged_from
                with suppress(PreparationFailed):
                    run = runner.build(roots.root(request.purged_from), log, tracer, before=purge)
            run = run or runner.build(roots.root(spec.plan), log, tracer, resumable=lasting)
            failure, trace = run.failure, _trace_of(tracer)
            attempt = Attempt(run.measures, resumed_replays=resumed_replays)
            if trace:
                _log.debug("%s: ran anew for lack of evidence: %s", subject, dict(trace.obstacles))
                _log.debug("%s: ran anew for a change in: %s", subject, dict(trace.changed_inputs))
                seen = {each.name: getattr(trace, each.name) for each in fields(Activity)}
                attempt = replace(attempt, activity=Activity(**seen))
            if not failure and not (trace and trace.refused):
                if request.tests:
                    with tracer_for(machine, request, NO_REUSE, watch) as watcher:
                        failure = runner.test(roots.root(spec.plan), log, watcher)
                        trace = _trace_of(watcher)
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


def _trace_of(tracer: Tracer | None) -> Trace | None:
    """Where the machine allows no tracing, the steps have run as they do without a tracer."""
    trace = tracer.trace() if tracer else None
    return None if trace and trace.unavailable else trace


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
