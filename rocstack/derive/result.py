"""Sorting the candidates into a derivation."""

from collections.abc import Iterator
from dataclasses import replace

from rocstack.derive.experiment import MOST_FILES
from rocstack.derive.reference import Reference
from rocstack.derive.search import MinimalList, files_used, packages_of
from rocstack.derive.subject import Subject
from rocstack.model.derivation import Candidate, CheckFinding, Derivation, headline
from rocstack.model.folder import is_folder_package
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.model.stack import Component, Stack


def derivation_of(
    stack: Stack, subject: Subject, reference: Reference, minimal: MinimalList
) -> Derivation:
    usage = reference.usage
    candidates = [subject.candidates[key] for key in sorted(subject.candidates)]
    kept = [entry for entry in candidates if entry.key in minimal.kept]
    implied = [
        entry
        for entry in candidates
        if entry not in kept
        and files_used(usage, entry)
        # Not what the base brings: nobody lists build-essential.
        and any(package in minimal.spec.plan.debs for package in packages_of(usage, entry))
    ]
    needs = {entry.component for entry in kept if entry.component}
    witnesses = {e.name: minimal.witnesses[e.key] for e in kept if e.key in minimal.witnesses}
    undecided = {e.name: minimal.undecided[e.key] for e in kept if e.key in minimal.undecided}
    stand_ins: dict[str, list[str]] = {}
    for entry in kept:
        if entry.component and not entry.built:
            stand_ins.setdefault(entry.component, []).append(entry.name)
    for component, packages in stand_ins.items():
        if proven := [name for name in packages if name in witnesses]:
            witnesses.setdefault(component, witnesses[proven[0]])
        else:
            undecided.setdefault(component, undecided[packages[0]])
    implied_names = {name for entry in implied for name in _names(entry)} - needs
    in_use = {*witnesses, *undecided, *implied_names}
    unused = subject.declared - in_use
    unused |= {entry.name for entry in candidates if entry.component in unused} - in_use
    derivation = Derivation(
        build_depends=sorted(entry.name for entry in kept if not entry.built),
        needs=sorted(needs),
        implied=sorted(implied_names),
        unused=sorted(unused),
        added=sorted(
            {entry.component or entry.name for entry in kept if entry.name not in subject.declared}
            - subject.declared
        ),
        witnesses=dict(sorted(witnesses.items())),
        depends=reference.product.depends,
        control=format_relations(
            sorted((r for entry in kept for r in _as_written(stack, entry)), key=str)
        ),
        declared=sorted(subject.declared),
        stand_ins=stand_ins,
        implied_files={entry.name: files_used(usage, entry)[:MOST_FILES] for entry in implied},
        comparison="structural"
        if minimal.varying
        else "bit-for-bit"
        if minimal.had_trials
        else "none",
        unreproducible=minimal.varying,
        container=stack.container.name,
        versions=minimal.spec.inputs["package"],
        checks=list(_warnings(reference, minimal)),
        undecided=sorted(undecided),
        undecided_because=dict(sorted(undecided.items())),
        confirmation=minimal.confirmation,
    )
    return _with_whole_folders(stack, derivation)


def _warnings(reference: Reference, minimal: MinimalList) -> Iterator[CheckFinding]:
    if minimal.flaky:
        message = f"the build is flaky: it passed, and failed in the same root: {minimal.flaky}"
        yield {"check": "flaky", "message": message}
    if minimal.unrepeatable:
        reason = minimal.unrepeatable.partition("\n")[0]
        message = f"a second build in the same root confirms nothing: {reason}"
        yield {"check": "unrepeatable", "message": message}
    if not reference.traced:
        message = "the build cannot be traced, so an entry that another pulls in stays undecided"
        yield {"check": "untraced", "message": message}


def _names(entry: Candidate) -> set[str]:
    return {entry.name, entry.component or entry.name}


def _as_written(stack: Stack, entry: Candidate) -> tuple[Relation, ...]:
    """A packager knows a component by Debian's name for it, which our package provides."""
    node = stack.nodes[entry.name] if entry.built else None
    if isinstance(node, Component) and (names := node.debian.dev or node.debian.runtime):
        return (Relation.on(names[0]),)
    return entry.relations


def _with_whole_folders(stack: Stack, derivation: Derivation) -> Derivation:
    """A trial takes a folder away whole, so it tells nothing of one component among several.

    The witness is then the folder's, and its components stay as undecided.
    """
    if not stack.folders():
        return derivation
    needs, witnesses = set(derivation.needs), dict(derivation.witnesses)
    because = dict(derivation.undecided_because)
    for folder in stack.folders():
        listed = sorted({*derivation.declared, *needs} & stack.nodes.keys())
        members = [name for name in listed if stack.folders([name]) == [folder]]
        if len(members) < 2 or not (kept := sorted(needs.intersection(members))):
            continue
        if witness := witnesses.pop(kept[0], None):
            witnesses[str(folder.path)] = witness
            reason = (
                f"{folder.path} is needed, and holds {', '.join(members)} as one. "
                f"Without it: {headline(witness)}"
            )
        else:
            reason = because[kept[0]]
        needs.update(members)
        because |= dict.fromkeys(members, reason)
    relations = parse_relations(derivation.control)
    return replace(
        derivation,
        needs=sorted(needs),
        implied=[name for name in derivation.implied if name not in needs],
        unused=[name for name in derivation.unused if name not in needs],
        witnesses=dict(sorted(witnesses.items())),
        control=format_relations(r for r in relations if not is_folder_package(r.name)),
        implied_files={n: f for n, f in derivation.implied_files.items() if n not in needs},
        undecided=sorted(because),
        undecided_because=dict(sorted(because.items())),
    )
