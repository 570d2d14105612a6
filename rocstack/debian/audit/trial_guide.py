"""What an audit does around each trial: it spares the tests where it can, and notes the verdict."""

import threading
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field

from rocstack.debian.audit.omissions import Omissions
from rocstack.debian.audit.subject import DebianSubject
from rocstack.derive.deriver import Deriver
from rocstack.derive.experiment import Verdict
from rocstack.derive.search import Search
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.derivation import headline
from rocstack.util.text import some


@dataclass
class SparingTests:
    """Asks the nocheck build first, if `untested` searches one. The confirmation runs the tests."""

    full: Search
    untested: Search | None
    omissions: Omissions
    # It is shared with the trials of the full build.
    steady_without: list[Set[str]]
    # Of the packages that the nocheck build uses, the sets without which it has passed.
    _spared: set[frozenset[str]] = field(default_factory=set)

    def around(self, kept: frozenset[str], guess: bool, run: Callable[[], Verdict]) -> Verdict:
        if not self.untested or (removed := self._removed(kept)) is None:
            return run()
        noticed = frozenset(removed & self.untested.trials.reference.usage.files.keys())
        is_for_tests = self.omissions.tests_touch(removed)
        if is_for_tests and noticed in self._spared:
            return run()
        absent = some(sorted(self.full.subject.candidates.keys() - kept))
        label = f"without {absent}, and without tests"
        verdict = self.untested.verdict(kept, "purged", label, guess=guess)
        if verdict.suffices:
            self._spared.add(noticed)
        is_needed = verdict.is_guess or (verdict.witness and not verdict.witness.skips_tests)
        return verdict if is_needed or (verdict.suffices and not is_for_tests) else run()

    def rule_out_chance(self, kept: frozenset[str]) -> None:
        """The repeats need no tests, where the packages are the same without them."""
        untested, full, removed = self.untested, self.full.trials, self._removed(kept)
        if (
            untested
            and removed
            and full.may_steady(removed)
            and untested.trials.reference.listing == full.reference.listing
            and untested.verdict(kept, "fresh", "confirming without tests").suffices
        ):
            self.steady_without.append(removed)

    def _removed(self, kept: frozenset[str]) -> set[str] | None:
        try:
            spec = self.full.spec_of(self.full.subject.keeping(kept))
        except Unsatisfiable:
            return None
        return set(self.full.trials.removed(spec))


@contextmanager
def search_without_tests(
    deriver: Deriver, subject: DebianSubject, omissions: Omissions
) -> Iterator[Search | None]:
    if not (omissions.nocheck and omissions.saw_tests()):
        yield None
        return
    under = subject.under(subject.nocheck_build)
    with deriver.search(under, omissions.nocheck, Omissions(omissions.nocheck)) as search:
        yield search


class VerdictsSoFar:
    """What the trials have shown, for an audit that does not get to its end."""

    def __init__(self, subject: DebianSubject) -> None:
        self._entries = frozenset(subject.candidates)
        self._sufficient = {self._entries}
        self._needed: dict[str, str] = {}
        self._guard = threading.Lock()

    def noted(self, kept: frozenset[str], verdict: Verdict) -> Verdict:
        with self._guard:
            if verdict.suffices:
                self._sufficient.add(kept)
            elif verdict.witness:
                lost = (each - kept for each in self._sufficient if kept < each)
                alone = (key for keys in lost if len(keys) == 1 for key in keys)
                self._needed |= dict.fromkeys(alone, headline(verdict.witness))
        return verdict

    def lines(self) -> Iterator[str]:
        with self._guard:
            shortest, needed = min(self._sufficient, key=len), dict(self._needed)
        for key in sorted(needed.keys() & shortest):
            yield f"so far: {key} is needed: {needed[key]}"
        if spare := sorted(self._entries - shortest):
            yield f"so far: the build can do without {', '.join(spare)}; that is no advice yet"
        if untried := sorted(shortest - needed.keys()):
            yield f"not tried yet: {', '.join(untried)}; the same command goes on from here"
