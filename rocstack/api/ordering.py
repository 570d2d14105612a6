"""Build orders, and what depends on what."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rocstack.catalog.files import CatalogFiles
from rocstack.graph import ordering
from rocstack.graph.changes import declaring, input_paths, to_rebuild
from rocstack.graph.paths import transitive_reduction
from rocstack.model.stack import Component, Stack


def waves(stack: Stack, components: Iterable[str] = ()) -> list[list[str]]:
    """The components and what they need, in groups that can be built side by side."""
    edges = ordering.closure(stack.edges(), stack.select(components))
    ordering.require_acyclic(edges)
    return ordering.order(edges).waves


def relatives(
    edges: ordering.Edges, names: Iterable[str], *, users: bool, direct: bool
) -> tuple[list[str], set[str]]:
    """What `names` need or what needs them, in build order, and those that are one edge away."""
    followed = ordering.reverse(edges) if users else edges
    nearest = {other for name in names for other in followed[name]}
    found = nearest if direct else ordering.closure(followed, nearest)
    return [name for name in ordering.order(edges).order if name in found], nearest


def affected(
    stack: Stack, files: CatalogFiles, names: Sequence[str], changed: Sequence[Path | str]
) -> tuple[ordering.Edges, dict[str, str], list[Path | str]]:
    """The edges of what to rebuild, the reason for each, and those of `changed` that nothing uses.

    `changed` are files, folders and the distribution's packages.
    """
    causes, unused = {stack.canonical(name): "changed" for name in names}, []
    for what in changed:
        users = _reading(stack, files, what) if isinstance(what, Path) else declaring(stack, what)
        causes |= {name: f"uses {what}" for name in users if name not in causes}
        unused += [] if users else [what]
    edges = to_rebuild(stack, causes)
    reasons = {name: causes.get(name) or f"needs {', '.join(edges[name])}" for name in edges}
    return edges, reasons, unused


def edges_to_draw(
    stack: Stack, names: Iterable[str], *, tests: bool, all_edges: bool
) -> ordering.Edges:
    edges = ordering.closure(stack.edges(tests=tests), stack.select(names))
    if all_edges:
        return edges
    # A test edge must not make a build edge look redundant.
    building = transitive_reduction(ordering.closure(stack.edges(), edges))
    reduced = transitive_reduction(edges) if tests else building
    return {name: sorted({*building[name], *reduced[name]}) for name in edges}


def _reading(stack: Stack, files: CatalogFiles, path: Path) -> list[str]:
    """The components whose build reads `path`, or something in that folder."""
    shared = [files.path("graphs", stack.name), files.path("containers", stack.container.name)]
    path = path.resolve()
    return [
        name
        for name, node in stack.nodes.items()
        if isinstance(node, Component)
        for used in map(Path.resolve, shared + input_paths(node))
        if path.is_relative_to(used) or used.is_relative_to(path)
    ]
