"""One audit from end to end."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from rocstack.debian.audit.branches import Branches
from rocstack.debian.audit.build import WHOLE_BUILD
from rocstack.debian.audit.build_kinds import OtherBuilds, build_others, other_kinds
from rocstack.debian.audit.omissions import Omissions, telling
from rocstack.debian.audit.patch import diff, edited
from rocstack.debian.audit.placement import Placement
from rocstack.debian.audit.policy import Policy, Ruling
from rocstack.debian.audit.result import derivation_for, entries_of, warnings_on
from rocstack.debian.audit.source_watch import compiled_instead
from rocstack.debian.audit.subject import Advice, DebianSubject, debian_subject
from rocstack.debian.audit.trial_guide import SparingTests, VerdictsSoFar, search_without_tests
from rocstack.debian.audit.upstream import architecture_branches
from rocstack.debian.build_root import BuildRoot
from rocstack.debian.packaging_files import read_packaging, rules_in
from rocstack.debian.targets import Target, open_source
from rocstack.derive.derive_run import StackDeriver
from rocstack.derive.deriver import DeriveOptions, Deriver
from rocstack.derive.reference import Reference
from rocstack.derive.search import MinimalList, files_used, packages_of
from rocstack.execution.workspace import Workspace
from rocstack.model.audit import Audit, AuditChoices, BuildCheck, BuildKind, EntryVerdict
from rocstack.model.derivation import Witness, headline
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Container, Stack
from rocstack.model.wording import EFFECTS
from rocstack.store.audits import AuditRecord, Audits
from rocstack.util.units import format_duration


@contextmanager
def open_subject(
    workspace: Workspace, container: Container, target: Target, choices: AuditChoices
) -> Iterator[DebianSubject]:
    with workspace.cache.scratch() as scratch:
        source = open_source(workspace, container, target, scratch)
        files = read_packaging(workspace, container, source)
        subject = debian_subject(source, files, workspace.roots(container).base, choices)
        planner = deriver_for(workspace, container).planner

        def wanted(root: BuildRoot) -> Requirements:
            return replace(subject, root=root).requirements(subject.candidates)

        yield replace(subject, root=subject.root.settled(container, wanted, planner.plan))


def deriver_for(
    workspace: Workspace, container: Container, options: DeriveOptions | None = None
) -> Deriver:
    """A source package sees the distribution alone."""
    return StackDeriver(workspace, Stack("source-packages", container, {}), options).deriver


def audit_subject(deriver: Deriver, subject: DebianSubject, target: Target) -> Audit:
    """The audit is stored too."""
    workspace, started = deriver.workspace, time.monotonic()
    shown = os.path.abspath(target) if isinstance(target, Path) else target
    so_far = None
    try:
        discovery = deriver.discovery(subject)
        while True:
            found, reference = discovery.reference()
            assert isinstance(found, DebianSubject)
            auditor = _Auditor(deriver, found, reference, so_far := VerdictsSoFar(found))
            if not discovery.drop_optional(auditor.minimal.witnesses):
                break
        audit = auditor.audit(shown)
    except BaseException:
        for line in so_far.lines() if so_far else ():
            workspace.reporter.finished(subject.name, line)
        workspace.reporter.finished(subject.name)
        raise
    took = time.monotonic() - started
    tree = reference.spec.inputs["source"] if subject.buildable.source.is_unpacked else None
    Audits(workspace.cache).add(AuditRecord(audit, reference.spec.key, time.time(), took, tree))
    workspace.reporter.finished(subject.name, f"audited in {format_duration(took)}")
    return audit


class _Auditor:
    """The search on one reference, and what Policy and the other kinds of build add to that."""

    def __init__(
        self, deriver: Deriver, subject: DebianSubject, reference: Reference, so_far: VerdictsSoFar
    ) -> None:
        self._deriver, self._subject, self._reference = deriver, subject, reference
        if not subject.choices.quick:
            self._announce()
        self._others: OtherBuilds = build_others(deriver, subject, reference)
        self._subject = replace(subject, untested=frozenset(self._others.untested))
        self._omissions = Omissions(reference, self._others.references.get(subject.nocheck_build))
        builds = (reference, *self._others.references.values())
        ran = {path for each in builds for path in each.programs.get(WHOLE_BUILD, ())}
        workspace, source = deriver.workspace, subject.buildable.source
        upstream = partial(architecture_branches, workspace, reference.spec.container, source)
        self._branches = Branches(workspace, reference, rules_in(subject.files), ran, upstream)
        if subject.choices.quick:
            untried = dict.fromkeys(subject.candidates, "")
            self.minimal = MinimalList({}, untried, reference.spec, "none", [], False, None)
            return
        steady_without: list[Set[str]] = []
        with (
            deriver.search(subject, reference, self._omissions, steady_without) as search,
            search_without_tests(deriver, subject, self._omissions) as untested,
        ):
            sparing = SparingTests(search, untested, self._omissions, steady_without)
            self.minimal = search.minimal(
                rebuild=deriver.rebuild,
                around=lambda kept, *rest: so_far.noted(kept, sparing.around(kept, *rest)),
                before_confirming=sparing.rule_out_chance,
            )

    def audit(self, target: str) -> Audit:
        deriver, subject, reference = self._deriver, self._subject, self._reference
        if subject.choices.quick:
            advice, retained = Advice(frozenset(subject.candidates)), {}
            entries = entries_of(subject, self._first_answer(), advice)
            builds = [BuildCheck(subject.full_build, "built", "once, with every entry")]
        else:
            references = {subject.full_build: reference, **self._others.references}
            placement = Placement(
                deriver,
                subject,
                references,
                self._omissions,
                self._branches,
                self.minimal,
                self._rulings(),
                reference.spec.plan.debs.keys() - self.minimal.spec.plan.debs.keys(),
            )
            builds, advice = placement.settle(), placement.advice
            entries = entries_of(
                subject, placement.rulings, advice, placement.why_changed, placement.lacking
            )
            retained = self._retained(advice, placement.rulings, references)
        builds += self._others.lacking
        plain = deriver.derivation(subject, reference, self.minimal)
        skipped = self._omissions.tests_that_may_be_skipped()
        checks = [*plain.checks, *warnings_on(subject, entries, builds, skipped)]
        plain = replace(plain, witnesses={k: self._told(w) for k, w in plain.witnesses.items()})
        derivation = replace(derivation_for(plain, subject, entries, retained), checks=checks)
        patch = diff(subject.files, edited(subject.files, subject.edits(advice)))
        about = (subject.name, subject.buildable.version, subject.architecture, target)
        return Audit(*about, subject.choices, derivation, entries, builds, patch)

    def _policy(self, root: Collection[str]) -> Policy:
        workspace, base = self._deriver.workspace, self._deriver.planner.roots.base
        facts = (self._subject, self._reference, self._omissions, self._branches)
        return Policy(workspace, base, *facts, root)

    def _rulings(self) -> dict[str, Ruling]:
        minimal, policy = self.minimal, self._policy(self.minimal.spec.plan.debs)
        rulings = {
            key: policy.ruling(key) for key in self._subject.candidates.keys() - minimal.kept
        }
        rulings |= {key: Ruling("undecided", why) for key, why in minimal.undecided.items()}
        for key, witness in minimal.witnesses.items():
            log = Path(witness.log) if witness.log and witness.skips_tests else None
            if log and (files := self._omissions.no_longer_made(log)):
                reason = (
                    f"it generates {', '.join(files[:3])}; without it the source's copy is used"
                )
                rulings[key] = Ruling("generator", reason)
            elif log and (files := compiled_instead(log)):
                reason = f"without it a bundled copy is compiled: {', '.join(files[:3])}"
                rulings[key] = Ruling("bundled", f"{reason} (Policy 4.13)")
            else:
                effect = "" if witness.skips_tests else f"{EFFECTS[witness.kind]}: "
                verdict: EntryVerdict = "needed" if self._subject.is_written(key) else "missing"
                rulings[key] = Ruling(verdict, f"without it {effect}{headline(witness)}")
        return rulings

    def _told(self, witness: Witness) -> Witness:
        """To the search, all that `Omissions` finds is a skipped test."""
        is_online = witness.log and self._omissions.new_network_attempt(Path(witness.log))
        return replace(witness, skips_tests=False) if is_online else witness

    def _untouched(self) -> list[str]:
        usage, candidates = self._reference.usage, self._subject.candidates
        untouched = (key for key in sorted(candidates) if not files_used(usage, candidates[key]))
        return [*untouched] if self._reference.traced else []

    def _first_answer(self) -> dict[str, Ruling]:
        """From the trace alone, so every entry stays."""
        subject, untouched = self._subject, self._untouched()
        used = subject.requirements(subject.candidates.keys() - untouched)
        policy, rulings = self._policy(self._deriver.planner.plan(used).debs), {}
        for key, candidate in subject.candidates.items():
            files = files_used(self._reference.usage, candidate)
            seen = f"the build uses {(telling(files) or files)[0]}" if files else "no trace"
            rulings[key] = Ruling("undecided", f"unproved: {seen}")
            if key in untouched and (ruling := policy.ruling(key)).verdict == "unused":
                rulings[key] = Ruling("likely-unused", "unproved: the build uses none of its files")
            elif key in untouched and ruling.verdict != "undecided":
                rulings[key] = replace(ruling, stays=True)
        return rulings

    def _announce(self) -> None:
        """Before the trials: what the trace says, and what it will take to prove that."""
        subject, reference, untouched = self._subject, self._reference, self._untouched()
        kinds = [] if subject.choices.full_build_only else [*other_kinds(subject, reference)]
        builds = len(subject.candidates) - len(untouched) + 2 * bool(untouched) + 2 * len(kinds)
        most = format_duration(builds * reference.seconds)
        say = partial(self._deriver.workspace.reporter.finished, subject.name)
        if untouched:
            say(f"unproved so far: the build does not use {', '.join(untouched)}")
        if builds > 1:
            say(f"about {builds} more builds, {most} if each takes as long as the first")

    def _retained(
        self,
        advice: Advice,
        rulings: Mapping[str, Ruling],
        references: Mapping[BuildKind, Reference],
    ) -> dict[str, str]:
        """Used entries that even the shortest list has, as some build lacks what implies them."""
        subject = self._subject
        retained: dict[str, str] = {}
        implied = {key for key in advice.listed if rulings[key].verdict == "used"}
        portable = {
            key
            for key in advice.listed
            for line in subject.lines_of(key)
            if not any(choice.architectures for choice in line.relation.alternatives)
        }
        cases = [(f"in the {k}", subject.present(advice, k), r) for k, r in references.items()]
        for where, present, reference in [
            *cases,
            ("on other architectures", portable, self._reference),
        ]:
            if advice.listed - implied <= present:
                continue
            root = self._deriver.planner.plan(subject.requirements(present - implied)).debs
            for key in sorted(implied & present):
                candidate = subject.candidates[key]
                packages = packages_of(reference.usage, candidate)
                if files_used(reference.usage, candidate) and root.keys().isdisjoint(packages):
                    retained.setdefault(key, f"nothing else pulls it in {where}")
        return retained
