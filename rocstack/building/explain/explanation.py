"""The error that the user gets for a failed step. docs/reference/failures.md has the method."""

import logging
import os
import shlex
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from rocstack.building.explain.case import Case
from rocstack.building.explain.evidence import all_evidence
from rocstack.building.explain.lab import Lab, kept_mounts
from rocstack.building.explain.lookups import facts_of
from rocstack.building.explain.processes import suspects
from rocstack.building.explain.remedies.missing import looked_for
from rocstack.building.explain.search import Search
from rocstack.building.explain.since import changes_since
from rocstack.building.explain.suggestions import Suggester
from rocstack.building.journal import Journal
from rocstack.diagnosis.evidence import shortened
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.failures import MACHINE_FAULTS, error_of, look_up
from rocstack.diagnosis.messages import errors_in, readable
from rocstack.diagnosis.source_search import SourceSearch
from rocstack.execution.executor import StepFailure
from rocstack.execution.machine import Machine
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import BUILD_DIR, SOURCE_DIR
from rocstack.model.stack import Stack
from rocstack.sources.assembly import assembled_tree
from rocstack.sources.submodules import empty_submodules
from rocstack.store.areas import Area
from rocstack.util.errors import BuildError
from rocstack.util.reporter import Reporter

_log = logging.getLogger(__name__)
SECONDS_VARIABLE = "ROCSTACK_REMEDY_SECONDS"
_SECONDS = 30
_SHARE_OF_THE_BUILD = 0.1
# Ending what is running, and removing its files, counts too.
_SECONDS_TO_END = 3
# These tell little more than that the step failed, so a change that mends it tells more.
_VAGUE_KINDS = (
    "compile",
    "test",
    "missing-dependency",
    "wrong-path",
    "wrong-version",
    "setting",
    "missing-source",
)


def explain_failure(
    machine: Machine,
    stack: Stack,
    journal: Journal,
    spec: BuildSpec,
    failure: StepFailure,
    spent: Collection[str] = (),
) -> BuildError:
    """`spent` are packages that have been added in vain."""
    if failure.error.kind in (*MACHINE_FAULTS, "patch"):
        return failure.error
    examination = _Examination(machine, stack, journal, spec, failure, spent)
    chosen = os.environ.get(SECONDS_VARIABLE, "")
    if chosen and not chosen.isdecimal():
        examination.notes.append(f"{SECONDS_VARIABLE} is '{chosen}', which is no number of seconds")
    allowed = max(_SECONDS, failure.seconds * _SHARE_OF_THE_BUILD)
    allowed = int(chosen) if chosen.isdecimal() else allowed
    seconds = max((allowed or _SECONDS) - _SECONDS_TO_END, 1)
    machine.reporter.working(spec.name, "failed; looking into it")
    with _machine_for(machine, seconds) as (own, expired):
        try:
            examination.run(own, time.monotonic() + seconds if allowed else None)
        except KeyboardInterrupt:
            if not expired.is_set():
                error = examination.error()
                lines = (f"  | {line}" for line in error.evidence)
                told = [f"{spec.name} has failed: {error.message}", *lines, f"  log: {error.log}"]
                machine.reporter.warning("\n".join(told))
                raise
            examination.notes.append(f"the search for a remedy was ended after {seconds:.0f} s")
        except Exception as trouble:
            # The build's own error matters more than any of ours.
            _log.debug("%s: cannot look into the failure", spec.name, exc_info=True)
            examination.notes.append(f"the search for a remedy broke off: {trouble!r}")
    return examination.error()


@contextmanager
def _machine_for(machine: Machine, seconds: float) -> Iterator[tuple[Machine, threading.Event]]:
    """One whose jobs and downloads are aborted after `seconds`, or with those of `machine`."""
    own = Machine(replace(machine.settings, scheduler=None, push=False), Reporter())
    done, expired = threading.Event(), threading.Event()
    deadline = time.monotonic() + seconds

    def watch() -> None:
        try:
            while not done.wait(0.1):
                machine.cache.raise_if_aborted()
                if time.monotonic() > deadline:
                    expired.set()
                    raise KeyboardInterrupt
        except KeyboardInterrupt:
            own.abort()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield own, expired
    finally:
        done.set()


class _Examination:
    """What has been learnt of one failure. It gives an error however far it has come."""

    def __init__(
        self,
        machine: Machine,
        stack: Stack,
        journal: Journal,
        spec: BuildSpec,
        failure: StepFailure,
        spent: Collection[str],
    ) -> None:
        self._machine = machine
        self._stack = stack
        self._journal = journal
        self._spec = spec
        self._failure = failure
        self._spent = list(spent)
        name = (*spec.recipe.steps, *spec.recipe.tests)[failure.step].name
        lines, earlier = readable(failure.lines), readable(failure.earlier)
        self._step = FailedStep(name, failure.status, lines, earlier, (), Facts())
        self._diagnosis = look_up(self._step)
        self._command = next(iter(suspects(failure.processes, self._step.cause)), None)
        # What the failed command prints when it is run alone.
        self._printed: list[str] | None = None
        self._search: Search | None = None
        self.notes: list[str] = []

    def run(self, own: Machine, deadline: float | None) -> None:
        """Without a `deadline` nothing is tried, and nothing is downloaded."""
        machine, spec, failure = self._machine, self._spec, self._failure
        kept = kept_mounts(machine.cache, self._stack, spec)
        build_folder = next((m.source for m in kept or () if m.target == BUILD_DIR), None)
        tree, place = self._source(build_folder)
        fetch = deadline is not None and not machine.settings.offline
        suggester = Suggester(own, self._stack, self._journal, spec.name, fetch=fetch)
        source = SourceSearch(tree, own.cache.raise_if_aborted)
        facts = facts_of(own, self._stack, suggester, spec, failure.asked, source)
        self._step = replace(self._step, facts=facts, empty_submodules=empty_submodules(tree))
        self.notes += self._changes(facts)
        built, lab = SourceSearch(build_folder, own.cache.raise_if_aborted), None
        if deadline and own.roots(spec.container).has_root(spec.plan):
            lab = Lab(machine, own, spec, failure, kept, place, deadline)
        case = Case(
            self._step,
            self._diagnosis,
            spec,
            self._form(),
            failure.processes,
            suggester,
            lab,
            built,
        )
        self._run_alone(case)
        self._diagnosis = look_up(self._step)
        case = replace(case, step=self._step, diagnosis=self._diagnosis)
        is_unsaid = not self._step.clues and self._step.cause.tool not in ("compiler", "linker")
        if is_unsaid and (absent := looked_for(case)):
            self.notes.append(f"looked for, and not found: {', '.join(map(str, absent))}")
        self._search = Search(case, failure.step, self._spent)
        self._search.run(
            lambda label: machine.reporter.working(spec.name, f"failed; trying {label}")
        )

    def error(self) -> BuildError:
        error = error_of(self._step, self._conclusion())
        error.evidence = tuple(all_evidence(self._step, error.evidence, self._printed))
        error.log = self._failure.error.log
        notes = []
        if command := self._command:
            words = shortened(shlex.join(command.argv).replace("\n", "; "), 300)
            notes.append(f"failed with status {command.status} in {command.cwd}: {words}")
        if self._search and self._search.is_erratic:
            notes.append("it passes when it is run again, so it may fail by chance")
        if self._search and self._search.in_vain:
            notes.append(f"tried, and no help: {'; '.join(dict.fromkeys(self._search.in_vain))}")
        error.notes = (*notes[:1], *self.notes, *notes[1:])
        return error

    def _conclusion(self) -> Diagnosis:
        """What mends a failure tells its cause better than a rule that went by a likeness."""
        diagnosis = self._diagnosis
        if self._is_source_package and diagnosis.kind in ("network", "missing-source"):
            # Their remedies are keys of a manifest.
            diagnosis = replace(diagnosis, remedies=())
        remedies = self._search.remedies if self._search else []
        advice = [str(remedy) for remedy in remedies]
        cause = remedies[-1].change.cause if remedies else None
        if cause and diagnosis.kind in _VAGUE_KINDS and not self._is_told_better(cause[0]):
            return Diagnosis(*cause, advice, diagnosis.evidence)
        is_mended = any(remedy.is_complete and remedy.change.cause for remedy in remedies)
        return replace(diagnosis, remedies=[*advice, *(() if is_mended else diagnosis.remedies)])

    def _is_told_better(self, kind: str) -> bool:
        """A package that is added does not make it less true that a version was wrong."""
        own = self._diagnosis.kind
        return own == kind == "wrong-path" or (own, kind) == ("wrong-version", "missing-dependency")

    def _run_alone(self, case: Case) -> None:
        """The failed command's own output has no labels, and no lines of other jobs."""
        step = self._step
        if step.cause.tool in ("cmake", "configure", "meson") or not case.reproduced:
            return
        self._command, result = case.reproduced
        self._printed = list(result.lines)
        if step.cause.tool in ("other", "make"):
            alone = errors_in(result.lines, self._command.status)[0]
            if alone.tool not in ("other", "make"):
                self._step = replace(step, lines=result.lines, earlier=[*step.earlier, *step.lines])

    def _source(self, build_folder: Path | None) -> tuple[Path, str]:
        """The source on this machine, and its place in the root."""
        if build_folder and self._is_source_package:
            for rules in build_folder.glob("*/*/debian/rules"):
                # The build made these folders, so no link among them is followed.
                if (
                    tree := rules.parent.parent
                ).resolve() == build_folder.resolve() / tree.relative_to(build_folder):
                    return tree, f"{BUILD_DIR}/{tree.relative_to(build_folder)}"
        machine, spec = self._machine, self._spec
        return assembled_tree(
            machine.cache, machine.sources(spec.container), spec.recipe
        ), SOURCE_DIR

    @property
    def _is_source_package(self) -> bool:
        steps = self._spec.recipe.steps
        is_own = self._spec.name in self._stack.nodes
        return not is_own and any("dpkg-buildpackage" in " ".join(step.argv) for step in steps)

    def _form(self) -> Literal["manifest", "source package", "bare source"]:
        if self._is_source_package:
            return "source package"
        return "manifest" if self._spec.name in self._stack.nodes else "bare source"

    def _changes(self, facts: Facts) -> Iterator[str]:
        processes, command = self._failure.processes, self._command
        # A compiler's driver leaves the reading to the programs that it runs.
        family = {command.id} if command else set()
        for process in sorted(processes, key=lambda process: process.id):
            family |= {process.id} if process.parent in family else set()
        read = dict.fromkeys(path for each in processes if each.id in family for path in each.read)
        return changes_since(
            self._journal.latest(self._spec.name).inputs,
            self._spec.inputs,
            read,
            facts.installed,
            lambda identity: self._machine.cache.path(Area.SOURCES, identity) / "tree",
        )
