"""The field and the profiles of each entry, found and confirmed with each kind of build."""

import re
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field

from rocstack.debian.audit.branches import Branches
from rocstack.debian.audit.build import WHOLE_BUILD
from rocstack.debian.audit.build_kinds import build_kind
from rocstack.debian.audit.omissions import Omissions, telling
from rocstack.debian.audit.patch import Line
from rocstack.debian.audit.policy import Ruling
from rocstack.debian.audit.subject import COMMON, INDEP, Advice, DebianSubject
from rocstack.debian.source_build import OPTION_PROFILES
from rocstack.derive.deriver import Deriver
from rocstack.derive.experiment import Verdict
from rocstack.derive.reduce import reduce
from rocstack.derive.reference import Reference
from rocstack.derive.search import MinimalList, Search, files_used, packages_of
from rocstack.derive.trials import Mode, Trials
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.audit import BuildCheck, BuildKind
from rocstack.model.derivation import Witness, headline
from rocstack.model.wording import EFFECTS

_DOCUMENTATION = re.compile(r"/usr/share/(doc|doc-base|gtk-doc|help|info|man)\b|/DEBIAN/")


@dataclass
class Placement:
    """The advice on a source package, as one kind of build after another adds to it.

    A build corrects a list that lacks what it needs. What it can do without is marked, or moved
    to Build-Depends-Indep. That is taken back unless every kind of build confirms the result.
    """

    deriver: Deriver
    subject: DebianSubject
    references: Mapping[BuildKind, Reference]
    omissions: Omissions
    branches: Branches
    minimal: MinimalList
    rulings: dict[str, Ruling]
    # The packages that the full build has been confirmed without.
    steady_without: Set[str]
    # By candidate: the kinds of build that need it but lack it, and those that can spare it.
    lacking: dict[str, dict[BuildKind, Witness]] = field(default_factory=dict)
    _sparing: dict[str, list[BuildKind]] = field(default_factory=dict)

    @property
    def advice(self) -> Advice:
        listed = frozenset(key for key, ruling in self.rulings.items() if ruling.stays)
        lines = {line: self._placed(k, line) for k in listed for line in self.subject.lines_of(k)}
        return Advice(listed, {old: new for old, new in lines.items() if old != new})

    def why_changed(self, key: str) -> str | None:
        reasons = [
            f"without it in the {kind}, {EFFECTS[witness.kind]}: {headline(witness)}"
            for kind, witness in self.lacking.get(key, {}).items()
        ]
        reasons += [
            f"the {kind} gives the same packages without it" for kind in self._sparing.get(key, ())
        ]
        return "; ".join(reasons) or None

    def settle(self) -> list[BuildCheck]:
        others = [kind for kind in self.references if kind != self.subject.full_build]
        # Most lists hold as they are, and then one build of each kind shows it.
        if any(map(self._suspects, others)) or not all(map(self._holds, others)):
            for kind in others:
                self._learn_from(kind)
        while True:
            verdicts = {kind: self._confirmation(kind) for kind in self.references}
            failing = [
                kind for kind, verdict in verdicts.items() if not self._passes(kind, verdict)
            ]
            if not failing or not self._take_back(failing[0], verdicts[failing[0]]):
                return [self._check(kind, verdict) for kind, verdict in verdicts.items()]

    def _placed(self, key: str, line: Line) -> Line:
        name, relation = line.field, line.relation
        for kind in self.lacking.get(key, ()):
            if kind.type != "binary":
                name = COMMON
            else:
                relation = relation.despite_profile(kind.profiles[-1])
        for kind in self._sparing.get(key, ()):
            if kind.type == "any":
                name = INDEP
            else:
                relation = relation.unless_profile(kind.profiles[-1])
        return Line(name, relation)

    def _declared(self, kind: BuildKind) -> set[str]:
        """The candidates that today's debian/control gives such a build."""
        subject = self.subject
        written = frozenset(filter(subject.is_written, subject.candidates))
        return subject.present(Advice(written), kind)

    def _suspects(self, kind: BuildKind) -> set[str]:
        """The entries that such a build gets, and may be able to spare."""
        return {
            key
            for key in self.subject.present(self.advice, kind)
            if self._may_spare(kind, key) and not self._may_fail_tests(kind, self._packages(key))
        }

    def _holds(self, kind: BuildKind) -> bool:
        """A profile may change the packages, but an entry that we drop may not."""
        verdict, loses_none = self._confirmation(kind), self._declared(kind) <= self.advice.listed
        return verdict.suffices or (loses_none and self._passes(kind, verdict))

    def _learn_from(self, kind: BuildKind) -> None:
        subject, advice = self.subject, self.advice
        present, suspects = subject.present(advice, kind), self._suspects(kind)
        dropped = self._declared(kind) - advice.listed
        others, optional = present - suspects, suspects | dropped
        with self._search(kind) as search:

            def needed(
                entries: Collection[str], staying: set[str], *, proof: bool = False
            ) -> dict[str, Verdict]:
                """With `proof`, an entry is needed only if this build clearly cannot lack it."""

                def judge(kept: frozenset[str]) -> Verdict | None:
                    absent = sorted(set(entries) - kept)
                    label = f"{kind} without {', '.join(absent[:3])}"
                    verdict = search.verdict(kept | staying, "purged", label)
                    can_go = proof and (not verdict.witness or self._passes(kind, verdict))
                    return None if verdict.suffices or can_go else verdict

                return reduce(entries, judge, likely_unused=sorted(entries))

            lacking = needed(
                subject.candidates.keys() - present - dropped, others | optional, proof=True
            )
            kept = needed(optional, others | lacking.keys())
        for key, verdict in lacking.items():
            assert verdict.witness
            self.lacking.setdefault(key, {})[kind] = verdict.witness
        for key in (dropped & kept.keys()) | (lacking.keys() - advice.listed):
            verdict = (kept | lacking)[key]
            reason = f"the {kind} may need it: {_reason(verdict)}"
            self.rulings[key] = Ruling("for-other-builds", reason)
        left = self._installed(kind, others | lacking.keys() | kept.keys())
        if self._may_fail_tests(kind, self._installed(kind, present) - left):
            return
        for key in sorted(suspects - kept.keys()):
            # A mark or a move is of no use while another entry brings the package back.
            helps = key.startswith("dh-sequence-") or left.isdisjoint(self._packages(key))
            if helps and not self._may_serve_elsewhere(key, left):
                self._sparing.setdefault(key, []).append(kind)

    def _may_fail_tests(self, kind: BuildKind, absent: Collection[str]) -> bool:
        """A build that is tried without its tests cannot show that."""
        return kind in self.subject.untested and self.omissions.tests_touch(absent)

    def _may_serve_elsewhere(self, key: str, staying: Collection[str]) -> bool:
        """On another architecture, such a build may not be able to spare it."""
        base = self.deriver.planner.roots.base.packages
        mention = self.branches.mention_of(self._packages(key), {*staying, *base})
        return bool(self.subject.other_builds_of(key) or (mention and mention.is_elsewhere))

    def _may_spare(self, kind: BuildKind, key: str) -> bool:
        """Whether the trace suggests that only the full build has a use for the entry."""
        subject, witness = self.subject, self.minimal.witnesses.get(key)
        full, reference = self.references[subject.full_build], self.references[kind]
        if kind.type == "any":
            is_offered = "all" in subject.buildable.source.dsc.architectures
        else:
            is_offered = kind.type == "binary" and kind.profiles[-1] in OPTION_PROFILES
        is_used = self.rulings[key].verdict in ("needed", "missing", "used", "generator")
        if not (is_offered and is_used and reference.traced and len(subject.lines_of(key)) == 1):
            return False
        if witness and witness.skips_tests and "nocheck" in kind.profiles:
            return True
        before, after = (
            set(telling(files_used(each.usage, subject.candidates[key])))
            for each in (full, reference)
        )
        if not after:
            return bool(before or witness)
        # It may still be looked for, and no longer be run.
        ran, runs = (set(each.programs.get(WHOLE_BUILD, ())) for each in (full, reference))
        return bool(before & ran) and not after & runs

    def _confirmation(self, kind: BuildKind) -> Verdict:
        """The advised debian/control, in a fresh root with just what it gives such a build."""
        advice = self.advice
        with self._search(kind, advice) as search:
            mode: Mode = "rebuild" if self.deriver.rebuild else "fresh"
            present = self.subject.present(advice, kind)
            return search.verdict(present, mode, f"confirming the {kind}")

    def _passes(self, kind: BuildKind, verdict: Verdict) -> bool:
        """Most profiles may change the packages, and some do so by leaving an entry out."""
        witness, is_profile = verdict.witness, kind.profiles != self.subject.choices.profiles
        if not witness or witness.kind == "fails" or not is_profile:
            return verdict.suffices
        if kind.profiles[-1] == "nodoc" and not witness.skips_tests:
            return all(map(_DOCUMENTATION.search, verdict.changed))
        return kind.profiles[-1] != "nocheck"

    def _take_back(self, kind: BuildKind, verdict: Verdict) -> bool:
        """Give up the marks and moves that only ease the list, and failing that the removals."""
        if self._sparing:
            self._sparing = {}
            return True
        removed = [k for k, r in self.rulings.items() if not r.stays and self.subject.is_written(k)]
        for key in removed:
            reason = f"the {kind} was not confirmed with the shorter list: {_reason(verdict)}"
            self.rulings[key] = Ruling("undecided", reason)
        return bool(removed)

    def _check(self, kind: BuildKind, verdict: Verdict) -> BuildCheck:
        if not verdict.suffices:
            has_failed = verdict.witness and verdict.witness.kind == "fails"
            detail = f"not the same as with every entry: {_reason(verdict)}"
            return BuildCheck(kind, "fails" if has_failed else "built", detail)
        if verdict.reused is None:
            return BuildCheck(kind, "built", "once, as its list stays as it is")
        how = (
            f"but for what varies in {', '.join(verdict.varying[:3])}"
            if verdict.varying
            else "bit for bit"
        )
        tests = "; its tests ran only in the full build" * (kind in self.subject.untested)
        return BuildCheck(kind, "confirmed", f"the same packages in a fresh root, {how}{tests}")

    @contextmanager
    def _search(self, kind: BuildKind, advice: Advice | None = None) -> Iterator[Search]:
        subject, reference = self.subject, self.references[kind]
        full = self.references[subject.full_build]
        check = self.omissions if kind == subject.full_build else Omissions(reference, full=full)
        steady: list[Set[str]] = []
        with self.deriver.search(subject.under(kind, advice), reference, check, steady) as search:
            steady += self._needing_no_repeats(kind, search.trials)
            yield search

    def _needing_no_repeats(self, kind: BuildKind, trials: Trials) -> list[Set[str]]:
        """What such a build lacks today, and what the full build has been shown steady without."""
        subject, declared = self.subject.under(kind), self._declared(kind)
        buildable = subject.keeping(declared | (subject.candidates.keys() - subject.declared))
        try:
            today = self.deriver.planner.spec(buildable)
        except Unsatisfiable:
            return []
        lacks, dropped = set(trials.removed(today)), self.steady_without
        # Any other profile may run what the full build does not.
        if not {*kind.profiles} <= {*subject.choices.profiles, *OPTION_PROFILES}:
            return [lacks]
        if dropped - lacks and trials.may_steady(lacks - dropped):
            # A dropped tool may be what takes the place of one that it lacks.
            full = self.references[subject.full_build]
            built = build_kind(self.deriver, buildable, full)
            if not isinstance(built, Reference) or _uses_more(built, full, dropped):
                return [lacks, dropped]
        return [lacks | dropped]

    def _installed(self, kind: BuildKind, kept: Collection[str]) -> set[str]:
        return set(self.deriver.planner.plan(self.subject.under(kind).requirements(kept)).debs)

    def _packages(self, key: str) -> list[str]:
        usage = self.references[self.subject.full_build].usage
        return packages_of(usage, self.subject.candidates[key])


def _reason(verdict: Verdict) -> str:
    return headline(verdict.witness) if verdict.witness else verdict.undecided or ""


def _uses_more(build: Reference, other: Reference, packages: Collection[str]) -> bool:
    """Whether it uses a file of theirs, or runs one, that the other build does not."""

    def uses(each: Reference) -> set[tuple[str, bool]]:
        ran = set(each.programs.get(WHOLE_BUILD, ()))
        return {(path, path in ran) for name in packages for path in each.usage.files.get(name, ())}

    return not (build.traced and uses(build) <= uses(other))
