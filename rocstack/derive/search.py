"""From a reference to the minimal list: the reduction search, driven by trials."""

import logging
import re
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import compress

from rocstack.building.buildable import Buildable
from rocstack.derive.experiment import Verdict
from rocstack.derive.progress import TrialProgress
from rocstack.derive.reduce import reduce
from rocstack.derive.subject import Subject
from rocstack.derive.trials import Mode, Trials
from rocstack.distro.inventory import Usage
from rocstack.distro.plan import Unsatisfiable
from rocstack.execution.spec import BuildSpec
from rocstack.model.derivation import Candidate, Confirmation, Witness
from rocstack.tracing.trace import COMPILE_LABEL
from rocstack.util.reporter import Reporter

_log = logging.getLogger(__name__)
_UNTRACED = "another entry pulls it in, and with no trace nobody can tell if the build uses it"
# From the entries that a trial keeps, whether it is a guess, and how to run it, to its verdict.
Around = Callable[[frozenset[str], bool, Callable[[], Verdict]], Verdict]
_BUILT_AGAINST = re.compile(r"\.(cmake|pc|h|hpp|so|a|bc)$")


@dataclass(frozen=True)
class MinimalList:
    """The entries that stay, by candidate key, and how their root, `spec`, was confirmed."""

    witnesses: Mapping[str, Witness]
    undecided: Mapping[str, str]
    spec: BuildSpec
    confirmation: Confirmation
    # What was ignored in the confirmation.
    varying: list[str]
    had_trials: bool
    # The error of a build that passed at another time.
    flaky: str | None
    # Why a second build in the reference's own root confirms nothing.
    unrepeatable: str | None = None

    @property
    def kept(self) -> set[str]:
        return {*self.witnesses, *self.undecided}


@dataclass
class Search:
    """The search on one subject. `spec_of` resolves a root, and `pool` runs `width` trials."""

    subject: Subject
    trials: Trials
    spec_of: Callable[[Buildable], BuildSpec]
    reporter: Reporter
    pool: Executor
    width: int

    def __post_init__(self) -> None:
        self._reference = self.trials.reference
        name, seconds = self.subject.name, self._reference.seconds
        self._progress = TrialProgress(self.reporter, name, self.width, seconds)

    def minimal(
        self,
        *,
        rebuild: bool = False,
        around: Around = lambda kept, guess, run: run(),
        before_confirming: Callable[[frozenset[str]], None] = lambda kept: None,
    ) -> MinimalList:
        """With `rebuild`, the confirmation reuses nothing. The other trials go through `around`."""
        mode: Mode = "rebuild" if rebuild else "fresh"
        stays = self._reduce("purged", around)
        before_confirming(frozenset(stays))
        final = self.verdict(stays, mode, "confirming in a fresh root")
        if not final.suffices and not self._is_reference(self._spec(stays, mode)):
            # A purged package left something behind, the trace missed a use, or it was chance.
            self.reporter.warning(
                f"{self.subject.name}: the short list was not confirmed in a fresh root; "
                "searching again, and confirming each step"
            )
            stays = self._reduce(mode, around)
            final = self.verdict(stays, mode, "confirming in a fresh root")
        if not self._reference.traced:
            stays |= dict.fromkeys(self._pulled_in(stays), Verdict(undecided=_UNTRACED))
        confirmation: Confirmation = "replayed" if final.reused else "rebuilt"
        verdicts = self.trials.verdicts
        return MinimalList(
            {key: verdict.witness for key, verdict in stays.items() if verdict.witness},
            {key: verdict.undecided for key, verdict in stays.items() if verdict.undecided},
            self._spec(stays, mode),
            "none" if final.reused is None else confirmation,
            list(final.varying),
            bool(verdicts),
            self._reference.flaky or min((v.flaky for v in verdicts if v.flaky), default=None),
            final.witness.evidence if final.witness else final.undecided,
        )

    def verdict(
        self,
        kept: Collection[str],
        mode: Mode,
        label: str,
        subject: str | None = None,
        *,
        guess: bool = False,
    ) -> Verdict:
        try:
            spec = self._spec(kept, mode)
        except Unsatisfiable as error:
            evidence = "\n".join([error.message, *error.evidence])
            return Verdict(Witness("fails", evidence, cause="named"))
        return self.trials.verdict(spec, mode, label, subject or self.subject.name, guess=guess)

    def _spec(self, kept: Collection[str], mode: Mode = "purged") -> BuildSpec:
        return self.spec_of(self.subject.keeping(kept, exact=mode != "purged"))

    def _is_reference(self, spec: BuildSpec) -> bool:
        return spec.key == self._reference.spec.key

    def _trial(self, mode: Mode, kept: frozenset[str], guess: bool = False) -> Verdict:
        with self._progress.trial(kept) as (label, subject):
            return self.verdict(kept, mode, label, subject, guess=guess)

    def _reduce(self, mode: Mode, around: Around) -> dict[str, Verdict]:
        candidates, usage = self.subject.candidates, self._reference.usage
        untouched = [key for key in sorted(candidates) if not files_used(usage, candidates[key])]
        _log.info("%s: never touched: %s", self.subject.name, ", ".join(untouched) or "none")

        def judge(kept: frozenset[str]) -> Verdict | None:
            verdict = around(kept, False, partial(self._trial, "purged", kept))
            if verdict.suffices and mode != "purged":
                verdict = self._trial(mode, kept)
            return None if verdict.suffices else verdict

        def without_idle_tools(kept: frozenset[str]) -> frozenset[str]:
            """Configure steps find many tools for nothing, and one trial may rid us of them all."""
            if mode != "purged" or not self._reference.traced:
                return kept
            fewer = kept.difference(
                compress(kept, self.pool.map(partial(self._is_idle, kept), kept))
            )
            if len(kept - fewer) < 2:
                return kept
            verdict = around(fewer, True, partial(self._trial, "purged", fewer, True))
            return fewer if verdict.suffices else kept

        def try_last(kept: frozenset[str], among: frozenset[str]) -> list[str]:
            late = list(compress(among, self.pool.map(partial(self._can_wait, kept), among)))
            _log.info("%s: tried last: %s", self.subject.name, ", ".join(sorted(late)) or "none")
            return late

        return reduce(
            candidates,
            judge,
            likely_unused=untouched if self._reference.traced else (),
            shortcut=without_idle_tools,
            # So a package that only pulls in a needed one goes, and the needed one stays.
            drop_first=lambda kept, entry: len(self._leaving_with(kept, entry)),
            try_last=try_last,
            on_round=self._progress.start_round,
            map_judge=self.pool.map,
        )

    def _pulled_in(self, kept: Collection[str]) -> list[str]:
        """The other entries that the root of `kept` holds, and the base alone does not."""
        root, base = self._spec(kept).plan.debs, self._spec(()).plan.debs
        return [
            key
            for key in self.subject.candidates.keys() - kept
            if self._spec({*kept, key}).plan.debs == root and self._spec({key}).plan.debs != base
        ]

    def _can_wait(self, kept: frozenset[str], entry: str) -> bool:
        """Whether its trial may have to compile anew, or it is unlikely to go.

        It is if it has made files, or if another entry would bring it back.
        """
        usage = self._reference.usage
        # This spares a question to apt.
        if COMPILE_LABEL in usage.labels_using(packages_of(usage, self.subject.candidates[entry])):
            return True
        leaving = self._leaving_with(kept, entry)
        has_worked = not leaving.isdisjoint(usage.made)
        return not leaving or has_worked or COMPILE_LABEL in usage.labels_using(leaving)

    def _is_idle(self, kept: frozenset[str], entry: str) -> bool:
        """Whether the build has made no file with it, and built against nothing of it."""
        usage = self._reference.usage
        if any(map(_BUILT_AGAINST.search, files_used(usage, self.subject.candidates[entry]))):
            return False
        return not self._can_wait(kept, entry)

    def _leaving_with(self, kept: frozenset[str], entry: str) -> set[str]:
        try:
            before, after = self._spec(kept), self._spec(kept - {entry})
        except Unsatisfiable:
            return set()
        return before.plan.debs.keys() - after.plan.debs.keys()


def packages_of(usage: Usage, candidate: Candidate) -> list[str]:
    """The installed packages that satisfy an entry, which may be virtual or have alternatives."""
    names = [choice.name for relation in candidate.relations for choice in relation.alternatives]
    return [package for name in names for package in usage.providers.get(name, ())]


def files_used(usage: Usage, candidate: Candidate) -> list[str]:
    """What the build used of an entry directly, which includes what a metapackage stands for."""
    return [path for name in packages_of(usage, candidate) for path in usage.files_through(name)]
