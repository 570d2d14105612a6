"""What needs a source package, what it needs, and why."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from rocstack.debian.source_cycles import in_build_order, needs_among
from rocstack.distro.archive.source_graph import BINARY, BuildDependency, SourceGraph
from rocstack.graph import ordering
from rocstack.graph.paths import shortest_path


@dataclass(frozen=True)
class Relatives:
    """Source packages in build order. `direct` are those that one edge reaches.

    `reached_from` has, for each of the others, a source one step nearer.
    """

    order: list[str]
    direct: set[str]
    reached_from: Mapping[str, str]


@dataclass(frozen=True)
class Step:
    """An edge from a source to a source or a binary package, with the entries that make it."""

    source: str
    need: str
    entries: list[BuildDependency]


def users_of(
    graph: SourceGraph, binaries: Collection[str], *, direct: bool, within: Collection[str] = ()
) -> Relatives:
    """The sources whose build installs one of `binaries`, and then those that need these."""
    nearest = graph.users(binaries)
    return _relatives(graph, nearest, direct, within, users=True)


def needs_of(
    graph: SourceGraph, names: Collection[str], *, direct: bool, within: Collection[str] = ()
) -> Relatives:
    """The sources of what the builds of `names` install, and then what these need."""
    nearest = [need for name in names for need in graph.needs(name)]
    return _relatives(graph, nearest, direct, within, users=False)


def explain(graph: SourceGraph, name: str, needed: str, targets: set[str]) -> list[Step]:
    """A short way from the source `name` to `needed`, whose binaries are `targets`, if any."""
    if entries := graph.entries(name, targets):
        return [Step(name, needed, entries)]
    edges = graph.edges([name])
    ends = {BINARY + binary for binary in targets}
    # Without a Packages index, the edges know no binary packages.
    ends |= {
        node for node in edges if node in graph.sources and targets.intersection(graph.named(node))
    }
    if not (path := shortest_path(edges, name, ends)):
        return []
    sources = [node for node in path if node in graph.sources]
    steps = [Step(a, b, graph.entries(a, graph.binaries_of(b))) for a, b in pairwise(sources)]
    return [*steps, Step(sources[-1], needed, graph.entries(sources[-1], targets))]


def _relatives(
    graph: SourceGraph, nearest: list[str], direct: bool, within: Collection[str], *, users: bool
) -> Relatives:
    """With `within`, no other source is listed or passed through."""
    first = set(nearest).intersection(within or graph.sources)
    reached_from = {name: name for name in sorted(first)}
    if not direct:
        edges = needs_among(graph, within) if within else graph.edges(graph.sources)
        followed = ordering.reverse(edges) if users else edges
        pending = list(reached_from)
        for node in pending:
            for other in followed.get(node, ()):
                if other not in reached_from:
                    reached_from[other] = node if node in graph.sources else reached_from[node]
                    pending.append(other)
    found = {name: before for name, before in reached_from.items() if name in graph.sources}
    return Relatives(in_build_order(graph, found), first, found)
