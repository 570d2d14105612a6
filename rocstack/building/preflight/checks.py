"""What can be ruled out before any build starts."""

from dataclasses import replace

from rocstack.building.buildable import ComponentBuild
from rocstack.building.builder import Builder
from rocstack.catalog.lock import require_fit, stale
from rocstack.distro.plan import Plan
from rocstack.execution.machine import Machine
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.gpu import check_targets
from rocstack.model.relations import OPERATORS, Alternative
from rocstack.model.stack import Component, LocalSource, Provided, Stack
from rocstack.store.areas import Area
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.keys import key_of


def check_before_building(builder: Builder, component: Component, *, fetch: bool = True) -> None:
    """Without `fetch`, a check that would have to download something is left out."""
    workspace, stack = builder.workspace, builder.stack
    require_fit(stack, component, tests=False)
    _check_folders(workspace, stack, component)
    if component.gpu:
        check_targets(component.name, stack.targets(component.gpu), component.gpu.supported)
    if not fetch and not builder.roots.is_ready():
        return
    if component.incompatible:
        _check_compatible(workspace, stack, component)
    if component.patches and (fetch or _has_sources(workspace, stack, component)):
        check_patches(builder, ComponentBuild.of(component, stack), keep=fetch)


def _has_sources(workspace: Workspace, stack: Stack, component: Component) -> bool:
    sources = workspace.sources(stack.container)
    return not component.wheels and all(
        isinstance(each, LocalSource)
        or workspace.cache.path(Area.SOURCES, sources.identity(each)).is_dir()
        for each in (component.source, *component.extra_sources.values())
    )


def check_patches(builder: Builder, buildable: ComponentBuild, *, keep: bool = True) -> None:
    """With `keep`, a patch that fails can be mended in a shell."""
    workspace, spec = builder.workspace, builder.planner.spec(buildable, Plan({}, {}))
    placed = {folder: spec.inputs["extra source"][n] for n, folder in spec.recipe.placed.items()}
    key = key_of([spec.inputs["source"], spec.inputs["patches"], *([placed] if placed else [])])
    passed = workspace.cache.path(Area.PATCHES, f"{key}.json")
    if read_record(passed) is not None:
        return
    from rocstack.execution.failed import keep_failed
    from rocstack.execution.runner import Runner

    spec = replace(spec, recipe=replace(spec.recipe, steps=spec.recipe.steps[: len(spec.patches)]))
    log = workspace.cache.path(Area.LOGS, f"{spec.name}-patches.log")
    log.parent.mkdir(exist_ok=True)
    log.unlink(missing_ok=True)
    with workspace.cache.scratch() as scratch:
        runner = Runner(workspace, spec, scratch / "work")
        failure = runner.build(builder.roots.base.root, log).failure
        workspace.reporter.finished(spec.name)
        if failure:
            failure.error.log = str(log)
            if keep:
                keep_failed(workspace, spec, runner, failure)
            raise failure.error
    write_record(passed, {})


def folder_pin(digest: str) -> dict[str, str]:
    return {"from": "folder", "sha256": digest}


def _check_folders(machine: Machine, stack: Stack, component: Component) -> None:
    """Each has to be there, and to hold what a lock pins. A lock need not know of it."""
    lock = stack.container.lock
    for name in ordering.closure(stack.edges(), [component.name]) if stack.folders() else ():
        for folder in stack.folders([name]):
            now = folder_pin(machine.sources(stack.container).installed(folder).digest)
            pin = lock.sources.get(name, {}) if lock else {}
            if lock and pin.get("from") == "folder" and pin != now:
                raise stale(lock, f"{folder.path} does not hold the files that it pins")


def _check_compatible(workspace: Workspace, stack: Stack, component: Component) -> None:
    """Judge what apt would install to build and use `component`. It downloads no package."""
    relations = [*component.build_depends, *component.depends]
    for name in ordering.closure(stack.edges(), [component.name]):
        if isinstance(node := stack.nodes[name], Provided):
            relations += node.packages
    roots = workspace.roots(stack.container)
    versions = roots.versions(roots.resolve(relations))
    for entry in component.incompatible:
        for relation in entry.packages:
            for choice in relation.renamed(stack.container.rename).alternatives:
                if (version := versions.get(choice.name)) and _covers(choice, version):
                    raise BuildError(
                        f"{stack.container.name} has {choice.name} {version}, but {entry.reason}",
                        kind="incompatible",
                        hint="use a container with another version of that package (--container), "
                        f"or another version of {component.name}",
                        location=component.location,
                    )


def _covers(choice: Alternative, version: str) -> bool:
    from debian.debian_support import Version

    if choice.constraint is None:
        return True
    comparison, bound = choice.constraint
    return bool(OPERATORS[comparison](Version(version), Version(bound)))
