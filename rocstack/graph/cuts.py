"""The cheapest edges to cut so that no cycle is left: a minimum feedback arc set."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rocstack.graph.ordering import closure, order, restrict
from rocstack.graph.paths import shortest_loop

Edge = tuple[str, str]

# The problem is NP-hard. The search gives up after looking at about this many edges.
SEARCH_EFFORT = 300_000


@dataclass(frozen=True)
class Cut:
    """Edges whose removal leaves no cycle.

    `proven` says that no cheaper cut exists. Either way, none of its edges can be spared.
    """

    edges: list[Edge]
    proven: bool


def without(edges: Collection[Edge], cut: Collection[Edge]) -> dict[str, list[str]]:
    """Each name of `edges` with what it still needs after `cut`."""
    left: dict[str, list[str]] = {name: [] for edge in edges for name in edge}
    for edge in edges:
        if edge not in cut:
            left[edge[0]].append(edge[1])
    return left


def cheapest_cut(costs: Mapping[Edge, int], effort: int = SEARCH_EFFORT) -> Cut:
    """Branch and bound: some edge of a shortest cycle has to go, so try each in turn."""
    costs = dict(sorted(costs.items()))
    best = _spare_what_can_stay(costs, set(costs))
    best_cost = sum(costs[edge] for edge in best)
    # Of two names that need each other, one edge has to go: a lower bound on what is left to pay.
    pairs = {
        ((a, b), (b, a)): min(cost, costs[b, a])
        for (a, b), cost in costs.items()
        if a <= b and (b, a) in costs
    }
    # The edges cut so far, and those that an earlier branch has already tried.
    pending: list[tuple[frozenset[Edge], frozenset[Edge]]] = [(frozenset(), frozenset())]
    while pending and effort > 0:
        cut, kept = pending.pop()
        cost = sum(costs[edge] for edge in cut)
        effort -= len(pairs)
        if cost + sum(least for pair, least in pairs.items() if cut.isdisjoint(pair)) >= best_cost:
            continue
        left = without(costs, cut)
        cycles = order(left).cycles
        effort -= len(costs) * (1 + len(cycles[0]) if cycles else 1)
        if not cycles:
            best, best_cost = set(cut), cost
            continue
        inner = restrict(left, cycles[0])
        loop = min(filter(None, (shortest_loop(inner, name) for name in inner)), key=len)
        choices = sorted(_steps(loop) - kept, key=lambda edge: (costs[edge], edge))
        for position in reversed(range(len(choices))):
            pending.append((cut | {choices[position]}, kept.union(choices[:position])))
    return Cut(sorted(_spare_what_can_stay(costs, best)), proven=not pending)


def equally_cheap(costs: Mapping[Edge, int], cut: Cut) -> list[Edge]:
    """Where one edge is cut, the others that would do as well."""
    if len(cut.edges) != 1:
        return []
    ((name, need),) = cut.edges
    # An edge that ends every cycle lies on this one.
    loop = shortest_loop(without(costs, ()), name) or []
    return [
        edge
        for edge in sorted(_steps(loop) - {(name, need)})
        if costs[edge] == costs[name, need] and not order(without(costs, [edge])).cycles
    ]


def _steps(loop: list[str]) -> set[Edge]:
    return set(zip(loop, loop[1:] + loop[:1], strict=True))


def _spare_what_can_stay(costs: Mapping[Edge, int], cut: set[Edge]) -> set[Edge]:
    """Put edges back, the dearest first, unless they close a cycle."""
    left = without(costs, cut)
    needed = set()
    for name, need in sorted(cut, key=lambda edge: (costs[edge], edge), reverse=True):
        if name in closure(left, [need]):
            needed.add((name, need))
        else:
            left[name].append(need)
    return needed
