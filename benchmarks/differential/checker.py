"""The checks: a derivation and each stored build, held against plain builds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from benchmarks.differential.audits import audit_objections
from benchmarks.differential.builds import Oracle, Outcome, Subject
from benchmarks.differential.outputs import differing_paths, with_open_folders
from benchmarks.differential.project import Project
from rocstack import api


class Fault(NamedTuple):
    """`no-result` is a project that could not be judged, which counts against rocstack too."""

    kind: Literal["wrong-list", "wrong-build", "no-result"]
    message: str


@dataclass
class Findings:
    """What came of one project."""

    faults: list[Fault] = field(default_factory=list)
    entries: int = 0
    undecided: list[str] = field(default_factory=list)
    stored_builds: int = 0
    reused: int = 0


def check(project: Project, subject: Subject, oracle: Oracle) -> Findings:
    findings = Findings(entries=len(project.entries))
    try:
        reference = oracle.build(project)
        if reference.output is None:
            findings.faults.append(Fault("no-result", f"no plain build: {reference.failure}"))
            return findings
        if project.marks is not None:
            objections = audit_objections(project, subject, oracle)
            findings.faults += [Fault("wrong-list", text) for text in objections]
            return findings
        derivation = subject.derive(project)
        subject.change_machine()
        findings.undecided = sorted(set(derivation.undecided) - project.hidden)
        findings.faults += list_faults(project, derivation, oracle)
        for when, version in _versions(project, derivation):
            findings.faults += build_faults(version, when, subject, oracle)
            findings.stored_builds += 1
    except api.RocstackError as error:
        findings.faults.append(Fault("no-result", f"{error.kind}: {error.message}"))
    findings.reused = subject.reused
    return findings


def list_faults(project: Project, derivation: api.Derivation, oracle: Oracle) -> list[Fault]:
    return [Fault("wrong-list", text) for text in _objections(project, derivation, oracle)]


def build_faults(project: Project, when: str, subject: Subject, oracle: Oracle) -> list[Fault]:
    stored, plain = subject.build(project), oracle.build(project)
    if plain.output:
        plain = Outcome(with_open_folders(plain.output))
    if stored.output == plain.output:
        return []
    if plain.output is None:
        return [Fault("wrong-build", f"{when}, only the plain build fails: {plain.failure}")]
    return [Fault("wrong-build", f"{when}, the build {_described(plain, stored)}")]


def _listed(derivation: api.Derivation) -> frozenset[str]:
    return frozenset([*derivation.build_depends, *derivation.needs])


def _versions(project: Project, derivation: api.Derivation) -> Iterator[tuple[str, Project]]:
    """Each edit comes on top of those before it."""
    yield "after derive", project
    if (derived := _listed(derivation)) != project.entries:
        yield "with the derived list", replace(project, entries=derived)
    for edit in project.edits:
        project = project.edited(edit)
        yield f"after the edit '{edit.name}'", project


def _objections(project: Project, derivation: api.Derivation, oracle: Oracle) -> Iterator[str]:
    def built_with(entries: Collection[str]) -> Outcome:
        return oracle.build(replace(project, entries=frozenset(entries)))

    reference, final = built_with(project.entries), _listed(derivation)
    dropped = [*derivation.unused, *derivation.implied]
    if sorted([*final, *dropped]) != sorted(project.entries):
        yield f"{sorted(final)} and the dropped {dropped} are not the declared entries"
    if sorted([*derivation.witnesses, *derivation.undecided]) != sorted(final):
        yield f"not every one of {sorted(final)} is either witnessed or undecided"
    if (short := built_with(final)).output != reference.output:
        yield f"{sorted(final)} is not sufficient: the build {_described(reference, short)}"
    for entry in sorted(project.hidden.intersection(dropped)):
        yield f"{entry} cannot go: it acts on a part of the output that varies"
    for entry, witness in derivation.witnesses.items():
        without = built_with(final - {entry})
        kind = "fails" if without.output is None else "changes-output"
        if without.output == reference.output and entry not in project.hidden:
            yield f"{entry} is not needed, but has the witness {witness.evidence!r}"
        elif kind != witness.kind:
            yield f"the witness of {entry} is '{witness.kind}', and should be '{kind}'"
    for entry in sorted(set(dropped) - project.coupled):
        if (without := built_with(project.entries - {entry})).output != reference.output:
            yield f"{entry} cannot go: the build {_described(reference, without)}"


def _described(expected: Outcome, got: Outcome) -> str:
    if got.output is None:
        return f"fails: {got.failure}"
    return f"differs in {', '.join(differing_paths(expected.output or {}, got.output))}"
