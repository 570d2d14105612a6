"""Which component or package could supply what a build lacks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rocstack.building.explain.distribution import Distribution
from rocstack.building.journal import Journal
from rocstack.diagnosis import guesses
from rocstack.diagnosis.clues import VAGUE, Clue
from rocstack.diagnosis.guesses import family
from rocstack.distro.plan import Unsatisfiable
from rocstack.execution.machine import Machine
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Provided, Stack


@dataclass(frozen=True)
class Guess:
    """A package or a component that may supply what a build lacks."""

    name: str
    is_component: bool = False

    def __str__(self) -> str:
        return f"the {'component' if self.is_component else 'package'} {self.name}"


class Suggester:
    """A source of guesses at what the component `asker` lacks.

    With `fetch`, it may download a Contents index.
    """

    def __init__(
        self, workspace: Machine, stack: Stack, journal: Journal, asker: str, *, fetch: bool
    ) -> None:
        self.journal = journal
        self.distribution = Distribution(workspace, stack.container, fetch=fetch)
        self._workspace = workspace
        self._stack = stack
        self._asker = asker
        self._nodes = sorted(stack.nodes.values(), key=lambda node: isinstance(node, Component))
        self._listings: dict[str, list[str]] = {}

    def for_clue(self, clue: Clue, missed: Sequence[str] | None = None) -> Iterator[Guess]:
        """The likeliest first, maybe more than once. An index is consulted only when reached."""
        paths, words = guesses.wanted_paths(clue, missed), guesses.words_of(clue)
        yield from self._holding(paths)
        if clue.detail != VAGUE:
            yield from self._components(n for n in self._nodes if {n.name, *n.aliases} & {*words})
        yield from self._offering(guesses.usual_packages(clue), paths)
        yield from self._indexed(paths, words)

    def for_paths(self, paths: Sequence[str]) -> Iterator[Guess]:
        yield from self._holding(paths)
        yield from self._indexed(paths, ())

    def packages_for(self, component: str) -> list[str]:
        """Those that provide a component. One that has to be built has none."""
        node = self._stack.nodes[component]
        is_packaged = isinstance(node, Provided) and not node.folder
        return (
            [each.name for each in node.packages]
            if isinstance(node, Provided) and is_packaged
            else []
        )

    def _components(self, nodes: Iterable[Component | Provided]) -> Iterator[Guess]:
        return (Guess(node.name, True) for node in nodes if node.name != self._asker)

    def _holding(self, paths: Sequence[str]) -> Iterator[Guess]:
        built = (node for node in self._nodes if isinstance(node, Component))
        return self._components(n for n in built if guesses.holds(paths, self._files_of(n)))

    def _files_of(self, component: Component) -> list[str]:
        """What its last build installed, and what its manifest promises; all as if under /usr."""
        key = self.journal.latest(component.name).build or ""
        if key and key not in self._listings and (build := self._workspace.builds.find(key)):
            prefix = self._stack.prefix.strip("/")
            self._listings[key] = [f"/usr{path.removeprefix(prefix)}" for path in build.listing()]
        promised = [re.sub(r"(?<=\.so)[.\d*]+$", "", f"/usr/{p}") for p in component.outputs]
        return self._listings.get(key, []) + promised

    def _indexed(self, paths: Sequence[str], words: Sequence[str]) -> Iterator[Guess]:
        for contents in self.distribution.indexes() if paths else ():
            yield from self._offering(guesses.packages_with(paths, words, contents.files), paths)

    def _offering(self, packages: Sequence[str], paths: Sequence[str]) -> Iterator[Guess]:
        """The components that stand for these packages, and then those for which none does."""
        families = set(map(family, packages))
        yield from self._components(n for n in self._nodes if families & _families(n))
        built = {kin for n in self._nodes if isinstance(n, Component) for kin in _families(n)}
        for package in packages:
            if family(package) not in built:
                for name in guesses.in_suite(package, self.distribution.names):
                    if not any(number in "".join(paths) for number in re.findall(r"\d\d", name)):
                        yield from self._following_default(name)
                    yield Guess(name)

    def _following_default(self, package: str) -> Iterator[Guess]:
        """libboost-dev outlives libboost1.83-dev, so it makes the better entry."""
        roots = self._workspace.roots(self._stack.container)
        for name in guesses.unversioned(package):
            if name in self.distribution.names:
                with suppress(Unsatisfiable):
                    pulled = roots.resolve([Relation.on(name)]).debs
                    if any(other != name and family(other) == family(package) for other in pulled):
                        yield Guess(name)


def _families(node: Component | Provided) -> set[str]:
    if isinstance(node, Provided):
        return {family(relation.name) for relation in node.packages}
    return set(map(family, (*node.debian.dev, *node.debian.runtime)))
