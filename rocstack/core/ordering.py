"""Build order, waves and cycles. `Edges` maps each name to the names that it needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocstack.core.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

Edges = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Ordering:
    """`cycles` holds each set of names that need each other; its members share a wave."""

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


def order(edges: Edges) -> Ordering:
    """Waves sorted by name, so that the order of files and lists makes no difference."""
    import networkx as nx

    condensed = nx.condensation(digraph(edges))
    members = {node: sorted(data["members"]) for node, data in condensed.nodes(data=True)}
    waves = [
        sorted(name for node in generation for name in members[node])
        for generation in nx.topological_generations(condensed.reverse(copy=False))
    ]
    cycles = [names for names in members.values() if len(names) > 1 or names[0] in edges[names[0]]]
    return Ordering(waves, sorted(cycles))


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
    # graphlib, because importing networkx would take a third of a cached build's time.
    import graphlib

    try:
        graphlib.TopologicalSorter(edges).prepare()
    except graphlib.CycleError as error:
        raise cycle_error(edges, error.args[1]) from None
