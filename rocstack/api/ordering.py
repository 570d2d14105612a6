"""Build orders, and what depends on what."""

from collections.abc import Iterable

from rocstack.graph import ordering
from rocstack.model.stack import Stack


def waves(stack: Stack, components: Iterable[str] = ()) -> list[list[str]]:
    """The components and what they need, in groups that can be built side by side."""
    edges = ordering.closure(stack.edges(), stack.select(components))
    ordering.require_acyclic(edges)
    return ordering.order(edges).waves
