"""A manifest's two lists beside what was derived, entry by entry."""

from dataclasses import dataclass
from typing import Literal

from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack

Standing = Literal["needed", "implied", "unused", "missing", "untried"]


@dataclass(frozen=True)
class Entry:
    """`key` is the manifest's list. An `untried` entry was no candidate of the derivation."""

    key: Literal["needs", "build-depends"]
    name: str
    standing: Standing

    @property
    def is_wrong(self) -> bool:
        return self.standing in ("unused", "missing")


def entries_of(stack: Stack, component: Component, derivation: Derivation | None) -> list[Entry]:
    """The manifest may have been edited since `derivation` was made; it counts as it is now."""
    rename = stack.container.rename
    needs = set(component.needs)
    packages = {relation.renamed(rename).name for relation in component.build_depends}
    if derivation is None:
        return [Entry("needs", name, "untried") for name in sorted(needs)] + [
            Entry("build-depends", name, "untried") for name in sorted(packages)
        ]
    tried = {*derivation.declared, *derivation.added}
    needs |= tried.intersection(component.test_needs)
    packages |= tried.intersection(r.renamed(rename).name for r in component.test_depends)
    missing = tried.intersection(derivation.witnesses) - needs - packages

    def standing(name: str) -> Standing:
        if name in missing:
            return "missing"
        if name in derivation.witnesses:
            return "needed"
        if name in derivation.implied:
            return "implied"
        return "unused" if name in derivation.unused else "untried"

    needs |= missing.intersection(derivation.needs)
    packages |= missing.difference(derivation.needs)
    return [Entry("needs", name, standing(name)) for name in sorted(needs)] + [
        Entry("build-depends", name, standing(name)) for name in sorted(packages)
    ]
