"""Configuring each component alone, on an installed ROCm or the distribution's packages."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.explain.explanation import explain_failure
from rocstack.building.preflight.checks import check_before_building
from rocstack.building.results import BuildResult, BuildResults, as_build_results
from rocstack.building.schedule import run_graph
from rocstack.catalog.lock import with_commits
from rocstack.execution.executor import RunRequest
from rocstack.execution.workspace import Workspace
from rocstack.model.build_warning import BuildWarning
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.util.errors import InputError
from rocstack.util.files import log_lines

_UNUSED = "Manually-specified variables were not used by the project:"


def configure_each(workspace: Workspace, stack: Stack, names: Sequence[str]) -> BuildResults:
    """None waits for another, and a failure stops none. Nothing is compiled or stored."""
    assert stack.catalog
    catalog, lock = stack.catalog, stack.container.lock

    def configure(name: str) -> BuildResult:
        try:
            # The lock has no packages for what the graph would build, so only its commits count.
            alone = with_commits(catalog.around(name), lock.sources if lock else {})
        except InputError as error:
            return _skipped(workspace, name, f"{error.message}; give an installed ROCm with --on")
        if not isinstance(component := alone.nodes[name], Component):
            return BuildResult("provided")
        if not component.cmake:
            return _skipped(workspace, name, "its 'steps' have no configure step of their own")
        return _configure(Builder(workspace, alone), component)

    outcomes = run_graph(workspace, dict.fromkeys(names, ()), configure, keep_going=True)
    return as_build_results(outcomes)


def _configure(builder: Builder, component: Component) -> BuildResult:
    workspace, stack, name = builder.workspace, builder.stack, component.name
    check_before_building(builder, component)
    spec = builder.spec(component)
    steps = spec.recipe.steps[: len(spec.patches) + 1]
    spec = replace(spec, recipe=replace(spec.recipe, steps=steps))
    log = workspace.cache.path(Area.LOGS, f"{name}-{spec.key[:8]}.configure.log")
    with workspace.cache.scratch() as output:
        request = RunRequest("trial", spec, "configuring", traceable=False)
        failure = workspace.executor.run(request, output, log).failure
    if failure:
        raise explain_failure(workspace, stack, builder.journal, spec, failure)
    assert component.cmake
    own = {*component.cmake.options, component.gpu and component.gpu.option}
    warnings = []
    if unknown := [option for option in _unused_options(log) if option in own]:
        message = f"the source does not use {', '.join(unknown)}; correct 'cmake: options'"
        warnings.append(BuildWarning("unused-option", message))
    workspace.warn([name], warnings)
    workspace.reporter.finished(name, "configured")
    return BuildResult("configured", warnings=warnings, log=log)


def _unused_options(log: Path) -> list[str]:
    """CMake lists them last, indented by four."""
    after = "".join(log_lines(log)).rpartition(_UNUSED)
    lines = after[2].lstrip("\n").splitlines() if after[1] else []
    return [line.strip() for line in takewhile(lambda line: line.startswith("    "), lines)]


def _skipped(workspace: Workspace, name: str, reason: str) -> BuildResult:
    warnings = [BuildWarning("not-configured", f"it was not configured: {reason}")]
    workspace.warn([name], warnings)
    return BuildResult("skipped", warnings=warnings)
