"""Loading graphs, and listing, showing and checking what they hold."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import with_lock
from rocstack.catalog.resolve import DEFAULT_GRAPH, Choices, load_container, load_stack
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource, Source, Stack
from rocstack.util.errors import RocstackError
from rocstack.util.reporter import Reporter
from rocstack.util.urls import public_url

if TYPE_CHECKING:
    from rocstack.execution.machine import Settings


def load(
    graph: str = DEFAULT_GRAPH,
    project: str | PathLike[str] = ".",
    *,
    container: str | None = None,
    gpu: str | Iterable[str] = (),
    prefix: str | None = None,
    sources: Mapping[str, str | PathLike[str]] | None = None,
    build: str | Iterable[str] = (),
    provide: str | Iterable[str] = (),
    on: str | PathLike[str] | None = None,
    locked: bool = True,
) -> Stack:
    """A graph and its lock, with the files in `project` laid over the shipped ones.

    The other arguments are the command line's options of the same names.
    """
    files = CatalogFiles(Path(project))
    choices = Choices.given(container, build, provide, sources or {}, gpu, prefix)
    choices = replace(choices, folders=() if on is None else (fspath(on),))
    stack = load_stack(files, graph, choices)
    return with_lock(files, stack) if locked else stack


def check(files: CatalogFiles, graph: str | None, *, locked: bool = True) -> list[RocstackError]:
    """The problems in all files, and in how one graph or each fits together and fits its locks."""
    from rocstack.catalog.check import find_problems

    if graph:
        files.path("graphs", graph)
    return [*find_problems(files, [graph] if graph else [], locked=locked)]


def check_packages(stack: Stack, settings: "Settings", reporter: Reporter) -> list[RocstackError]:
    """The components whose system packages do not exist, or do not install together."""
    from rocstack.building.preflight.resolvable import unresolvable
    from rocstack.session import open_session

    with open_session(settings, reporter) as workspace:
        return unresolvable(workspace, stack)


def components(files: CatalogFiles, stack: Stack) -> list[dict[str, Any]]:
    statuses = _statuses(files, stack, stack.nodes)
    return [
        {"name": name, "version": getattr(node, "version", ""), "summary": node.summary}
        | statuses[name]
        for name, node in stack.nodes.items()
    ]


def graphs(files: CatalogFiles) -> list[dict[str, Any]]:
    from rocstack.catalog.status import graph_status, recorded_statuses

    def row(stack: Stack) -> dict[str, Any]:
        statuses = recorded_statuses(files, stack)
        counts = sorted(Counter(map(str, statuses.values())).items())
        return {
            "name": stack.name,
            "container": stack.container.name,
            "status": str(graph_status(statuses)),
            "components": ", ".join(f"{count} {status}" for status, count in counts),
        }

    return [row(load_stack(files, name)) for name in files.paths("graphs")]


def containers(files: CatalogFiles) -> list[dict[str, Any]]:
    found = (load_container(files, name) for name in files.paths("containers"))
    return [{"name": each.name, "suite": each.suite, "summary": each.summary} for each in found]


def show(files: CatalogFiles, stack: Stack, name: str) -> dict[str, Any]:
    """A component as the graph resolves it."""
    node = stack.nodes[stack.canonical(name)]
    facts = {"name": node.name, "summary": node.summary, "aliases": list(node.aliases)}
    facts |= _statuses(files, stack, [node.name])[node.name]
    if isinstance(node, Component):
        return facts | _recipe_facts(stack, node)
    folder = {"folder": str(node.folder.path)} if node.folder else {}
    return facts | {"packages": list(map(str, node.packages))} | folder


def _statuses(files: CatalogFiles, stack: Stack, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    from rocstack.catalog.status import NOT_BUILT, PROVIDED, other_builds, recorded_statuses

    statuses = recorded_statuses(files, stack)
    others = other_builds(files, stack, [n for n in names if statuses[n].level == NOT_BUILT])
    return {
        name: {
            "status": str(status),
            "method": None if status.level in (NOT_BUILT, PROVIDED) else status.method,
            "built_at": [
                {"version": other.version, "graph": other.graph, "status": str(other.status)}
                for other in others.get(name, ())
            ],
        }
        for name, status in statuses.items()
    }


def _recipe_facts(stack: Stack, component: Component) -> dict[str, object]:
    return {
        "version": component.version,
        "manifest": str(component.location),
        "homepage": component.homepage,
        "license": component.license,
        "source": _described(component.source),
        "stand_in": component.stand_in,
        "extra_sources": [
            f"{name}: {line}"
            for name, source in component.extra_sources.items()
            for line in _described(source)
        ],
        "placed": [f"{name} into {folder}" for name, folder in component.placed.items()],
        "git_describe": component.git_describe,
        "patches": [patch.name for patch in component.patches],
        "needs": list(component.needs),
        "runtime_needs": list(component.runtime_needs),
        "test_needs": list(component.test_needs),
        "build_depends": list(map(str, component.build_depends)),
        "build_conflicts": list(map(str, component.build_conflicts)),
        "gpu_targets": list(component.gpu.supported) if component.gpu else [],
        "commands": [shlex.join(step.argv) for step in recipe_for(component, stack).steps],
    }


def _described(source: Source) -> list[str]:
    if isinstance(source, Archive):
        return [*map(public_url, source.places), f"sha256 {source.sha256}"]
    if isinstance(source, GitSource):
        revision = f"commit {source.commit}" if source.commit else f"ref {source.ref}"
        return [public_url(source.url), revision]
    return [str(source.path)]
