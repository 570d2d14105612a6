"""What can be ruled out before any build starts, and what a build's output must hold."""

import fnmatch

from rocstack.build.compatibility import check_compatible
from rocstack.build.runner import Runner
from rocstack.build.workspace import Workspace
from rocstack.catalog.lock import require_fit
from rocstack.model.gpu import check_targets
from rocstack.model.stack import Component, Stack
from rocstack.store.builds import StoredBuild
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of


def check_before_building(workspace: Workspace, stack: Stack, component: Component) -> None:
    require_fit(stack, component)
    if component.gpu:
        check_targets(component.name, stack.gpu, component.gpu.supported)
    if component.incompatible:
        check_compatible(workspace, stack, component)
    if component.patches:
        _check_patches(workspace, stack, component)


def check_outputs(component: Component, stack: Stack, build: StoredBuild) -> None:
    prefix = stack.prefix.strip("/") + "/"
    paths = [path.removeprefix(prefix) for path in build.listing() if path.startswith(prefix)]
    for pattern in component.outputs:
        processors = [target.partition(":")[0] for target in stack.gpu]
        for processor in processors if "{gpu}" in pattern else [""]:
            expected = pattern.replace("{gpu}", processor)
            if not fnmatch.filter(paths, expected):
                raise _bad_output(
                    build,
                    f"the build installed nothing that matches {expected}",
                    "gpu-target" if processor else "output",
                    "look in the log for what was left out, or correct 'outputs' in the manifest",
                )
    if component.gpu:
        from rocstack.binaries.targets import missing_targets

        if problems := missing_targets(build.tree, stack.gpu):
            hint = "check that 'gpu: option' names the variable that this build reads"
            raise _bad_output(build, "; ".join(problems[:3]), "gpu-target", hint)


def _bad_output(build: StoredBuild, message: str, kind: str, hint: str) -> BuildError:
    error = BuildError(message, kind=kind, hint=hint)
    error.log = str(build.log)
    return error


def _check_patches(workspace: Workspace, stack: Stack, component: Component) -> None:
    source = workspace.sources(stack.container).identity(component.source)
    key = key_of([source, [sha256_of(patch) for patch in component.patches]])
    passed = workspace.cache.path("patches", f"{key}.json")
    if read_record(passed) is not None:
        return
    runner = Runner(workspace, stack, component)
    log = workspace.cache.path("logs", f"{component.name}-patches.log")
    log.unlink(missing_ok=True)
    with workspace.cache.scratch() as work:
        steps = runner.recipe.steps[: len(component.patches)]
        attempt = runner.run(workspace.roots(stack.container).base.root, work, log, steps=steps)
    workspace.reporter.finished(component.name)
    if attempt.failure:
        attempt.failure.log = str(log)
        raise attempt.failure
    write_record(passed, {})
