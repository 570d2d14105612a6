"""What can be ruled out before any build starts."""

from dataclasses import replace

from rocstack.building.buildable import ComponentBuild
from rocstack.building.planner import Planner
from rocstack.building.preflight.compatibility import check_compatible
from rocstack.building.preflight.folder_checks import check_folders
from rocstack.catalog.lock import require_fit
from rocstack.distro.plan import Plan
from rocstack.execution.workspace import Workspace
from rocstack.model.gpu import check_targets
from rocstack.model.stack import Component, LocalSource, Stack
from rocstack.store.areas import Area
from rocstack.store.records import read_record, write_record
from rocstack.util.keys import key_of


def check_before_building(
    workspace: Workspace,
    planner: Planner,
    stack: Stack,
    component: Component,
    *,
    fetch: bool = True,
) -> None:
    """Without `fetch`, a check that would have to download something is left out."""
    require_fit(stack, component)
    check_folders(workspace, stack, component)
    if component.gpu:
        check_targets(component.name, stack.targets(component.gpu), component.gpu.supported)
    if not fetch and not planner.roots.is_ready():
        return
    if component.incompatible:
        check_compatible(workspace, stack, component)
    if component.patches and (fetch or _has_sources(workspace, stack, component)):
        check_patches(workspace, planner, ComponentBuild.of(component, stack), keep=fetch)


def _has_sources(workspace: Workspace, stack: Stack, component: Component) -> bool:
    sources = workspace.sources(stack.container)
    return not component.wheels and all(
        isinstance(each, LocalSource)
        or workspace.cache.path(Area.SOURCES, sources.identity(each)).is_dir()
        for each in (component.source, *component.extra_sources.values())
    )


def check_patches(
    workspace: Workspace, planner: Planner, buildable: ComponentBuild, *, keep: bool = True
) -> None:
    """With `keep`, a patch that fails can be mended in a shell."""
    spec = planner.spec(buildable, Plan({}, {}))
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
        failure = runner.build(planner.roots.base.root, log).failure
        workspace.reporter.finished(spec.name)
        if failure:
            failure.error.log = str(log)
            if keep:
                keep_failed(workspace, spec, runner, failure)
            raise failure.error
    write_record(passed, {})
