"""Sorting the candidates into a derivation."""

from rocstack.build.builder import Builder
from rocstack.derive.reference import Reference
from rocstack.derive.search import Minimal, files_used, packages_of
from rocstack.derive.subject import Subject
from rocstack.model.derivation import Candidate, Derivation
from rocstack.model.relations import Relation, format_relations
from rocstack.model.stack import Component, Stack

_MOST_FILES = 20


def derivation_of(
    builder: Builder, subject: Subject, reference: Reference, minimal: Minimal
) -> Derivation:
    candidates = [subject.candidates[key] for key in sorted(subject.candidates)]
    kept = [entry for entry in candidates if entry.key in minimal.witnesses]
    implied = [
        entry
        for entry in candidates
        if entry not in kept
        and files_used(reference, entry)
        # Not what the base brings: nobody lists build-essential.
        and any(package in minimal.keyed.plan.debs for package in packages_of(reference, entry))
    ]
    needs = {entry.component for entry in kept if entry.component}
    witnesses = {entry.name: minimal.witnesses[entry.key] for entry in kept}
    stand_ins: dict[str, list[str]] = {}
    for entry in kept:
        if entry.component and not entry.built:
            stand_ins.setdefault(entry.component, []).append(entry.name)
            witnesses.setdefault(entry.component, minimal.witnesses[entry.key])
    implied_names = {name for entry in implied for name in _names(entry)} - needs
    in_use = {*witnesses, *implied_names}
    unused = subject.declared - in_use
    unused |= {entry.name for entry in candidates if entry.component in unused} - in_use
    return Derivation(
        build_depends=sorted(entry.name for entry in kept if not entry.built),
        needs=sorted(needs),
        implied=sorted(implied_names),
        unused=sorted(unused),
        added=sorted(
            {entry.component or entry.name for entry in kept if entry.name not in subject.declared}
            - subject.declared
        ),
        witnesses=dict(sorted(witnesses.items())),
        depends=sorted({relation.name for relation in reference.built.depends}),
        control=format_relations(
            sorted((r for entry in kept for r in _as_written(builder.stack, entry)), key=str)
        ),
        declared=sorted(subject.declared),
        stand_ins=stand_ins,
        implied_files={entry.name: files_used(reference, entry)[:_MOST_FILES] for entry in implied},
        comparison="structural" if minimal.unreproducible else "bit-for-bit",
        unreproducible=[f"/{path}" for path in minimal.unreproducible],
        container=builder.stack.container.name,
        versions=builder.roots.versions(minimal.keyed.plan),
        source_stand_in=subject.component.stand_in,
    )


def _names(entry: Candidate) -> set[str]:
    return {entry.name, entry.component or entry.name}


def _as_written(stack: Stack, entry: Candidate) -> tuple[Relation, ...]:
    """A packager knows a component by Debian's name for it, which our package provides."""
    node = stack.nodes[entry.name] if entry.built else None
    if isinstance(node, Component) and (names := node.debian.dev or node.debian.runtime):
        return (Relation.on(names[0]),)
    return entry.relations
