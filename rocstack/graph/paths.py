"""Paths through a graph: the longest in time, the shortest in edges, and the redundant."""

from collections import deque
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

from rocstack.graph.ordering import Edges, digraph, order


@dataclass(frozen=True)
class CriticalPath:
    """The slowest chain, in build order. `unrecorded` names count as no time at all."""

    names: list[str]
    seconds: float
    total_seconds: float
    unrecorded: list[str]


def critical_path(edges: Edges, seconds: Mapping[str, float]) -> CriticalPath:
    """No number of machines builds the acyclic `edges` faster than this chain takes."""
    # Every build asks for it, and loading networkx would add half to one with nothing to do.
    # Ties go to the chain of more names, which has more to lose to those with no record.
    finish: dict[str, tuple[float, int]] = {}
    waits_for: dict[str, str | None] = {}
    for name in order(edges).order:
        earlier = sorted(need for need in edges[name] if need in finish)
        slowest = waits_for[name] = max(earlier, key=finish.__getitem__, default=None)
        start, length = (0.0, 0) if slowest is None else finish[slowest]
        finish[name] = (start + seconds.get(name, 0.0), length + 1)
    chain: list[str] = []
    step = max(finish, key=finish.__getitem__, default=None)
    while step is not None:
        chain.append(step)
        step = waits_for[step]
    return CriticalPath(
        chain[::-1],
        finish[chain[0]][0] if chain else 0.0,
        sum(seconds.get(name, 0.0) for name in finish),
        sorted(name for name in edges if name not in seconds),
    )


def transitive_reduction(edges: Edges) -> dict[str, list[str]]:
    """`edges` without those that a longer path implies. The edges of a cycle all stay."""
    import networkx as nx

    condensed = nx.condensation(digraph(edges))
    reduced = nx.transitive_reduction(condensed)
    group = condensed.graph["mapping"]
    return {
        name: [
            need
            for need in needs
            if group[name] == group[need] or reduced.has_edge(group[name], group[need])
        ]
        for name, needs in edges.items()
    }


def chains(edges: Edges, start: str, end: str) -> Iterator[list[str]]:
    """Every way in which `start` needs another name `end`, the shortest first."""
    import networkx as nx

    graph = digraph(edges)
    if nx.has_path(graph, start, end):
        yield from nx.shortest_simple_paths(graph, start, end)


def shortest_loop(edges: Edges, start: str) -> list[str] | None:
    """The fewest names, from `start` on, of which each needs the next and the last `start`."""
    path = shortest_path(edges, start, {start})
    return path and path[:-1]


def shortest_path(edges: Edges, start: str, ends: Container[str]) -> list[str] | None:
    """From `start` to one of `ends`, over the fewest edges but at least one."""
    reached_from = {start: start}
    pending = deque([start])
    while pending:
        name = pending.popleft()
        for need in edges[name]:
            if need in ends:
                path = [name]
                while path[-1] != start:
                    path.append(reached_from[path[-1]])
                return [*path[::-1], need]
            if need not in reached_from:
                reached_from[need] = name
                pending.append(need)
    return None
