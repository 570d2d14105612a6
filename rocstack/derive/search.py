"""From a reference to the minimal list: the reduction search, driven by real trials."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import compress

from rocstack.build.builder import Builder, Keyed
from rocstack.build.schedule import worker_threads
from rocstack.derive.reduce import reduce
from rocstack.derive.reference import Reference
from rocstack.derive.subject import Subject
from rocstack.derive.trials import Trials
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.derivation import Candidate, Witness


@dataclass(frozen=True)
class Minimal:
    """`witnesses` is by candidate key; `keyed` is the confirmed root."""

    witnesses: dict[str, Witness]
    keyed: Keyed
    unreproducible: list[str]


class Search:
    def __init__(
        self, builder: Builder, subject: Subject, reference: Reference, trials: Trials | None = None
    ) -> None:
        self._builder = builder
        self._subject = subject
        self._reference = reference
        self._trials = trials or Trials(builder, reference)

    def minimal(self) -> Minimal:
        witnesses = self._reduce(fresh=False)
        if self.judge(witnesses, fresh=True, label="confirming in a fresh root"):
            # A purged package left something behind, or the trace missed a use.
            self._builder.workspace.reporter.warning(
                f"{self._subject.component.name}: the short list failed in a fresh root; "
                "searching again with a fresh root for every trial"
            )
            witnesses = self._reduce(fresh=True)
        keyed = self._subject.for_confirming().keyed(self._builder, witnesses)
        return Minimal(witnesses, keyed, self._trials.unreproducible.get(keyed.key, []))

    def judge(
        self, kept: Collection[str], *, fresh: bool = False, label: str = "trials"
    ) -> Witness | None:
        subject = self._subject.for_confirming() if fresh else self._subject
        try:
            keyed = subject.keyed(self._builder, kept)
        except Unsatisfiable as error:
            return Witness("fails", "\n".join([error.message, *error.evidence]))
        return self._trials.judge(keyed, label, fresh=fresh)

    def _reduce(self, *, fresh: bool) -> dict[str, Witness]:
        workspace, candidates = self._builder.workspace, self._subject.candidates
        untouched = [
            key for key in sorted(candidates) if not files_used(self._reference, candidates[key])
        ]
        with worker_threads(workspace, workspace.budget.cores) as pool:

            def try_last(kept: frozenset[str]) -> list[str]:
                return list(compress(kept, pool.map(partial(self._can_wait, kept), kept)))

            return reduce(
                candidates,
                lambda kept: self.judge(kept, fresh=fresh),
                likely_unused=untouched,
                # So a package that only pulls in a needed one goes, and the needed one stays.
                drop_first=lambda kept, entry: len(self._leaving_with(kept, entry)),
                try_last=try_last,
                map_judge=pool.map,
            )

    def _can_wait(self, kept: frozenset[str], entry: str) -> bool:
        """Whether its trial may have to compile anew, or another entry would bring it back."""
        leaving = self._leaving_with(kept, entry)
        return not leaving or bool(self._reference.usage.compiles_using(leaving))

    def _leaving_with(self, kept: frozenset[str], entry: str) -> set[str]:
        try:
            before, after = (self._subject.keyed(self._builder, k) for k in (kept, kept - {entry}))
        except Unsatisfiable:
            return set()
        return before.plan.debs.keys() - after.plan.debs.keys()


def packages_of(reference: Reference, candidate: Candidate) -> list[str]:
    """The installed packages that satisfy an entry, which may be virtual or have alternatives."""
    names = [choice.name for relation in candidate.relations for choice in relation.alternatives]
    return [package for name in names for package in reference.usage.providers.get(name, ())]


def files_used(reference: Reference, candidate: Candidate) -> list[str]:
    used = reference.usage.files
    return [path for package in packages_of(reference, candidate) for path in used.get(package, ())]
