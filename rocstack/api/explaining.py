"""Why a component needs something. This is apart from deriving.py so that it loads quickly."""

from dataclasses import dataclass
from itertools import islice

from rocstack.derive.recall import Known, Recall
from rocstack.graph.ordering import closure
from rocstack.graph.paths import chains
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError


@dataclass(frozen=True)
class Ways:
    """The chains of edges from one component to another, shortest first."""

    chains: list[list[str]]
    has_more: bool
    # Whether the second component needs the first, and whether the tests' edges lead to it.
    is_reversed: bool
    is_for_tests: bool


def ways(stack: Stack, name: str, needed: str, limit: int, *, tests: bool) -> Ways:
    if name == needed:
        raise InputError(f"both names stand for '{name}'", hint="name two components", kind="usage")
    edges = stack.edges(tests=tests)
    found = [list(chain) for chain in islice(chains(edges, name, needed), limit + 1)]
    is_for_tests = needed in closure(stack.edges(tests=True), [name])
    return Ways(found[:limit], len(found) > limit, name in closure(edges, [needed]), is_for_tests)


def stored_results(stack: Stack, name: str) -> Known:
    """What the cache holds on a component as it stands now."""
    recall = Recall.of_default_cache(stack)
    return recall.known(name) if recall else Known()
