"""Discovery: adding what a failing reference lacks. See docs/reference/method.md."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import chain
from typing import Any

from rocstack.building.buildable import Buildable
from rocstack.building.builder import Builder
from rocstack.building.explain.explanation import explain_failure
from rocstack.building.explain.processes import missed_by
from rocstack.building.explain.suggestions import Guess, Suggester
from rocstack.derive.autodetect.advice import Adjustable
from rocstack.derive.discovery.failure_clues import Leads
from rocstack.derive.on_demand import OnDemand
from rocstack.derive.reference import Reference, ReferenceFailed, References
from rocstack.derive.subject import Subject, candidates_for, package_candidate
from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.diagnosis.messages import readable
from rocstack.distro.plan import Unsatisfiable
from rocstack.execution.spec import BuildSpec
from rocstack.model.derivation import Candidate, Choice, Witness
from rocstack.model.relations import Relation
from rocstack.model.wording import setting_of
from rocstack.store.areas import Area
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.keys import key_of

_log = logging.getLogger(__name__)
_MOST_TRIES_A_CLUE = 3
_MOST_CLUES_AT_ONCE = 12
_LONGEST_LINE = 300

# Each guess, with the clue that it answers; None for a look-up that only the trace shows.
Batch = dict[Guess, Clue | None]


@dataclass
class Discovery:
    """The additions that one subject needs in order to build at all.

    `coming` are components that this run builds anyway, and that may be waited for.
    """

    builder: Builder
    references: References
    suppliers: OnDemand[Any]
    subject: Subject
    coming: list[str]
    redo: bool

    def __post_init__(self) -> None:
        builder, subject = self.builder, self.subject
        workspace, stack = builder.workspace, builder.stack
        self._suggester = Suggester(workspace, stack, builder.journal, subject.name, fetch=True)
        self._name = subject.name
        # What has taken the build further, each with the error that it answered.
        self.additions: dict[Guess, str] = {}
        self._optional: set[Guess] = set()
        self._obstacles: dict[Guess, str] = {}
        # Since the build last got further.
        self._tried: list[tuple[Clue | None, Guess]] = []
        key = key_of([self._spec(()).key, sorted(subject.candidates), sorted(stack.nodes)])
        self._record = workspace.cache.path(Area.DISCOVERIES, f"{key}.json")
        record = {} if self.redo else read_record(self._record) or {}
        self._chosen: list[Choice] = []
        self._choose(record.get("chosen", ()))
        for name, is_component, error in record.get("found", ()):
            if self._admits(guess := Guess(name, is_component), ()):
                self.additions[guess] = error

    def reference(self) -> tuple[Subject, Reference]:
        """The subject with what had to be added, and its reference."""
        outcome = self._attempt(())
        while isinstance(outcome, ReferenceFailed):
            outcome = self._advance(outcome)
        if self._name not in self.builder.stack.nodes:
            self.builder.journal.note_inputs(outcome.spec)
        return self._with(()), outcome

    def drop_optional(self, witnesses: Mapping[str, Witness]) -> bool:
        """Take back one addition without which the build passes too, if there is one."""
        for guess in self.additions:
            keys = {entry.key for entry in self._candidates(guess)} - set(self.subject.candidates)
            kinds = {witnesses[key].kind for key in keys if key in witnesses}
            if kinds == {"changes-output"} and guess not in self._optional:
                self._optional.add(guess)
                del self.additions[guess]
                self._release([guess])
                self._remember()
                return True
        return False

    def _advance(self, failed: ReferenceFailed) -> Reference | ReferenceFailed:
        """The outcome of the first guesses that take the build beyond `failed`."""
        leads = _leads(failed)
        self._tried.clear()
        if adjusted := self._adjust(failed, leads, last_resort=False):
            return adjusted
        while batch := self._next_batch(leads) or self._after_waiting(leads):
            self._say(f"trying {', '.join(guess.name for guess in batch)}")
            outcome = self._attempt(batch)
            helpful = list(batch)
            if isinstance(outcome, ReferenceFailed):
                later = _leads(outcome)
                helpful = [guess for guess, clue in batch.items() if leads.moved_on(clue, later)]
            self._release(guess for guess in batch if guess not in helpful)
            if helpful:
                self.additions |= {guess: _answered(failed, batch[guess]) for guess in helpful}
                self._remember()
                return outcome
        if adjusted := self._adjust(failed, leads, last_resort=True):
            return adjusted
        raise self._given_up(failed)

    def _adjust(
        self, failed: ReferenceFailed, leads: Leads, *, last_resort: bool
    ) -> Reference | ReferenceFailed | None:
        """The outcome of the first settings that end this failure. Only a bare source has any."""
        subject, chosen = self.subject, self._chosen
        if not isinstance(subject.buildable, Adjustable):
            return None
        for remedy in subject.buildable.remedies(failed.failure):
            if remedy.is_last_resort == last_resort:
                self._say(f"trying {' '.join(map(setting_of, remedy.choices))}")
                self._choose(remedy.choices)
                outcome = self._attempt(())
                if isinstance(outcome, Reference) or leads.differs_from(_leads(outcome)):
                    self._remember()
                    return outcome
                self.subject, self._chosen = subject, chosen
        return None

    def _choose(self, choices: Sequence[Choice]) -> None:
        if isinstance(buildable := self.subject.buildable, Adjustable):
            self.subject = replace(self.subject, buildable=buildable.choosing(choices))
            self._chosen = [*self._chosen, *choices]

    def _attempt(self, guesses: Collection[Guess]) -> Reference | ReferenceFailed:
        try:
            return self.references.get(self._buildable(guesses), self._spec(guesses))
        except ReferenceFailed as failed:
            if failed.failure.error.kind in MACHINE_FAULTS:
                raise failed.failure.error from None
            _log.info("%s: the reference fails: %s", self._name, failed)
            return failed

    def _next_batch(self, leads: Leads) -> Batch:
        """One guess for each stated clue; failing that, one long shot."""
        batch: Batch = {}
        for clue in leads.behind_words:
            if not batch and not any(clue == tried for tried, _ in self._tried):
                self._pick(batch, clue, self._suggester.for_clue(clue, leads.missed))
        for clue in () if batch else leads.stated[:_MOST_CLUES_AT_ONCE]:
            self._pick(batch, clue, self._suggester.for_clue(clue, leads.missed))
        for clue in leads.passing:
            if not batch and not any(clue == tried for tried, _ in self._tried):
                self._pick(batch, clue, self._suggester.for_clue(clue, leads.missed))
        if not batch:
            self._pick(batch, None, self._suggester.for_paths(leads.last_paths))
        return batch

    def _pick(self, batch: Batch, clue: Clue | None, guesses: Iterator[Guess]) -> None:
        tries = sum(tried == clue and not guess.is_component for tried, guess in self._tried)
        spent = {guess for _, guess in self._tried}
        for guess in guesses:
            if guess in batch or (tries >= _MOST_TRIES_A_CLUE and not guess.is_component):
                return
            if guess not in spent and self._admits(guess, batch):
                batch[guess] = clue
                self._tried.append((clue, guess))
                return

    def _after_waiting(self, leads: Leads) -> Batch:
        """A component with no telling names is known by its files, once it has been built."""
        while leads.stated and self.coming:
            guess = Guess(self.coming.pop(0), True)
            if guess not in self.additions and not self._is_declared(guess) and self._obtain(guess):
                self._release([guess])
            if batch := self._next_batch(leads):
                return batch
        return {}

    def _admits(self, guess: Guess, batch: Collection[Guess]) -> bool:
        """Whether the guess can be installed, and adds anything."""
        if guess in self.additions or self._is_declared(guess):
            return False
        before = self._spec(batch).plan.debs
        if guess.name in self.builder.roots.base.packages and not guess.is_component:
            return False
        if (guess.name in before and not guess.is_component) or not self._obtain(guess):
            return False
        try:
            if self._spec([*batch, guess]).plan.debs != before:
                return True
        except Unsatisfiable:
            self._obstacles[guess] = "cannot be installed beside the rest"
        self._release([guess])
        return False

    def _is_declared(self, guess: Guess) -> bool:
        return all(entry.key in self.subject.candidates for entry in self._candidates(guess))

    def _obtain(self, guess: Guess) -> bool:
        if not guess.is_component:
            return True
        if not self.suppliers.link(self._name, guess.name):
            self._obstacles[guess] = f"needs {self._name} itself"
            return False
        try:
            is_built = any(entry.built for entry in self._candidates(guess))
            if is_built and guess.name not in self.builder.done:
                self._say(f"waiting for {guess.name}")
            self.suppliers.result(guess.name)
        except BuildError:
            self.builder.workspace.reporter.finished(guess.name)
            self._obstacles[guess] = "failed to build"
            self._release([guess])
            return False
        return True

    def _release(self, guesses: Iterable[Guess]) -> None:
        for guess in guesses:
            if guess.is_component:
                self.suppliers.unlink(self._name, guess.name)

    def _candidates(self, guess: Guess) -> list[Candidate]:
        if guess.is_component:
            return candidates_for(self.builder.stack, guess.name)
        return [package_candidate(Relation.on(guess.name))]

    def _with(self, guesses: Iterable[Guess]) -> Subject:
        added = chain.from_iterable(map(self._candidates, [*self.additions, *guesses]))
        return self.subject.adding(added)

    def _buildable(self, guesses: Iterable[Guess]) -> Buildable:
        subject = self._with(guesses)
        return subject.keeping(subject.candidates)

    def _spec(self, guesses: Iterable[Guess]) -> BuildSpec:
        return self.builder.planner.spec(self._buildable(guesses))

    def _remember(self) -> None:
        found = [(*astuple(guess), error) for guess, error in self.additions.items()]
        write_record(self._record, {"found": found, "chosen": self._chosen})

    def _say(self, activity: str) -> None:
        self.builder.workspace.reporter.working(self._name, activity)

    def _given_up(self, failed: ReferenceFailed) -> BuildError:
        tried = [guess.name for _, guess in self._tried]
        builder = self.builder
        error = explain_failure(
            builder.workspace, builder.stack, builder.journal, self._spec(()), failed.failure, tried
        )
        notes = [f"{guess} {obstacle}" for guess, obstacle in self._obstacles.items()]
        if self._tried:
            notes.append(f"{', '.join(guess.name for _, guess in self._tried)} did not help")
        if trouble := self._suggester.distribution.trouble:
            notes.append(f"there is no Contents index to search ({trouble.message})")
        notes += filter(None, [error.hint])
        if self.additions:
            notes.append(f"found so far: {', '.join(guess.name for guess in self.additions)}")
        if isinstance(buildable := self.subject.buildable, Adjustable) and buildable.chosen:
            notes.append(f"chosen so far: {' '.join(map(setting_of, buildable.chosen))}")
        error.hint = "; ".join(notes)
        return error


def _answered(failed: ReferenceFailed, clue: Clue | None) -> str:
    """The line of the error that names what was missing, or else its first."""
    error = failed.failure.error
    lines = [*error.evidence, *reversed(readable(failed.failure.lines))]
    named = (line for line in lines if clue and clue.name in line)
    return next(chain(named, error.evidence, [error.message])).strip()[:_LONGEST_LINE]


def _leads(failed: ReferenceFailed) -> Leads:
    failure, usage = failed.failure, failed.usage
    used = chain.from_iterable(usage.files.values())
    step, status, kind = failure.step, failure.status, failure.error.kind
    blamed = missed_by(failure.processes) if failure.processes else None
    return Leads.of(step, status, kind, failure.lines, usage.missed, used, failure.earlier, blamed)
