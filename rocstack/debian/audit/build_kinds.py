"""The builds beside the full one: those of build daemons, and one for each build profile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rocstack.debian.audit.build import AuditBuild
from rocstack.debian.audit.omissions import Omissions, does_work
from rocstack.debian.audit.subject import ARCH, INDEP, Advice, DebianSubject
from rocstack.debian.packaging_files import RULES
from rocstack.derive.deriver import Deriver
from rocstack.derive.reference import Reference, ReferenceFailed
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.audit import BuildCheck, BuildKind
from rocstack.model.relations import architecture_matcher
from rocstack.store.records import read_record, write_record

_NAMED_IN_RULES = {"nocheck": r"nocheck|dh_auto_test", "nodoc": r"nodoc"}


@dataclass
class OtherBuilds:
    """A traced build of each kind with every entry, and the kinds that have none."""

    references: dict[BuildKind, Reference] = field(default_factory=dict)
    lacking: list[BuildCheck] = field(default_factory=list)
    untested: set[BuildKind] = field(default_factory=set)


def other_kinds(subject: DebianSubject, reference: Reference) -> Iterator[BuildKind]:
    """Those that could do with other entries than the full build."""
    chosen, rules = subject.choices.profiles, subject.files[RULES]
    fields = {line.field for line in subject.lines}
    architectures = subject.buildable.source.dsc.architectures
    has_arch = any(map(architecture_matcher(subject.architecture), architectures))
    has_indep = "all" in architectures
    if has_arch and (has_indep or INDEP in fields):
        yield BuildKind("any", chosen)
    if has_indep and (has_arch or ARCH in fields):
        yield BuildKind("all", chosen)
    profiles = {
        term.lstrip("!")
        for line in subject.lines
        for choice in line.relation.alternatives
        for terms in choice.profiles
        for term in terms
    }
    for profile, words in _NAMED_IN_RULES.items():
        if re.search(words, rules) or does_work(reference.programs.get(profile, ())):
            profiles.add(profile)
    for profile in sorted(profiles.difference(chosen)):
        yield BuildKind("binary", (*chosen, profile))


def build_others(deriver: Deriver, subject: DebianSubject, reference: Reference) -> OtherBuilds:
    builds, choices = OtherBuilds(), subject.choices
    kinds = list(other_kinds(subject, reference))
    for kind in sorted(kinds, key=lambda kind: kind != subject.nocheck_build):
        omissions = Omissions(reference, builds.references.get(subject.nocheck_build))
        if omissions.nocheck and _can_skip_tests(deriver, subject, kind, reference, omissions):
            untested = replace(subject, untested=frozenset([kind])).under(kind)
            if isinstance(built := _build(deriver, untested, reference), Reference):
                builds.references[kind] = built
                builds.untested.add(kind)
                continue
        if choices.quick or choices.full_build_only:
            option = "--quick" if choices.quick else "--full-build-only"
            builds.lacking.append(BuildCheck(kind, "not-tried", f"left out by {option}"))
        elif "cross" in kind.profiles[len(choices.profiles) :]:
            builds.lacking.append(BuildCheck(kind, "not-tried", "every build here is native"))
        elif isinstance(built := _build(deriver, subject.under(kind), reference), BuildCheck):
            builds.lacking.append(built)
        else:
            builds.references[kind] = built
    builds.references = {
        kind: builds.references[kind] for kind in kinds if kind in builds.references
    }
    return builds


def _can_skip_tests(
    deriver: Deriver, subject: DebianSubject, kind: BuildKind, full: Reference, omissions: Omissions
) -> bool:
    """Its tests are among the full build's, and it has every package that those touched."""
    is_part_of_full = kind.type != "binary" or kind.profiles[-1] == "nodoc"
    if not (is_part_of_full and omissions.saw_tests()):
        return False
    present = subject.present(Advice(frozenset(subject.candidates)), kind)
    try:
        root = deriver.planner.plan(subject.under(kind).requirements(present)).debs
    except Unsatisfiable:
        return False
    return not omissions.tests_touch(full.spec.plan.debs.keys() - root.keys())


def _build(deriver: Deriver, subject: DebianSubject, full: Reference) -> Reference | BuildCheck:
    return build_kind(deriver, subject.keeping(subject.candidates), full)


def build_kind(deriver: Deriver, buildable: AuditBuild, full: Reference) -> Reference | BuildCheck:
    """A traced build, or why there is none. A failure is remembered beside the full build."""
    try:
        spec = deriver.planner.spec(buildable)
    except Unsatisfiable as refusal:
        return BuildCheck(buildable.kind, "not-tried", refusal.message)
    note = full.folder / f"fails-{spec.key}.json"
    if (failure := read_record(note)) is None:
        try:
            return deriver.references.get(buildable, spec, str(buildable.kind))
        except ReferenceFailed as failed:
            error = failed.failure.error
            if error.kind in MACHINE_FAULTS:
                raise error from None
            failure = {"detail": f"{(*error.evidence, error.message)[0]} (log: {error.log})"}
            write_record(note, failure)
    return BuildCheck(buildable.kind, "fails", failure["detail"])
