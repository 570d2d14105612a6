"""Telling cause from chance: does the build go wrong *because* some packages are gone?

It does if the error names what was taken away. Otherwise the trial is repeated, by turns with
controls that have every package. docs/reference/method.md gives the rules.
"""

import logging
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from rocstack.compare import Comparison, Output, compare
from rocstack.diagnosis.cause import Cause
from rocstack.model.derivation import Witness
from rocstack.util.keys import key_of

_log = logging.getLogger(__name__)
# Of one package, in a result.
MOST_FILES = 20
# A fair coin fools this many trials and as many controls once in 4,096 times.
_ENOUGH = 6
_ENOUGH_IF_FLAKY = 10
_MOST_RUNS = 40
# Beyond this, one repeat and one control have to do. A log that mentions the entry needs fewer.
_BUDGET_CPU_SECONDS = 10
_BUDGET_IF_MENTIONED = 2


@dataclass(frozen=True)
class Sample:
    """One build: its `output`, or else the `cause` of its failure."""

    cpu_seconds: float
    log: str
    output: Output | None = None
    cause: Cause | None = None
    # How its tests fall short of the reference's.
    test_losses: Sequence[str] = ()
    reused: int = 0
    # The reference's tests used files of a package that this build lacks.
    lacks_test_files: bool = False


@dataclass(frozen=True)
class Verdict:
    """The answer to whether a root gives the reference's output.

    If it has neither reason, it does.
    """

    witness: Witness | None = None
    undecided: str | None = None
    # The files and folders that were let off, since they vary by themselves.
    varying: Sequence[str] = ()
    # How many commands the build that agreed had replayed. None where no build was needed.
    reused: int | None = None
    # What showed that the build is flaky, if anything did.
    flaky: str | None = None

    @property
    def suffices(self) -> bool:
        return not self.witness and not self.undecided


class Bench(Protocol):
    """Whatever runs the builds of one experiment."""

    def trial(self) -> Sample:
        """A build without the packages."""

    def control(self) -> Sample:
        """A build with them, which does anew all that the first trial did anew."""


@dataclass
class Experiment:
    """One question. `removed` has the files that the reference used of each absent package.

    `controls` is shared by all experiments on one reference.
    """

    bench: Bench
    reference: Output
    removed: Mapping[str, list[str]]
    controls: list[Sample]
    title: str = ""
    _trials: list[Sample] = field(default_factory=list)
    _own_controls: list[Sample] = field(default_factory=list)
    # By the trial's listing and the number of controls that varied: most repeats change neither.
    _comparisons: dict[tuple[str, int], Comparison] = field(default_factory=dict)

    def verdict(self) -> Verdict:
        self._trials.append(self.bench.trial())
        while True:
            compared = self._compared()
            if verdict := self._plain_verdict(compared):
                return replace(verdict, flaky=self._flakiness(compared))
            if not self._run_another():
                return replace(self._weighed_verdict(compared), flaky=self._flakiness(compared))

    def _compared(self) -> list[tuple[Sample, Comparison]]:
        """The trials that ran to their end, in the light of all controls so far."""
        seen = [sample.output for sample in self.controls if sample.output]
        varied = [output for output in seen if output.listing != self.reference.listing]
        return [(t, self._comparison(t.output, varied)) for t in self._trials if t.output]

    def _comparison(self, trial: Output, varied: Sequence[Output]) -> Comparison:
        key = key_of(dict(trial.listing)), len(varied)
        if key not in self._comparisons:
            self._comparisons[key] = compare(self.reference, trial, varied)
        return self._comparisons[key]

    def _plain_verdict(self, compared: Sequence[tuple[Sample, Comparison]]) -> Verdict | None:
        """One that a single build settles."""
        for trial, comparison in compared:
            if _agrees(comparison) and not trial.test_losses:
                return Verdict(varying=comparison.varying, reused=trial.reused)
        libraries = {posixpath.basename(f) for files in self.removed.values() for f in files}
        for trial, comparison in compared:
            if comparison.result == "different" and comparison.lost_libraries & libraries:
                return self._changes(trial, comparison, "named")
            if _agrees(comparison) and trial.lacks_test_files:
                return self._changes(trial, comparison, "named")
        for trial in self._trials:
            if trial.cause and trial.cause.tie == "stated":
                return self._fails(trial, "named")
        return None

    def _run_another(self) -> bool:
        """A control or a repeat, whichever is behind; False once there are enough."""
        own = [*self._trials, *self._own_controls]
        is_mentioned = all(t.cause and t.cause.tie == "mentioned" for t in self._trials)
        budget = _BUDGET_IF_MENTIONED if is_mentioned else _BUDGET_CPU_SECONDS
        can_afford = (
            sum(sample.cpu_seconds for sample in own[1:]) < budget and len(own) < _MOST_RUNS
        )
        # Once a trial has run to its end, those that failed did so by chance, and do not count.
        finished = [trial for trial in self._trials if trial.output]
        wanted = _ENOUGH_IF_FLAKY if self._is_unsteady() and not finished else _ENOUGH
        controls_wanted = can_afford and self._passed_controls() < _ENOUGH
        trials_wanted = len(self._trials) < 2 or (
            can_afford and len(finished or self._trials) < wanted
        )
        # One control comes after the trial in any case: only it shows what the clock changed.
        if not self._own_controls or (
            controls_wanted and (len(self._own_controls) < len(self._trials) or not trials_wanted)
        ):
            _log.info("%s: no cause is named, so a control follows", self.title)
            self._own_controls.append(control := self.bench.control())
            self.controls.append(control)
        elif trials_wanted:
            _log.info("%s: repeating the trial", self.title)
            self._trials.append(self.bench.trial())
        else:
            return False
        return True

    def _weighed_verdict(self, compared: Sequence[tuple[Sample, Comparison]]) -> Verdict:
        """No trial has agreed, and none names a cause."""
        by_chance = {sample.cause.signature for sample in self.controls if sample.cause}
        failed = [t for t in self._trials if t.cause and t.cause.signature not in by_chance]
        least = _ENOUGH if self._is_unsteady() else 2
        telling = len(compared) if compared else len(failed)
        if telling < least or self._passed_controls() < least - 1:
            return Verdict(undecided="the build is too flaky to tell what the entry changes")
        if not compared:
            return self._fails(failed[0], "repeated")
        for trial, comparison in compared:
            if comparison.result == "unknown" and not trial.test_losses:
                return Verdict(undecided="; ".join(comparison.evidence[:2]))
        changes = [c.changes | ({"tests"} if t.test_losses else set()) for t, c in compared]
        varies = any(c.output and c.output.listing != self.reference.listing for c in self.controls)
        if varies and not frozenset.intersection(*changes):
            return Verdict(undecided="the output differs in another way in each build")
        return self._changes(*compared[0], "repeated")

    def _passed_controls(self) -> int:
        return sum(not sample.cause and not sample.test_losses for sample in self.controls)

    def _is_unsteady(self) -> bool:
        """Whether builds in one root have ended in different ways."""
        outcomes = {sample.cause is None for sample in self._trials}
        return len(outcomes) > 1 or self._passed_controls() < len(self.controls)

    def _flakiness(self, compared: Sequence[tuple[Sample, Comparison]]) -> str | None:
        failed = [*self.controls, *(self._trials if compared else ())]
        return next(
            ("".join(sample.cause.lines[:1]) or "no message" for sample in failed if sample.cause),
            None,
        )

    def _fails(self, trial: Sample, cause: Literal["named", "repeated"]) -> Verdict:
        assert trial.cause
        evidence = "\n".join(trial.cause.lines)
        return Verdict(Witness("fails", evidence, self._files(), trial.log, cause))

    def _changes(
        self, trial: Sample, comparison: Comparison, cause: Literal["named", "repeated"]
    ) -> Verdict:
        lines = comparison.evidence if comparison.result == "different" else ()
        evidence = "\n".join([*lines, *trial.test_losses])
        skips_tests = bool(trial.test_losses)
        return Verdict(
            Witness("changes-output", evidence, self._files(), trial.log, cause, skips_tests)
        )

    def _files(self) -> dict[str, list[str]]:
        return {name: files[:MOST_FILES] for name, files in self.removed.items() if files}


def _agrees(comparison: Comparison) -> bool:
    return comparison.result in ("identical", "same-but-varying")
