"""The check of every component that a run has to build, before the first of them is compiled."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from rocstack.building.builder import Builder
from rocstack.building.preflight.resolvable import promised_packages
from rocstack.building.schedule import run_graph
from rocstack.distro.plan import Unsatisfiable
from rocstack.graph import ordering
from rocstack.model.relations import Relation
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import BuildError, MachineError, RocstackError
from rocstack.util.units import format_size

_AT_ONCE = 4


def problems_of_run(builder: Builder, components: Sequence[Component]) -> dict[str, RocstackError]:
    """Each component's first problem, whose notes name its others. This fetches the sources."""
    found = {each.name: list[RocstackError](_lacks(builder, each)) for each in components}
    # A lone component meets these problems at once anyway, and gets a fuller diagnosis then.
    if len(components) > 1:
        for name, error in (*_of_packages(builder, components), *_of_sources(builder, components)):
            found[name].append(error)
    for first, *others in filter(None, found.values()):
        first.notes += tuple(f"Also: {other.message}; {other.hint}" for other in others)
    return {name: errors[0] for name, errors in found.items() if errors}


def _lacks(builder: Builder, component: Component) -> Iterator[BuildError]:
    """What this machine has measured outweighs what the manifest states."""
    workspace, last = builder.workspace, builder.journal.latest(component.name).measures
    if workspace.settings.scheduler:
        return
    memory = max(component.least_memory or 0, component.memory_per_job or 0)
    disk = component.disk or 0
    if last:
        memory, disk = min(memory, last.peak_memory), min(disk, last.disk)
    if memory > (allowed := workspace.budget.memory):
        yield BuildError(
            f"it needs {format_size(memory)} of memory, and this run has {format_size(allowed)}",
            kind="out-of-memory",
            hint="raise --memory, use a larger machine, or lower 'memory-per-job' and "
            "'estimate: memory' in its manifest",
            location=component.location,
        )
    if disk > (free := shutil.disk_usage(workspace.cache.folder).free):
        yield BuildError(
            f"it needs {format_size(disk)} of disk, and {format_size(free)} is free",
            kind="disk-full",
            hint="run 'rocstack cache prune', point ROCSTACK_CACHE_DIR at a larger disk, or lower "
            "'estimate: disk' in its manifest",
            location=component.location,
        )


def _of_packages(
    builder: Builder, components: Sequence[Component]
) -> Iterator[tuple[str, RocstackError]]:
    """Most lists install together, and then one question to apt answers for all."""
    lists = {each.name: _from_distribution(builder.stack, each) for each in components}
    together = Requirements(
        tuple(relation for each in lists.values() for relation in each.relations),
        conflicts=tuple(relation for each in lists.values() for relation in each.conflicts),
    )

    def plan(requirements: Requirements, among: Sequence[Component]) -> None:
        needs = [need for component in among for need in component.needs]
        promised = promised_packages(builder.stack, needs, builder.roots.base.architecture)
        relations = (*requirements.relations, *(Relation.on(each.name) for each in promised))
        builder.planner.plan(replace(requirements, relations=relations), promised)

    try:
        with suppress(Unsatisfiable):
            plan(together, components)
            return
    except RocstackError as error:
        # There is no base or no index, which is the same for all.
        yield components[0].name, error
        return
    for component in components:
        try:
            plan(lists[component.name], [component])
        except (Unsatisfiable, MachineError) as error:
            error.location = error.location or component.location
            yield component.name, error


def _from_distribution(stack: Stack, component: Component) -> Requirements:
    """Its lists, without what only the components and folders below it can supply."""
    own: set[str] = set()
    relations: list[Relation] = [*component.build_depends]
    for name in ordering.closure(stack.edges(), component.needs):
        if not isinstance(node := stack.nodes[name], Provided):
            own |= {node.package, *node.debian.runtime, *node.debian.dev, *node.debian.provides}
        elif name in component.needs and not node.folder:
            relations += node.packages
    kept = (each for each in relations if own.isdisjoint(a.name for a in each.alternatives))
    return Requirements(tuple(kept), conflicts=component.build_conflicts)


def _of_sources(
    builder: Builder, components: Sequence[Component]
) -> Iterator[tuple[str, RocstackError]]:
    by_name = {each.name: each for each in components}
    sources = builder.workspace.sources(builder.stack.container)

    def fetch(name: str) -> RocstackError | None:
        component = by_name[name]
        try:
            for source in (*component.extra_sources.values(), component.source):
                sources.pin(source)
                tree = sources.tree(source).path
            if component.wheels:
                sources.wheels(component.wheels)
        except RocstackError as error:
            return error
        return _missing_project(component, tree)

    unordered = dict.fromkeys(by_name, ())
    results = run_graph(builder.workspace, unordered, fetch, keep_going=True, width=_AT_ONCE)
    return ((name, error) for name, error in results.items() if error)


def _missing_project(component: Component, tree: Path) -> BuildError | None:
    """A patch or an extra source may bring the file, and then the build itself has to tell."""
    if not component.cmake:
        return None
    wanted = PurePosixPath(component.cmake.source_dir, "CMakeLists.txt")
    if (
        (tree / wanted).exists()
        or any(map(wanted.is_relative_to, component.placed.values()))
        or any(str(wanted).encode() in patch.read_bytes() for patch in component.patches)
    ):
        return None
    patterns = ("CMakeLists.txt", "*/CMakeLists.txt", "*/*/CMakeLists.txt")
    near = [
        str(file.parent.relative_to(tree)) for each in patterns for file in sorted(tree.glob(each))
    ]
    near.sort(key=lambda folder: PurePosixPath(folder).name.lower() != component.name)
    return BuildError(
        f"the source has no {wanted}",
        kind="wrong-path",
        hint=f"set 'cmake: source-dir' to the project's folder: {', '.join(near[:4])}"
        if near
        else "the source has no CMake project: build it with 'steps'",
        location=component.location,
    )
