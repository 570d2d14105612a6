"""The graph algorithms against networkx and against brute force."""

from itertools import pairwise, permutations

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from rocstack.graph import ordering
from rocstack.graph.cuts import cheapest_cut, equally_cheap, without
from rocstack.graph.paths import chains, critical_path, shortest_loop, transitive_reduction

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)


@st.composite
def graphs(draw, acyclic=False, most=9):
    names = draw(st.permutations("abcdefghi"[: draw(st.integers(2, most))]))
    return {
        name: draw(st.lists(st.sampled_from(choices), unique=True, max_size=3)) if choices else []
        for position, name in enumerate(names)
        for choices in [names[:position] if acyclic else names]
    }


def pairs(edges):
    return {(name, need) for name in edges for need in edges[name]}


def wave_numbers(result):
    return {name: number for number, wave in enumerate(result.waves) for name in wave}


@seeded
@given(graphs())
def test_each_name_is_in_the_earliest_wave_after_its_needs(edges):
    result = ordering.order(edges)
    assert sorted(result.order) == sorted(edges)
    wave = wave_numbers(result)
    for members in nx.strongly_connected_components(nx.DiGraph(edges)):
        outside = [wave[need] for name in members for need in edges[name] if need not in members]
        assert {wave[name] for name in members} == {1 + max(outside, default=-1)}
        is_cycle = any(need in members for name in members for need in edges[name])
        assert (sorted(members) in result.cycles) == is_cycle


@seeded
@given(graphs())
def test_the_order_of_the_input_makes_no_difference(edges):
    backwards = {name: edges[name][::-1] for name in reversed(edges)}
    assert ordering.order(backwards) == ordering.order(edges)


def test_a_long_chain_needs_no_recursion():
    edges = {f"c{n}": [f"c{n + 1}"] for n in range(20_000)} | {"c20000": []}
    assert len(ordering.order(edges).waves) == 20_001


@seeded
@given(graphs(), st.sets(st.sampled_from("abcdefghi")))
def test_a_selection_keeps_every_one_way_need_and_gains_no_cycle(edges, names):
    names &= edges.keys()
    result = ordering.order(ordering.among(edges, names))
    assert set(result.order) == names
    assert result.cycles == ordering.order(ordering.restrict(edges, names)).cycles
    graph, wave = nx.DiGraph(edges), wave_numbers(result)
    for name, need in permutations(names, 2):
        if nx.has_path(graph, name, need) and not nx.has_path(graph, need, name):
            assert wave[need] < wave[name]


@seeded
@given(graphs())
def test_reduction_keeps_what_reaches_what(edges):
    reduced = transitive_reduction(edges)
    assert pairs(reduced) <= pairs(edges)
    for name in edges:
        assert ordering.closure(reduced, [name]).keys() == ordering.closure(edges, [name]).keys()


@seeded
@given(graphs(acyclic=True))
def test_reduction_leaves_no_edge_that_could_go(edges):
    left = pairs(transitive_reduction(edges))
    for name, need in left:
        assert need not in ordering.closure(without(left, [(name, need)]), [name])


@seeded
@given(graphs(acyclic=True), st.dictionaries(st.sampled_from("abcdefghi"), st.integers(0, 50)))
def test_no_chain_is_slower_than_the_critical_path(edges, seconds):
    def slowest(name):
        return seconds.get(name, 0) + max(map(slowest, edges[name]), default=0)

    path = critical_path(edges, seconds)
    assert path.seconds == max(map(slowest, edges))
    assert path.seconds == sum(seconds.get(name, 0) for name in path.names)
    assert all(need in edges[name] for need, name in pairwise(path.names))
    assert path.unrecorded == sorted(edges.keys() - seconds.keys())


@seeded
@given(graphs(most=6))
def test_chains_and_loops_come_shortest_first(edges):
    graph = nx.DiGraph(edges)
    found = list(chains(edges, "a", "b"))
    assert sorted(found) == sorted(nx.all_simple_paths(graph, "a", "b"))
    assert found == sorted(found, key=len)
    loop = shortest_loop(edges, "a") or []
    assert len(loop) == min((len(c) for c in nx.simple_cycles(graph) if "a" in c), default=0)
    assert set(pairwise(loop + loop[:1])) <= pairs(edges)


@seeded
@given(graphs(most=6), st.randoms(use_true_random=False))
def test_no_order_allows_a_cheaper_cut(edges, random):
    costs = {edge: random.choice([1, 1, 2, 7]) for edge in sorted(pairs(edges))}
    cut = cheapest_cut(costs)
    assert cut.proven
    assert not ordering.order(without(costs, cut.edges)).cycles
    assert sum(costs[edge] for edge in cut.edges) == min(
        sum(cost for (name, need), cost in costs.items() if line.index(need) >= line.index(name))
        for line in permutations(edges)
    )
    for tie in equally_cheap(costs, cut):
        assert costs[tie] == costs[cut.edges[0]]
        assert not ordering.order(without(costs, [tie])).cycles


def test_a_search_that_gives_up_says_so_and_still_breaks_every_cycle():
    costs = {(f"n{n}", f"n{(n + step) % 11}"): 1 for n in range(11) for step in (1, 3, 4)}
    cut = cheapest_cut(costs, effort=10)
    assert not cut.proven
    assert not ordering.order(without(costs, cut.edges)).cycles
