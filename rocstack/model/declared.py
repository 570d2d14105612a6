"""A manifest's two lists beside what was derived, entry by entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack

Standing = Literal["needed", "undecided", "implied", "unused", "test-only", "missing", "untried"]


@dataclass(frozen=True)
class Entry:
    """An entry of the manifest's list `key`. An `untried` one was no candidate."""

    key: Literal["needs", "build-depends"]
    name: str
    standing: Standing
    listed: bool = True

    @property
    def is_wrong(self) -> bool:
        """That takes proof, so it is never true of an undecided entry."""
        return self.standing in ("unused", "test-only", "missing")

    @property
    def key_for_tests(self) -> str:
        return "test-needs" if self.key == "needs" else "test-depends"


def entries_of(stack: Stack, component: Component, derivation: Derivation | None) -> list[Entry]:
    """The manifest may have been edited since `derivation` was made; it counts as it is now."""
    rename = stack.container.rename
    needs = set(component.needs)
    packages = {relation.renamed(rename).name for relation in component.build_depends}
    absent: set[str] = set()
    if derivation:
        kept = {*derivation.witnesses, *derivation.undecided}
        absent = (kept & {*derivation.declared, *derivation.added}) - needs - packages
        needs |= absent.intersection(derivation.needs)
        packages |= absent.difference(derivation.needs)

    def entry(key: Literal["needs", "build-depends"], name: str) -> Entry:
        standing = standing_of(name, derivation) if derivation else "untried"
        is_missing = name in absent and standing == "needed"
        return Entry(key, name, "missing" if is_missing else standing, name not in absent)

    return [entry("needs", name) for name in sorted(needs)] + [
        entry("build-depends", name) for name in sorted(packages)
    ]


def standing_of(name: str, derivation: Derivation) -> Standing:
    if name in derivation.witnesses:
        return "needed"
    if name in derivation.undecided:
        return "undecided"
    if name in derivation.implied:
        return "implied"
    if name in derivation.test_only:
        return "test-only"
    return "unused" if name in derivation.unused else "untried"


def faults_of(entries: Sequence[Entry]) -> list[str]:
    """What is wrong with a list, in a few words for each kind of fault."""
    verbs = {"missing": "lacks", "unused": "does not need", "test-only": "only its tests use"}
    return [
        f"{verb} {', '.join(names)}"
        for standing, verb in verbs.items()
        if (names := sorted({entry.name for entry in entries if entry.standing == standing}))
    ]
