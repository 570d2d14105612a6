"""`graphs/NAME.status`: how far each component has really been taken."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import lock_path, read_lock, with_commits
from rocstack.catalog.resolve import load_stack
from rocstack.graph.ordering import closure
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource, Provided, Source, Stack
from rocstack.sources.folder_digest import tree_digest
from rocstack.store.cache import default_cache_dir
from rocstack.store.legacy import first_status_key
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of
from rocstack.util.keys import METHOD, key_of

DERIVED, BUILT, STAND_IN, NOT_BUILT, PROVIDED = (
    "derived",
    "built",
    "built with a stand-in source",
    "not built",
    "provided",
)
_LEVELS = (NOT_BUILT, STAND_IN, BUILT, DERIVED)


@dataclass(frozen=True)
class Status:
    """How far a component has been taken, and by which version of the method."""

    level: str
    method: int = METHOD

    def __str__(self) -> str:
        return self.level if self.method >= METHOD else f"{self.level} (older method)"

    @property
    def is_current(self) -> bool:
        return self.level != NOT_BUILT and self.method >= METHOD


@dataclass(frozen=True)
class OtherBuild:
    """A build of the same manifest at another version, which another graph has on record."""

    graph: str
    version: str
    status: Status


def with_locked_commits(files: CatalogFiles, stack: Stack) -> Stack:
    """`stack` with the commits that builds get. For questions, which a bad lock does not stop."""
    try:
        lock = read_lock(lock_path(files, stack))
    except InputError:
        return stack
    return with_commits(stack, lock.sources) if lock else stack


def recorded_statuses(files: CatalogFiles, stack: Stack) -> dict[str, Status]:
    """A record counts only while the recipe and the lists are those that it was written for."""
    record = _StatusFile(files, stack)
    return {name: record.status(name) for name in stack.nodes}


def graph_status(statuses: Mapping[str, Status]) -> Status:
    """That of its least proven component. An older method proves less than today's."""
    own = (status for status in statuses.values() if status.level != PROVIDED)
    return min(own, key=lambda s: (s.is_current, _LEVELS.index(s.level)), default=Status(NOT_BUILT))


def other_builds(
    files: CatalogFiles, stack: Stack, names: Iterable[str]
) -> dict[str, list[OtherBuild]]:
    """By component, the other versions that were built from their real sources."""
    versions = {n: node.version for n in names if isinstance(node := stack.nodes[n], Component)}
    found: dict[str, list[OtherBuild]] = {}
    for graph in files.paths("graphs"):
        entries = _entries(_path(files, graph))
        shared = [n for n in versions if n in entries and entries[n].get("version") != versions[n]]
        if not shared:
            continue
        # A fault in another graph is no reason to refuse a question about this one.
        with suppress(InputError):
            other = load_stack(files, graph)
            record = _StatusFile(files, other)
            for name in shared:
                built = other.nodes.get(name)
                if isinstance(built, Component) and built.version != versions[name]:
                    status = record.status(name)
                    if status.level in (BUILT, DERIVED):
                        found.setdefault(name, []).append(OtherBuild(graph, built.version, status))
    return found


def write_statuses(files: CatalogFiles, stack: Stack, statuses: Mapping[str, Status]) -> Path:
    """An entry of an older method stays until today's method has built the component."""
    record = _StatusFile(files, stack)
    entries = {}
    for name, node in stack.nodes.items():
        status = statuses[name]
        if not status.is_current and (before := record.status(name)).method < METHOD:
            status = before
        if isinstance(node, Component) and status.level != NOT_BUILT:
            entries[name] = {
                "status": status.level,
                "method": status.method,
                "version": node.version,
                "recipe": record.key(name, status.method),
            }
    content = {"container": stack.container.name, "components": entries}
    write_record(record.path, content, durable=True)
    return Path(os.path.relpath(record.path))


class _StatusFile:
    """A graph's entries, held against its components as they stand now."""

    def __init__(self, files: CatalogFiles, stack: Stack) -> None:
        self.path = _path(files, stack.name)
        self._entries = _entries(self.path)
        self._stack = with_locked_commits(files, _with_own_extras(files, stack))
        self._edges = stack.edges()
        self._recipes: dict[str, object] = {}

    def status(self, name: str) -> Status:
        if isinstance(self._stack.nodes[name], Provided):
            return Status(PROVIDED)
        entry = self._entries.get(name, {})
        level, method = entry.get("status"), entry.get("method", 1)
        # A source that cannot be read is not the one that was built.
        with suppress(InputError, OSError):
            is_usable = level in _LEVELS and isinstance(method, int)
            if is_usable and entry.get("recipe") == self.key(name, method):
                return Status(str(level), method)
        return Status(NOT_BUILT)

    def key(self, name: str, method: int) -> str:
        """Of the component's recipe and lists, and of the recipes below it."""
        component, container = self._stack.nodes[name], self._stack.container
        assert isinstance(component, Component)
        if method == 1:
            return first_status_key(self._stack, component)
        return key_of(
            [
                [container.name, container.distribution, container.suite],
                {each: self._recipe(each) for each in closure(self._edges, [name])},
                sorted(component.needs),
                sorted(map(str, component.build_depends)),
                sorted(map(str, component.build_conflicts)),
            ]
        )

    def _recipe(self, name: str) -> object:
        if name not in self._recipes:
            node = self._stack.nodes[name]
            if isinstance(node, Provided):
                self._recipes[name] = sorted(map(str, node.packages))
            else:
                inputs = recipe_for(node, self._stack).inputs(self._identity, sha256_of)
                self._recipes[name] = [node.version, bool(node.stand_in), inputs]
        return self._recipes[name]

    def _identity(self, source: Source) -> str:
        """It is the same in every checkout, and takes no cache."""
        if isinstance(source, Archive):
            return (source.tree or source.sha256).lower()
        if isinstance(source, GitSource):
            return key_of([source.commit or source.ref, source.sparse, source.submodules])
        if not source.path.is_dir():
            return sha256_of(source.path)
        # A source may hold this very file, or the cache.
        holds_file = self.path.is_relative_to(source.path)
        without = self.path if holds_file else default_cache_dir().resolve()
        return tree_digest(source.path, without=without)


def _with_own_extras(files: CatalogFiles, stack: Stack) -> Stack:
    """A build with a stand-in for an extra source goes on record for the manifest's recipe."""
    replaced = [n for n in stack.nodes.values() if isinstance(n, Component) and n.stand_in]
    own = load_stack(files, stack.name).nodes if replaced else {}
    nodes = dict(stack.nodes)
    for node in replaced:
        if isinstance(plain := own[node.name], Component) and plain.source == node.source:
            extras = plain.extra_sources
            nodes[node.name] = replace(node, extra_sources=extras, stand_in=plain.stand_in)
    return replace(stack, nodes=nodes)


def _path(files: CatalogFiles, graph: str) -> Path:
    return files.path("graphs", graph).with_suffix(".status")


def _entries(path: Path) -> dict[str, dict[str, Any]]:
    entries = (read_record(path) or {}).get("components")
    if not isinstance(entries, dict):
        return {}
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}
