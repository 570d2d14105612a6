"""Trials: does this root give the reference's output? Each verdict is stored."""

import logging
import math
import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from rocstack.compare import Output
from rocstack.derive.experiment import AGREEING_TRIALS, Experiment, Question, Sample, Verdict
from rocstack.derive.reference import Reference
from rocstack.diagnosis.cause import cause_of
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.plan import Plan
from rocstack.execution.executor import Attempt, Executor, RunRequest
from rocstack.execution.spec import BuildSpec
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_typed, write_record
from rocstack.tracing.reuse import NO_REUSE, ReusePolicy, second_sample
from rocstack.tracing.trace import COMPILE_LABEL
from rocstack.util.files import remove_tree
from rocstack.util.keys import METHOD, key_of

_log = logging.getLogger(__name__)
# How a trial gets its root: by purging packages from the reference's; as a root in which nothing
# was ever purged; or as such a root, with no work replayed.
Mode = Literal["purged", "fresh", "rebuild"]
# From a run that passed, its log and the absent packages to how its tests fall short, and whether
# they used files of those packages.
TestCheck = Callable[[Attempt, Path, Collection[str]], tuple[Sequence[str], bool]]
# Programs, and the modules of interpreters. Every Python loads _distutils_hack, if it is there.
_TOOL = re.compile(r"(?!.*/_distutils_hack).*(/(s?bin|libexec)/|\.(p[lmy]c?|rb|sh|jar|m4|mk)$)")


class _Rerun(NamedTuple):
    """What a second sample of a trial may replay, and how many steps the trial began."""

    reuse: ReusePolicy | None
    steps: int


@dataclass
class Trials:
    """The trials on one reference. `base` has the packages that cannot be purged.

    `shelf` is a folder for the controls' outputs, which all the trials share.
    """

    executor: Executor
    cache: Cache
    reference: Reference
    base: Collection[str]
    has_root: Callable[[Plan], bool]
    shelf: Path
    # The CPU seconds for the repeats and controls of one trial.
    allowance: float = math.inf
    may_replay: bool = True
    check_tests: TestCheck | None = None
    # Sets of packages without which another kind of this build has been shown to be steady.
    steady_without: Collection[Set[str]] = ()
    # The verdicts for which something was built, in this run or an earlier one.
    verdicts: list[Verdict] = field(default_factory=list)
    # What each set of absent packages has been shown to do, by repeats and controls.
    _proved: list[tuple[set[str], Sequence[str]]] = field(default_factory=list)
    _controls: list[Sample[_Rerun]] = field(default_factory=list)

    def removed(self, spec: BuildSpec) -> list[str]:
        """The reference's packages that this root lacks."""
        return sorted(self.reference.spec.plan.debs.keys() - spec.plan.debs.keys())

    def verdict(
        self, spec: BuildSpec, mode: Mode, label: str, subject: str, *, guess: bool = False
    ) -> Verdict:
        """A `guess` gets one build, and stays undecided if that goes wrong for no clear cause."""
        reference, removed = self.reference, self.removed(spec)
        if spec.key == reference.spec.key and mode != "rebuild":
            return Verdict()
        if mode == "purged" and not self._can_purge(spec):
            mode = "fresh"
        if mode == "purged" and self._goes_unnoticed(spec):
            _log.info("%s: no build, since nothing looked at %s", subject, ", ".join(removed))
            return Verdict()
        key = verdict_key(spec, checks_tests=self.check_tests is not None)
        name = key if self.may_replay else f"{key}-no-reuse"
        with self.cache.lock(f"trials-{reference.spec.key}-{key}"):
            stored = reference.folder / "trials" / f"{name}-{mode}.json"
            has_root = mode == "purged" and not stored.exists() and self.has_root(spec.plan)
            if has_root and not self.may_steady(removed):
                # A trial that passes there is the confirmation too.
                mode = "fresh"
            stored = stored.with_name(f"{name}-{mode}.json")
            if not (verdict := self._stored(stored, guess)):
                request = self._request(spec, mode, label, subject)
                request = replace(request, purged_from=None) if has_root else request
                verdict = self._decide(request, mode, stored.with_suffix(".log"), guess)
                write_record(stored, asdict(verdict))
                if has_root and verdict.is_steady:
                    write_record(stored.with_name(f"{name}-fresh.json"), asdict(verdict))
        _log.info("%s (%s root): %s", subject, mode, _summary(verdict))
        self.verdicts.append(verdict)
        if verdict.witness and verdict.witness.cause == "repeated":
            self._proved.append((set(removed), verdict.effect))
        return verdict

    def _stored(self, path: Path, guess: bool) -> Verdict | None:
        if not (verdict := read_typed(path, Verdict)) or (verdict.is_guess and not guess):
            return None
        return None if verdict.is_cut_short and self.allowance == math.inf else verdict

    def _can_purge(self, spec: BuildSpec) -> bool:
        only_removes = spec.plan.digests.items() <= self.reference.spec.plan.digests.items()
        return only_removes and not any(name in self.base for name in self.removed(spec))

    def _goes_unnoticed(self, spec: BuildSpec) -> bool:
        """By the trace. The confirmation then builds without these packages."""
        is_same_recipe = spec.recipe == self.reference.spec.recipe
        return is_same_recipe and not self._is_noticed(self.removed(spec))

    def _is_noticed(self, packages: Collection[str]) -> bool:
        """Where there is no trace, the build may have used any."""
        reference = self.reference
        return any(name in reference.usage.files or not reference.traced for name in packages)

    def may_steady(self, packages: Collection[str]) -> bool:
        """Whether one of them may be what makes the build reproducible.

        A tool may, and so may any file for which a script tests. What CMake or a compiler does
        with a header or a library is the same each time.
        """
        if any(absent >= set(packages) for absent in self.steady_without):
            return False
        if not self.reference.traced:
            return bool(packages)
        usage, steps = self.reference.usage, self.reference.spec.recipe.steps
        is_scripted = not any(step.argv[0] == "cmake" for step in steps)
        return any(
            any(map(_TOOL.match, usage.files[name]))
            or (is_scripted and COMPILE_LABEL not in usage.labels_using([name]))
            for name in packages
            if usage.files.get(name)
        )

    def _request(self, spec: BuildSpec, mode: Mode, label: str, subject: str) -> RunRequest:
        reference = self.reference
        return RunRequest(
            "trial",
            spec,
            label,
            subject,
            NO_REUSE if mode == "rebuild" else None,
            purged_from=reference.spec.plan if mode == "purged" else None,
            known_output=key_of(reference.listing),
            traceable=reference.traced,
        )

    def _decide(self, request: RunRequest, mode: Mode, log: Path, guess: bool) -> Verdict:
        reference = self.reference
        removed = {name: reference.usage.files.get(name, []) for name in self.removed(request.spec)}
        # One agreeing trial lets the search go on, since the final list is confirmed.
        confirms, is_noticed = mode != "purged", self._is_noticed(removed)
        question = Question(
            request.subject or "",
            Output(reference.tree, reference.listing),
            removed,
            is_noticed,
            AGREEING_TRIALS if confirms and self.may_steady(removed) else 1,
            AGREEING_TRIALS if confirms and is_noticed else 1,
            self.allowance,
            [effect for absent, effect in self._proved if absent <= removed.keys()],
            guess,
        )
        with self.cache.scratch() as scratch:
            bench = _Bench(self, request, removed, scratch)
            verdict = Experiment(bench, question, self._controls).verdict()
            log.parent.mkdir(exist_ok=True)
            os.replace((verdict.witness and verdict.witness.log) or bench.last_log, log)
        return replace(verdict, witness=verdict.witness and replace(verdict.witness, log=str(log)))


@dataclass
class _Bench:
    """The builds of one experiment, as requests to the executor."""

    trials: Trials
    request: RunRequest
    removed: dict[str, list[str]]
    scratch: Path
    last_log: str = ""

    def trial(self, rerun: _Rerun | None) -> Sample[_Rerun]:
        request = self.request
        if self.last_log:
            request = replace(request, reuse=rerun.reuse if rerun else None)
        sample = self._run(request, self.scratch, self.removed)
        self.last_log = sample.log
        return sample

    def control(self, rerun: _Rerun) -> Sample[_Rerun]:
        """It need only get past the step at which the trial failed."""
        spec = self.trials.reference.spec
        spec = replace(spec, recipe=replace(spec.recipe, steps=spec.recipe.steps[: rerun.steps]))
        request = replace(self.request, spec=spec, reuse=rerun.reuse, purged_from=None)
        return replace(self._run(request, self.trials.shelf, {}), rerun=rerun)

    def _rerun(self, request: RunRequest, attempt: Attempt) -> _Rerun:
        failure, seen, reuse = attempt.failure, attempt.activity, request.reuse
        if seen and reuse != NO_REUSE:
            reuse = second_sample(seen.replayed, seen.ran, failed=bool(failure))
        return _Rerun(reuse, failure.step + 1 if failure else len(request.spec.recipe.steps))

    def _run(
        self, request: RunRequest, parent: Path, removed: dict[str, list[str]]
    ) -> Sample[_Rerun]:
        trials, reference = self.trials, self.trials.reference
        folder = Path(tempfile.mkdtemp(dir=parent))
        log = folder.with_suffix(".log")
        attempt = trials.executor.run(request, folder, log)
        rerun = self._rerun(request, attempt)
        unmade = _unmade(reference, attempt, removed)
        cpu_seconds = attempt.measures.cpu_seconds
        sample = Sample(cpu_seconds, str(log), rerun, reused=attempt.reused, unmade=unmade)
        if failure := attempt.failure:
            if failure.error.kind in MACHINE_FAULTS:
                kept = trials.cache.path(Area.LOGS, f"{request.spec.name}-trial.log")
                kept.parent.mkdir(exist_ok=True)
                failure.error.log = str(log.replace(kept))
                raise failure.error
            command = request.spec.recipe.steps[failure.step].argv[-1]
            cause = cause_of(failure.lines, failure.status, removed, command, unmade)
            cause = replace(cause, lines=cause.lines or (failure.error.message,))
            return replace(sample, cause=cause)
        if request.spec.key == reference.spec.key and request.spec.recipe != reference.spec.recipe:
            remove_tree(folder)
            return sample
        if (seen := attempt.activity) and reference.traced:
            _log.debug("%s: may vary through: %s", request.subject, ", ".join(seen.chance))
            sample = replace(sample, is_steady=not seen.chance)
        tree = folder / "tree"
        if attempt.listing == reference.listing:
            remove_tree(folder)
            tree = reference.tree
        if trials.check_tests:
            losses, lacks_files = trials.check_tests(attempt, log, removed)
            sample = replace(sample, test_losses=losses, lacks_test_files=lacks_files)
        return replace(sample, output=Output(tree, attempt.listing))


def _unmade(reference: Reference, attempt: Attempt, removed: Collection[str]) -> set[str]:
    """By name alone, since folders may be called otherwise in each build."""
    if not attempt.activity:
        return set()
    theirs = (path for name in removed for path in reference.usage.made.get(name, ()))
    own = (path for paths in attempt.activity.made.values() for path in paths)
    return set(map(posixpath.basename, theirs)).difference(map(posixpath.basename, own))


def verdict_key(spec: BuildSpec, *, checks_tests: bool) -> str:
    """Within the folder of one reference."""
    return key_of([METHOD, spec.key, checks_tests])


def _summary(verdict: Verdict) -> str:
    if witness := verdict.witness:
        return f"{witness.kind} ({witness.cause}): {witness.evidence.partition(chr(10))[0]}"
    if verdict.undecided:
        return f"undecided: {verdict.undecided}"
    return f"the same output, with {verdict.reused} commands replayed"
