"""Trials: does this root give the reference's output? Each verdict is stored."""

import logging
import os
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from rocstack.compare import Output
from rocstack.derive.experiment import Experiment, Sample, Verdict
from rocstack.derive.reference import Reference
from rocstack.diagnosis.cause import cause_of
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.plan import Plan
from rocstack.execution.executor import Attempt, Executor, RunRequest
from rocstack.execution.spec import BuildSpec
from rocstack.model.derivation import Witness
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.tracing.reuse import NO_REUSE, ReusePolicy
from rocstack.util.files import remove_tree
from rocstack.util.keys import METHOD, key_of

_log = logging.getLogger(__name__)
# How a trial gets its root: by purging packages from the reference's; as a root in which nothing
# was ever purged; or as such a root, with no work replayed.
Mode = Literal["purged", "fresh", "rebuild"]
# From a run that passed, its log and the absent packages to how its tests fall short, and whether
# they used files of those packages.
TestCheck = Callable[[Attempt, Path, Collection[str]], tuple[Sequence[str], bool]]
# The repeat of a trial that took longer replays that trial's own work.
_WORTH_REDOING_CPU_SECONDS = 10


class Trials:
    """The trials on one reference. `base` has the packages that cannot be purged.

    `shelf` is a folder for the controls' outputs, which all the trials share.
    """

    def __init__(
        self,
        executor: Executor,
        cache: Cache,
        reference: Reference,
        base: Collection[str],
        has_root: Callable[[Plan], bool],
        shelf: Path,
        check_tests: TestCheck | None = None,
    ) -> None:
        self.reference = reference
        self.executor = executor
        self.cache = cache
        self.shelf = shelf
        self.check_tests = check_tests
        # The verdicts for which something was built, in this run or an earlier one.
        self.verdicts: list[Verdict] = []
        self._base = base
        self._has_root = has_root
        self._controls: list[Sample] = []

    def removed(self, spec: BuildSpec) -> list[str]:
        """The reference's packages that this root lacks."""
        return sorted(self.reference.spec.plan.debs.keys() - spec.plan.debs.keys())

    def verdict(self, spec: BuildSpec, mode: Mode, label: str, subject: str) -> Verdict:
        reference, removed = self.reference, self.removed(spec)
        if spec.key == reference.spec.key and mode != "rebuild":
            return Verdict()
        if mode == "purged" and not self._can_purge(spec):
            mode = "fresh"
        if mode == "purged" and self._goes_unnoticed(spec):
            _log.info("%s: no build, since nothing looked at %s", subject, ", ".join(removed))
            return Verdict()
        key = verdict_key(spec, checks_tests=self.check_tests is not None)
        with self.cache.lock(f"trials-{reference.spec.key}-{key}"):
            stored = reference.folder / "trials" / f"{key}-{mode}.json"
            if mode == "purged" and not stored.exists() and self._has_root(spec.plan):
                # That spares the purge, and a trial that passes there is the confirmation too.
                mode, stored = "fresh", stored.with_name(f"{key}-fresh.json")
            if record := read_record(stored):
                witness = record["witness"] and Witness(**record["witness"])
                verdict = replace(Verdict(**record), witness=witness)
            else:
                request = self._request(spec, mode, label, subject)
                verdict = self._decide(request, stored.with_suffix(".log"))
                write_record(stored, asdict(verdict))
        _log.info("%s (%s root): %s", subject, mode, _summary(verdict))
        self.verdicts.append(verdict)
        return verdict

    def _can_purge(self, spec: BuildSpec) -> bool:
        only_removes = spec.plan.digests.items() <= self.reference.spec.plan.digests.items()
        return only_removes and not any(name in self._base for name in self.removed(spec))

    def _goes_unnoticed(self, spec: BuildSpec) -> bool:
        """By the trace. The confirmation then builds without these packages."""
        reference = self.reference
        is_used = any(name in reference.usage.files for name in self.removed(spec))
        return reference.traced and spec.recipe == reference.spec.recipe and not is_used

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

    def _decide(self, request: RunRequest, log: Path) -> Verdict:
        reference = self.reference
        removed = {name: reference.usage.files.get(name, []) for name in self.removed(request.spec)}
        with self.cache.scratch() as scratch:
            bench = _Bench(self, request, removed, scratch)
            output = Output(reference.tree, reference.listing)
            title = request.subject or ""
            verdict = Experiment(bench, output, removed, self._controls, title).verdict()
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
    _first: Attempt | None = None

    def trial(self) -> Sample:
        request, first = self.request, self._first
        if first and first.measures.cpu_seconds < _WORTH_REDOING_CPU_SECONDS:
            request = replace(request, reuse=self._as_much_anew(first))
        attempt, sample = self._run(request, self.scratch, self.removed)
        self._first, self.last_log = first or attempt, sample.log
        return sample

    def control(self) -> Sample:
        assert self._first
        request = replace(
            self.request,
            spec=self.trials.reference.spec,
            reuse=self._as_much_anew(self._first),
            purged_from=None,
        )
        return self._run(request, self.trials.shelf, {})[1]

    def _as_much_anew(self, first: Attempt) -> ReusePolicy | None:
        """A replayed command can neither vary nor fail, so it would hide that it does."""
        if self.request.reuse or not first.activity:
            return self.request.reuse
        if first.failure:
            return ReusePolicy(never=first.activity.ran, record=False)
        return ReusePolicy(only=first.activity.replayed, record=False)

    def _run(
        self, request: RunRequest, parent: Path, removed: dict[str, list[str]]
    ) -> tuple[Attempt, Sample]:
        trials, reference = self.trials, self.trials.reference
        folder = Path(tempfile.mkdtemp(dir=parent))
        log = folder.with_suffix(".log")
        attempt = trials.executor.run(request, folder, log)
        sample = Sample(attempt.measures.cpu_seconds, str(log), reused=attempt.reused)
        if failure := attempt.failure:
            if failure.error.kind in MACHINE_FAULTS:
                kept = trials.cache.path(Area.LOGS, f"{request.spec.name}-trial.log")
                kept.parent.mkdir(exist_ok=True)
                failure.error.log = str(log.replace(kept))
                raise failure.error
            command = request.spec.recipe.steps[failure.step].argv[-1]
            cause = cause_of(failure.lines, failure.status, removed, command)
            cause = replace(cause, lines=cause.lines or (failure.error.message,))
            return attempt, replace(sample, cause=cause)
        tree = folder / "tree"
        if attempt.listing == reference.listing:
            remove_tree(folder)
            tree = reference.tree
        if trials.check_tests:
            losses, lacks_files = trials.check_tests(attempt, log, removed)
            sample = replace(sample, test_losses=losses, lacks_test_files=lacks_files)
        return attempt, replace(sample, output=Output(tree, attempt.listing))


def verdict_key(spec: BuildSpec, *, checks_tests: bool) -> str:
    """Within the folder of one reference."""
    return key_of([METHOD, spec.key, checks_tests])


def _summary(verdict: Verdict) -> str:
    if witness := verdict.witness:
        return f"{witness.kind} ({witness.cause}): {witness.evidence.partition(chr(10))[0]}"
    if verdict.undecided:
        return f"undecided: {verdict.undecided}"
    return f"the same output, with {verdict.reused} commands replayed"
