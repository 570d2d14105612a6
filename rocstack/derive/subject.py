"""What is being derived: a component, and the entries that it may need."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from rocstack.build.builder import Builder, Keyed
from rocstack.model.derivation import Candidate
from rocstack.model.relations import Relation, architecture_matcher
from rocstack.model.stack import Component, Provided, Stack


@dataclass(frozen=True)
class Subject:
    """`declared` are the names that the user wrote, whatever else has become a candidate."""

    component: Component
    candidates: Mapping[str, Candidate]
    declared: frozenset[str]

    # Programs whose descendants the trace tells apart, with a label for each.
    phases: ClassVar[Mapping[str, str]] = {}

    def adding(self, candidates: Iterable[Candidate]) -> Self:
        return replace(self, candidates=merged([*self.candidates.values(), *candidates]))

    def component_with(self, kept: Collection[str]) -> Component:
        """What to build when only `kept` is declared."""
        return self.component

    def for_confirming(self) -> Self:
        """This subject with none of the short cuts that trials on a purged root may take."""
        return self

    def keyed(self, builder: Builder, kept: Collection[str]) -> Keyed:
        chosen = [self.candidates[key] for key in kept]
        needs = [entry.component for entry in self.candidates.values() if entry.component]
        plan = builder.roots.resolve(
            [relation for entry in chosen for relation in entry.relations],
            [built.package for built in builder.built_closure(needs)],
            self.component.build_conflicts,
        )
        return builder.keyed(self.component_with(kept), plan)


def subject_of(
    builder: Builder, component: Component, declared: Component | None = None
) -> Subject:
    """`declared` is the component as its manifest has it, where `component` has more."""
    native = architecture_matcher(builder.roots.base.architecture)
    rename = builder.stack.container.rename

    def packages(source: Component) -> list[Candidate]:
        relations = (relation.renamed(rename) for relation in source.build_depends)
        return [package_candidate(relation) for relation in relations if relation.reduced(native)]

    declared = declared or component
    entries = [entry for need in component.needs for entry in candidates_for(builder.stack, need)]
    names = {*declared.needs, *(entry.name for entry in packages(declared))}
    return Subject(component, merged([*packages(component), *entries]), frozenset(names))


def package_candidate(relation: Relation) -> Candidate:
    return Candidate(relation.name, (relation,))


def candidates_for(stack: Stack, need: str) -> list[Candidate]:
    """A built component is one candidate, and each package of a provided one is another."""
    node = stack.nodes[need]
    if isinstance(node, Provided):
        relations = (relation.renamed(stack.container.rename) for relation in node.packages)
        return [Candidate(relation.name, (relation,), need) for relation in relations]
    return [Candidate(need, (Relation.on(node.package),), need, built=True)]


def merged(candidates: Iterable[Candidate]) -> dict[str, Candidate]:
    """Entries for one name, such as a lower and an upper bound, stand or fall together."""
    by_key: dict[str, Candidate] = {}
    for entry in candidates:
        first = by_key.get(entry.key, entry)
        relations = tuple(dict.fromkeys(first.relations + entry.relations))
        component = first.component or entry.component
        by_key[entry.key] = replace(first, relations=relations, component=component)
    return by_key
