"""What is being derived: something to build, and the entries that it may need."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

from rocstack.building.buildable import Buildable, ComponentBuild
from rocstack.model.derivation import Candidate
from rocstack.model.relations import Relation, architecture_matcher
from rocstack.model.requirements import relations_on
from rocstack.model.stack import Component, Provided, Stack


@dataclass(frozen=True)
class Subject:
    """Something to build, with its candidates by key.

    `declared` are the names that the user wrote, whatever else has become a candidate.
    """

    buildable: Buildable
    candidates: Mapping[str, Candidate]
    declared: frozenset[str]

    @property
    def name(self) -> str:
        return self.buildable.name

    def adding(self, candidates: Iterable[Candidate]) -> Self:
        return replace(self, candidates=merged([*self.candidates.values(), *candidates]))

    def keeping(self, kept: Collection[str], *, exact: bool = False) -> Buildable:
        """What to build when only `kept` is declared. `exact` forbids a trial's short cuts."""
        required = replace(
            self.buildable.requirements,
            relations=tuple(r for key in kept for r in self.candidates[key].relations),
            components=tuple({c.component for c in self.candidates.values() if c.component}),
        )
        return self.buildable.requiring(required)


def subject_of(
    stack: Stack, architecture: str, component: Component, needs: Iterable[str]
) -> Subject:
    """A component, with its own packages and these `needs` as the candidates."""
    packages = candidates_of(stack, architecture, component.build_depends)
    return Subject(
        ComponentBuild.of(component, stack),
        candidates_of(stack, architecture, component.build_depends, needs),
        frozenset([*component.needs, *packages]),
    )


def listed_before(stack: Stack, name: str) -> list[str]:
    return list(takewhile(lambda other: other != name, stack.nodes))


def coming_before(stack: Stack, name: str, planned: Collection[str]) -> list[str]:
    """The components that a run builds anyway, and that discovery may wait for."""
    earlier = (other for other in listed_before(stack, name) if other in planned)
    return [other for other in earlier if isinstance(stack.nodes[other], Component)]


def candidates_of(
    stack: Stack, architecture: str, packages: Iterable[Relation], needs: Iterable[str] = ()
) -> dict[str, Candidate]:
    """The candidates for a manifest's two lists, less the packages for other architectures."""
    native = architecture_matcher(architecture)
    relations = (relation.renamed(stack.container.rename) for relation in packages)
    own = [package_candidate(relation) for relation in relations if relation.reduced(native)]
    return merged([*own, *(entry for need in needs for entry in candidates_for(stack, need))])


def package_candidate(relation: Relation) -> Candidate:
    return Candidate(relation.name, (relation,))


def candidates_for(stack: Stack, need: str) -> list[Candidate]:
    """A component is one candidate, but each package that stands in for one is its own."""
    node = stack.nodes[need]
    if isinstance(node, Provided) and not node.folder:
        relations = (relation.renamed(stack.container.rename) for relation in node.packages)
        return [Candidate(relation.name, (relation,), need) for relation in relations]
    return [Candidate(need, tuple(relations_on(stack, [need])), need, built=True)]


def merged(candidates: Iterable[Candidate]) -> dict[str, Candidate]:
    """Entries for one name, such as a lower and an upper bound, stand or fall together."""
    by_key: dict[str, Candidate] = {}
    for entry in candidates:
        first = by_key.get(entry.key, entry)
        relations = tuple(dict.fromkeys(first.relations + entry.relations))
        component = first.component or entry.component
        by_key[entry.key] = replace(first, relations=relations, component=component)
    return by_key
