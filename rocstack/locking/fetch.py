"""Filling the cache with all that building and deriving need from the network."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from rocstack.building.schedule import run_graph
from rocstack.catalog.lock import named_sources, require_fit
from rocstack.distro.plan import Plan
from rocstack.execution.workspace import Workspace
from rocstack.locking.closure import components_for, package_closure
from rocstack.model.stack import LocalSource, Stack
from rocstack.store.areas import Area
from rocstack.store.records import write_record
from rocstack.tracing.program import tracer_program
from rocstack.util.errors import RocstackError
from rocstack.util.keys import key_of

_SOURCES_AT_ONCE = 4


@dataclass(frozen=True)
class FetchResult:
    """What `fetch` got.

    `sources` has, for each component, the error that kept its sources away, if any.
    """

    sources: dict[str, RocstackError | None]
    packages: int
    package_bytes: int


def fetch_stack(
    workspace: Workspace, stack: Stack, names: Sequence[str], *, tests: bool = False
) -> FetchResult:
    """A source that cannot be had does not keep the others, or the packages, from coming."""
    components = {c.name: c for c in components_for(stack, names, tests=tests)}
    for component in components.values():
        require_fit(stack, component, tests=tests)
    debs = package_closure(workspace, stack, list(components.values()), tests=tests)
    workspace.reporter.working(stack.name, f"fetching {len(debs)} packages")
    workspace.roots(stack.container).download(Plan({deb.sha256: deb for deb in debs}, {}))
    tracer_program(workspace.cache, workspace.roots(stack.container))
    workspace.reporter.finished(stack.name)

    def fetch_sources(name: str) -> None:
        for source in named_sources(components[name]).values():
            if not isinstance(source, LocalSource):
                workspace.sources(stack.container).tree(source)
        if components[name].wheels:
            workspace.sources(stack.container).wheels(components[name].wheels)

    unordered = dict.fromkeys(components, ())
    failures = run_graph(
        workspace, unordered, fetch_sources, keep_going=True, width=_SOURCES_AT_ONCE
    )
    # The size limit spares these until the same components are fetched again.
    cache, graph = workspace.cache, stack.location and os.path.abspath(stack.location.file)
    key = key_of([graph, stack.container.name, sorted(components), tests])
    write_record(cache.path(Area.FETCHED, f"{key}.json"), {"entries": sorted(cache.used)})
    return FetchResult(failures, len(debs), sum(deb.size for deb in debs))
