"""Telling cause from chance: does the build go wrong *because* some packages are gone?

It does if the error names what was taken away. Otherwise the trial is repeated, by turns with
controls that have every package. How long a build takes never changes how many are asked for: where
they would cost too much, the question stays undecided. docs/reference/method.md gives the rules.
"""

import logging
import math
import posixpath
from collections.abc import Collection, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, Protocol, TypeVar

from rocstack.compare import Comparison, Output, compare
from rocstack.diagnosis.cause import Cause
from rocstack.model.derivation import Witness
from rocstack.util.keys import key_of
from rocstack.util.units import format_duration

_log = logging.getLogger(__name__)
# Of one package, in a result.
MOST_FILES = 20
# A fair coin fools this many trials and as many controls once in 4,096 times.
_ENOUGH = 6
_ENOUGH_IF_FLAKY = 10
# It fools this many agreeing trials as seldom.
AGREEING_TRIALS = 12
# Controls that wait for what only some trials did.
_MOST_CONTROLS = 20
_MOST_RUNS = 70

# How a bench runs a build again so that all that ran in it runs anew.
Rerun = TypeVar("Rerun", bound=Hashable)


@dataclass(frozen=True)
class Sample(Generic[Rerun]):
    """One build: its `output`, or else the `cause` of its failure.

    A control that stopped after the step at which a trial fails has neither.
    """

    cpu_seconds: float
    log: str
    # Of a trial, how to repeat it. Of a control, that of the trial for which it was made.
    rerun: Rerun
    output: Output | None = None
    cause: Cause | None = None
    # How its tests fall short of the reference's.
    test_losses: Sequence[str] = ()
    reused: int = 0
    # The reference's tests used files of a package that this build lacks.
    lacks_test_files: bool = False
    # The names of the files that an absent package made in the reference, and nothing made here.
    unmade: Set[str] = frozenset()
    # Only CMake, make and the toolchain ran in it, so a repeat would give the same.
    is_steady: bool = False


@dataclass(frozen=True)
class Verdict:
    """The answer to whether a root gives the reference's output.

    If it has neither reason, it does.
    """

    witness: Witness | None = None
    undecided: str | None = None
    # The files and folders of which a part was ignored, since it varies by itself.
    varying: Sequence[str] = ()
    # How many commands the build that agreed had replayed. None where no build was needed.
    reused: int | None = None
    # What showed that the build is flaky, if anything did.
    flaky: str | None = None
    # It is undecided only because more builds would have cost too much.
    is_cut_short: bool = False
    # It is undecided only because it was a guess, which gets one build.
    is_guess: bool = False
    # The build agreed bit for bit, and the trace shows that chance had no say.
    is_steady: bool = False
    # With a witness, every path that differs. A lost or new folder stands for all that is in it.
    changed: Sequence[str] = ()
    # With a witness, what went wrong, in words that are the same in each repeat.
    effect: Sequence[str] = ()

    @property
    def suffices(self) -> bool:
        return not self.witness and not self.undecided


@dataclass(frozen=True)
class Question:
    """What an experiment is about, and how much it may ask."""

    title: str
    reference: Output
    # The files that the reference used of each absent package.
    removed: Mapping[str, list[str]]
    # Whether the build has looked at an absent package, which may then act on a part that varies.
    is_noticed: bool = True
    # How many trials have to agree with the reference: bit for bit, and but for what varies.
    agreeing: int = 1
    agreeing_if_varied: int = 1
    # The CPU seconds that the builds after the first may take.
    allowance: float = math.inf
    # The `effect`s that the loss of some of these packages has been proved to have.
    proved: Collection[Sequence[str]] = ()
    # No witness is needed, so a trial that goes wrong is not repeated.
    is_guess: bool = False


class Bench(Protocol[Rerun]):
    """Whatever runs the builds of one experiment."""

    def trial(self, rerun: Rerun | None) -> Sample[Rerun]:
        """A build without the packages."""

    def control(self, rerun: Rerun) -> Sample[Rerun]:
        """A build with them."""


@dataclass
class Experiment(Generic[Rerun]):
    """One question. `controls` is shared by all experiments on one reference.

    Every control shows what varies, but one is evidence only if it ran anew what this trial did.
    """

    bench: Bench[Rerun]
    question: Question
    controls: list[Sample[Rerun]]
    _trials: list[Sample[Rerun]] = field(default_factory=list)
    _own_controls: list[Sample[Rerun]] = field(default_factory=list)
    # By the trial's listing and the number of controls that varied: most repeats change neither.
    _comparisons: dict[tuple[str, int], Comparison] = field(default_factory=dict)

    def verdict(self) -> Verdict:
        self._trials.append(self.bench.trial(None))
        while True:
            agreeing = [t for t in self._trials if self._agrees(t) and not t.test_losses]
            if verdict := self._after_agreement(agreeing) if agreeing else self._without_any():
                return replace(verdict, flaky=self._flakiness())

    def _after_agreement(self, agreeing: Sequence[Sample[Rerun]]) -> Verdict | None:
        """An agreement may be chance too: a package can be what makes a build steady."""
        question = self.question
        odd = [t for t in self._trials if t not in agreeing and not self._is_excused(t)]
        if odd and question.is_noticed:
            if len(self._evidence(odd[0])) < _MOST_CONTROLS:
                return self._run("control", odd[0], 0, 1)
            return Verdict(
                undecided=f"only without it do some builds go wrong: {self._how(odd[0])}"
            )
        varying = sorted({path for trial in agreeing for path in self._comparison(trial).varying})
        if_same = 1 if agreeing[0].is_steady else question.agreeing
        wanted = question.agreeing_if_varied if varying else if_same
        if len(agreeing) < wanted:
            return self._run("trial", None, wanted - len(agreeing), 0)
        is_steady = agreeing[0].is_steady and not varying
        return Verdict(varying=varying, reused=agreeing[0].reused, is_steady=is_steady)

    def _without_any(self) -> Verdict | None:
        if named := next(filter(self._names_cause, self._trials), None):
            return self._witness(named, "named")
        if self.question.is_guess:
            return Verdict(undecided="the first build did not agree", is_guess=True)
        # Once a trial has run to its end, those that failed did so by chance, and do not count.
        finished = [trial for trial in self._trials if trial.output]
        first = (finished or self._trials)[0]
        if (effect := self._effect(first)) and effect in self.question.proved:
            return self._witness(first, "repeated")
        evidence = self._evidence(first)
        wanted = _ENOUGH_IF_FLAKY if self._is_unsteady() and not finished else _ENOUGH
        trials = max(wanted - len(finished or self._trials), 0)
        # One control comes after the trial in any case: only it shows what the clock changed.
        controls = max(_ENOUGH - sum(map(_passed, evidence)), int(not self._own_controls))
        if controls and (not trials or len(self._own_controls) < len(self._trials)):
            return self._run("control", first, trials, controls)
        if trials:
            return self._run("trial", first, trials, controls)
        return self._weighed(finished)

    def _weighed(self, finished: Sequence[Sample[Rerun]]) -> Verdict:
        """There are enough builds, no trial has agreed, and none names a cause."""
        if not finished:
            by_chance = {sample.cause.signature for sample in self.controls if sample.cause}
            failed = [t for t in self._trials if t.cause and t.cause.signature not in by_chance]
            return self._witness(failed[0], "repeated") if len(failed) >= _ENOUGH else _TOO_FLAKY
        changes = []
        for trial in finished:
            comparison = self._comparison(trial)
            if comparison.result == "unknown" and not trial.test_losses:
                return Verdict(undecided="; ".join(comparison.evidence[:2]))
            changes.append(comparison.changes | ({"tests"} if trial.test_losses else set()))
        if self._varied() and not frozenset.intersection(*changes):
            return Verdict(undecided="the output differs in another way in each build")
        return self._witness(finished[0], "repeated")

    def _run(
        self,
        kind: Literal["trial", "control"],
        like: Sample[Rerun] | None,
        trials: int,
        controls: int,
    ) -> Verdict | None:
        """The next build, unless the `trials` and `controls` that are still due cost too much."""
        repeats, own = self._trials[1:], self._own_controls
        if len(repeats) + len(own) >= _MOST_RUNS:
            return _TOO_FLAKY
        each = self._trials[-1].cpu_seconds
        cost = sum(sample.cpu_seconds for sample in (*repeats, *own)) + trials * each
        cost += controls * (own[-1].cpu_seconds if own else each)
        # The first control often settles it, and the first plain repeat may replay much more.
        is_due = not own if kind == "control" else not like and not repeats
        if cost > self.question.allowance and not is_due:
            seen = f"without it {self._how(like)}" if like else "the output was the same without it"
            price = f"ruling out chance would take {format_duration(cost)} of CPU time"
            reason = f"{seen}, but {price} ('--confirm rebuild' spends it)"
            return Verdict(undecided=reason, is_cut_short=True)
        _log.info("%s: chance is not ruled out, so a %s follows", self.question.title, kind)
        if kind == "control" and like:
            own.append(self.bench.control(like.rerun))
            self.controls.append(own[-1])
        else:
            self._trials.append(self.bench.trial(like.rerun if like else None))
        return None

    def _evidence(self, trial: Sample[Rerun]) -> list[Sample[Rerun]]:
        return [control for control in self.controls if control.rerun == trial.rerun]

    def _varied(self) -> list[Output]:
        seen = (sample.output for sample in self.controls if sample.output)
        return [output for output in seen if output.listing != self.question.reference.listing]

    def _comparison(self, trial: Sample[Rerun]) -> Comparison:
        """In the light of all controls so far."""
        assert trial.output
        question, varied = self.question, self._varied()
        key = key_of(dict(trial.output.listing)), len(varied)
        if key not in self._comparisons:
            found = compare(question.reference, trial.output, varied, wary=question.is_noticed)
            self._comparisons[key] = found
        return self._comparisons[key]

    def _agrees(self, trial: Sample[Rerun]) -> bool:
        return bool(trial.output) and self._comparison(trial).agrees

    def _is_excused(self, trial: Sample[Rerun]) -> bool:
        """Whether it failed, or lost tests, as a control has too."""
        if trial.cause:
            return any(control.cause for control in self.controls)
        return self._agrees(trial) and any(control.test_losses for control in self.controls)

    def _names_cause(self, trial: Sample[Rerun]) -> bool:
        if trial.cause:
            return trial.cause.tie == "stated"
        if self._agrees(trial):
            return trial.lacks_test_files
        used = (path for files in self.question.removed.values() for path in files)
        libraries = self._comparison(trial).lost_libraries
        return not libraries.isdisjoint(map(posixpath.basename, used)) or self._lacks_work(trial)

    def _lacks_work(self, trial: Sample[Rerun]) -> bool:
        """Whether its output lacks a file that an absent package made, and not just its name."""
        assert trial.output
        whole, own = self.question.reference.listing, trial.output.listing
        lost = (posixpath.basename(path) for path in whole.keys() - own.keys())
        return (
            len(own) < len(whole)
            and self._comparison(trial).result == "different"
            and any({name, name.removesuffix(".gz")} & trial.unmade for name in lost)
        )

    def _is_unsteady(self) -> bool:
        """Whether builds in one root have ended in different ways."""
        outcomes = {sample.cause is None for sample in self._trials}
        return len(outcomes) > 1 or not all(map(_passed, self.controls))

    def _flakiness(self) -> str | None:
        has_passed = any(trial.output for trial in self._trials)
        failed = [*self.controls, *(self._trials if has_passed else ())]
        return next(
            ("".join(sample.cause.lines[:1]) or "no message" for sample in failed if sample.cause),
            None,
        )

    def _effect(self, trial: Sample[Rerun]) -> list[str]:
        if trial.cause:
            return [trial.cause.signature]
        return [*sorted(self._comparison(trial).changes), *trial.test_losses]

    def _lines(self, trial: Sample[Rerun]) -> list[str]:
        """What went wrong in it."""
        if trial.cause:
            return [*trial.cause.lines]
        comparison = self._comparison(trial)
        is_beside_the_point = comparison.result == "unknown" and trial.test_losses
        return [*(() if is_beside_the_point else comparison.evidence), *trial.test_losses]

    def _how(self, trial: Sample[Rerun]) -> str:
        effect = "the build fails" if trial.cause else "the output changes"
        return f"{effect} ({'; '.join(self._lines(trial)[:2])})"

    def _witness(self, trial: Sample[Rerun], cause: Literal["named", "repeated"]) -> Verdict:
        files = {name: used[:MOST_FILES] for name, used in self.question.removed.items() if used}
        kind: Literal["fails", "changes-output"] = "fails" if trial.cause else "changes-output"
        evidence = "\n".join(self._lines(trial))
        witness = Witness(kind, evidence, files, trial.log, cause, bool(trial.test_losses))
        changed = self._comparison(trial).paths if trial.output else ()
        return Verdict(witness, changed=changed, effect=self._effect(trial))


_TOO_FLAKY = Verdict(undecided="the build is too flaky to tell what the entry changes")


def _passed(control: Sample[Rerun]) -> bool:
    return not control.cause and not control.test_losses
