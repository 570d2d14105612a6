"""What an audit does around each trial: it spares the tests where it can, and notes the verdict."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rocstack.debian.audit.omissions import Omissions
from rocstack.debian.audit.subject import DebianSubject
from rocstack.derive.deriver import Deriver
from rocstack.derive.experiment import Verdict
from rocstack.derive.reference import Reference
from rocstack.derive.search import Around, Search
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.derivation import headline


@contextmanager
def sparing_tests(
    deriver: Deriver, subject: DebianSubject, reference: Reference, omissions: Omissions
) -> Iterator[Around]:
    """Each trial is first asked of the nocheck build. The confirmation always runs the tests."""
    if not (omissions.nocheck and omissions.saw_tests()):
        yield lambda kept, run: run()
        return

    def around(search: Search, kept: frozenset[str], run: Callable[[], Verdict]) -> Verdict:
        try:
            left = deriver.planner.plan(subject.requirements(kept)).debs
        except Unsatisfiable:
            return run()
        removed = reference.spec.plan.debs.keys() - left.keys()
        absent = ", ".join(sorted(subject.candidates.keys() - kept)[:3])
        verdict = search.verdict(kept, "purged", f"without {absent}, and without tests")
        is_needed = verdict.witness and not verdict.witness.skips_tests
        is_spare = verdict.suffices and not omissions.tests_touch(removed)
        return verdict if is_needed or is_spare else run()

    under = subject.under(subject.nocheck_build)
    with deriver.search(under, omissions.nocheck, Omissions(omissions.nocheck)) as search:
        yield lambda kept, run: around(search, kept, run)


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
