"""Build order, waves and cycles. `Edges` maps each name to the names that it needs.

networkx does all searches but those that run on a whole archive and at each start: `closure`,
`strong_components` and `paths.shortest_path`. There it is measured to be too slow
(benchmarks/order_speed.py).
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from rocstack.util.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

Edges = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Ordering:
    """A build order, as waves.

    `cycles` holds each set of names that need each other; its members share a wave.
    """

    waves: list[list[str]]
    cycles: list[list[str]]

    @property
    def order(self) -> list[str]:
        return [name for wave in self.waves for name in wave]

    def to_json(self) -> dict[str, object]:
        return {"order": self.order, "waves": self.waves, "cycles": self.cycles}


def closure(edges: Edges, names: Iterable[str]) -> dict[str, Sequence[str]]:
    """The part of `edges` that `names` need, directly or not, themselves included."""
    found: dict[str, Sequence[str]] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in found:
            found[name] = edges[name]
            pending.extend(edges[name])
    return found


def digraph(edges: Edges) -> "nx.DiGraph[str]":
    """An arrow points from a name to what it needs."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(sorted(edges))
    graph.add_edges_from((name, need) for name in sorted(edges) for need in sorted(edges[name]))
    return graph


def reverse(edges: Edges) -> dict[str, list[str]]:
    """Each name with those that need it."""
    users: dict[str, list[str]] = {name: [] for name in edges}
    for name, needs in edges.items():
        for need in needs:
            users[need].append(name)
    return users


def restrict(edges: Edges, names: Iterable[str]) -> dict[str, list[str]]:
    """Only `names`, and the edges between them."""
    kept = dict.fromkeys(names)
    return {name: [need for need in edges[name] if need in kept] for name in kept}


def strong_components(edges: Edges) -> Iterator[list[str]]:
    """Each set of names that need each other, or single name, after all that it needs.

    Tarjan's algorithm without recursion, on `edges` as they are.
    """
    finished = len(edges)
    lowest: dict[str, int] = {}
    unfinished: list[str] = []
    for root in edges:
        if root in lowest:
            continue
        lowest[root] = 0
        unfinished.append(root)
        path = [(root, 0, iter(edges[root]))]
        while path:
            name, position, needs = path[-1]
            low = lowest[name]
            for need in needs:
                if (reach := lowest.get(need)) is None:
                    lowest[name], lowest[need] = low, len(unfinished)
                    path.append((need, len(unfinished), iter(edges[need])))
                    unfinished.append(need)
                    break
                if reach < low:
                    low = reach
            else:
                path.pop()
                lowest[name] = low
                if low == position:
                    members = unfinished[position:]
                    del unfinished[position:]
                    for member in members:
                        lowest[member] = finished
                    yield members
                else:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], low)


def order(edges: Edges, only: Container[str] | None = None) -> Ordering:
    """Waves sorted by name, so that the order of files and lists makes no difference.

    With `only`, the other names pass needs on, but take no wave and are not listed.
    """
    waves: list[list[str]] = []
    cycles: list[list[str]] = []
    wave_of = dict.fromkeys(edges, -1)
    for members in strong_components(edges):
        listed = members if only is None else [name for name in members if name in only]
        needs = edges[members[0]] if len(members) == 1 else chain(*map(edges.__getitem__, members))
        wave = max(map(wave_of.__getitem__, needs), default=-1) + bool(listed)
        for name in members:
            wave_of[name] = wave
        if not listed:
            continue
        if wave == len(waves):
            waves.append([])
        waves[wave] += listed
        if len(members) > 1 or members[0] in edges[members[0]]:
            cycles.append(sorted(listed))
    return Ordering([sorted(wave) for wave in waves], sorted(cycles))


def among(edges: Edges, names: Iterable[str]) -> dict[str, list[str]]:
    """As `restrict`, but a need that passes through other names still orders its two ends.

    Such a need is left out where it runs both ways, so it never adds a cycle.
    """
    kept = restrict(edges, names)
    nearest: dict[str, set[str]] = {}
    for members in strong_components(closure(edges, kept)):
        needs = {need for name in members for need in edges[name] if need in nearest}
        below = set[str]().union(*(nearest[need] for need in needs))
        named = {name for name in members if name in kept}
        for name in named:
            kept[name] = sorted(below.union(kept[name]))
        nearest |= dict.fromkeys(members, named or below)
    return kept


def cycle_error(edges: Edges, members: Sequence[str]) -> InputError:
    """An error that walks once round a cycle among `members`."""
    import networkx as nx

    steps = nx.find_cycle(digraph(edges).subgraph(members), min(members))
    walk = [step[0] for step in steps] + [steps[0][0]]
    return InputError(
        "dependency cycle: " + " -> ".join(walk),
        kind="cycle",
        hint="drop one of these needs, move it to test-needs, or --provide one of the components",
    )


def require_acyclic(edges: Edges) -> None:
    if cycles := order(edges).cycles:
        raise cycle_error(edges, cycles[0])
