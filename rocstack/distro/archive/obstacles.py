"""Which source packages cannot be built, because their build dependencies cannot be installed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from rocstack.distro.archive.packages_index import BinaryStanza, fits, parse_entry
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.model.relations import Alternative, Relation

# A binary package's name and version, or a source's name and nothing.
_Node = tuple[str, str]
_SHARED_LIBRARY = re.compile(r"lib.*\d(?:t64|v5|[a-z])?")


@dataclass(frozen=True)
class Obstacle:
    """An entry that cannot be installed. The Depends of `chain` lead to what is `lacking`."""

    field: str
    entry: str
    chain: tuple[str, ...]
    lacking: str
    reason: str

    def __str__(self) -> str:
        way = f"{' -> '.join(self.chain)} depends on {self.lacking}, and " if self.chain else ""
        return f"{self.field}: {self.entry}: {way}{self.reason}"


@dataclass(eq=False)
class _Need:
    """A relation, with all that could satisfy it, and the nodes that have it."""

    relation: Relation
    offers: list[_Node]
    users: list[_Node]


class Obstacles:
    """The search among `names`. Conflicts are not read.

    What one of `rebuilt` is about to build counts as there. With `relinks`, its binaries also lose
    their Depends on shared libraries that are gone.
    """

    def __init__(
        self,
        graph: SourceGraph,
        names: Collection[str],
        rebuilt: Collection[str],
        *,
        relinks: bool = False,
    ) -> None:
        self._graph, self._rebuilt, self._relinks = graph, rebuilt, relinks
        self._needs: dict[str, _Need] = {}
        self._offered: dict[_Node, list[_Need]] = {(name, ""): [] for name in names}
        self._pending: list[BinaryStanza] = []
        # For each node that cannot be had, the need that first showed it.
        self._broken: dict[_Node, _Need] = {}
        self._lost: Counter[_Need] = Counter()
        entries = {name: list(self._entries(name)) for name in names}
        while self._pending:
            self._read_depends(self._pending.pop())
        self._spread(need for need in self._needs.values() if not need.offers)
        found = {name: list(self._obstacles(entries[name])) for name in sorted(names)}
        self.unbuildable = {name: each for name, each in found.items() if each}

    def blocked(self) -> dict[str, list[str]]:
        """The other sources that need a binary which only an unbuildable one would build."""
        done: set[_Node] = set()
        while sources := [node for node in self._broken if not node[1] and node not in done]:
            done.update(sources)
            self._spread([need for node in sources for need in self._without(node)])
        waiting = sorted(node for node in done if node[0] not in self.unbuildable)
        return {node[0]: [self._source_behind(self._broken[node])] for node in waiting}

    def _entries(self, name: str) -> Iterator[tuple[str, _Need]]:
        for field, text in self._graph.entry_texts(name):
            if need := self._needs.get(key := f":{text}"):
                need.users.append((name, ""))
            elif entry := self._graph.taken_from(text, name):
                need = self._add(key, entry, (name, ""))
            if need:
                yield field, need

    def _read_depends(self, package: BinaryStanza) -> None:
        node = package.name, package.version
        is_relinked = self._relinks and package.source in self._rebuilt
        for text in filter(None, map(str.strip, package.depends.split(","))):
            if is_relinked and _SHARED_LIBRARY.fullmatch(text.split()[0]):
                continue
            if need := self._needs.get(text):
                need.users.append(node)
            else:
                self._add(text, parse_entry(text, package), node)

    def _add(self, key: str, relation: Relation, user: _Node) -> _Need:
        need = self._needs[key] = _Need(relation, [], [user])
        for choice in relation.alternatives:
            for package in self._graph.binaries.offering(choice, self._graph.mode.architecture):
                need.offers.append(node := (package.name, package.version))
                if node not in self._offered:
                    self._offered[node] = []
                    self._pending.append(package)
            if (source := self._coming_from(choice)) and source in self._rebuilt:
                need.offers.append((source, ""))
        for node in need.offers:
            self._offered.setdefault(node, []).append(need)
        return need

    def _coming_from(self, choice: Alternative) -> str | None:
        """The source whose newest version would satisfy it, and has not been built yet."""
        graph = self._graph
        if not (source := graph.sources.get(graph.producers.get(choice.name, ""))):
            return None
        built = graph.binaries.packages.get(choice.name)
        if (built and built.source_version == source.version) or choice.name not in source.binaries:
            return None
        if choice.qualifier not in (None, "any"):
            return None
        is_built_here = source.restrictions(choice.name).applies(
            lambda name: name == "all" or graph.mode.is_architecture(name), graph.mode.profiles
        )
        return source.name if is_built_here and fits(choice, source, source.version) else None

    def _spread(self, unmet: Iterable[_Need]) -> None:
        """A binary that cannot be installed satisfies nothing."""
        pending = list(unmet)
        for need in pending:
            for node in need.users:
                if node not in self._broken:
                    self._broken[node] = need
                    pending += self._without(node) if node[1] else ()

    def _without(self, node: _Node) -> Iterator[_Need]:
        """The needs for which it was the last offer."""
        for need in self._offered[node]:
            self._lost[need] += 1
            if self._lost[need] == len(need.offers):
                yield need

    def _obstacles(self, entries: Iterable[tuple[str, _Need]]) -> Iterator[Obstacle]:
        for field, entry in entries:
            if self._lost[entry] == len(entry.offers):
                need, chain = entry, []
                while need.offers:
                    chain.append(need.offers[0][0])
                    need = self._broken[need.offers[0]]
                lack = need.relation
                yield Obstacle(field, str(entry.relation), tuple(chain), str(lack), self._why(lack))

    def _source_behind(self, need: _Need) -> str:
        """The first source that the search meets on the way down from this need."""
        pending = list(need.offers)
        for node in pending:
            if not node[1]:
                break
            pending += [each for each in self._broken[node].offers if each not in pending]
        return node[0]

    def _why(self, relation: Relation) -> str:
        choice, graph = relation.alternatives[0], self._graph
        package = graph.binaries.packages.get(choice.name)
        if package and choice.qualifier and fits(choice, package, package.version):
            foreign = "it is for another architecture"
            return "it is not Multi-Arch: allowed" if choice.qualifier == "any" else foreign
        if source := self._coming_from(choice):
            return f"{source} {graph.sources[source].version} would build it, but is not rebuilt"
        if package:
            return f"the index has version {package.version}"
        is_virtual = graph.binaries.is_provided(choice.name)
        return "nothing provides that version" if is_virtual else "nothing provides it"
