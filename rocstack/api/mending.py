"""Entering a build's root, and keeping what was edited there as a patch."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.building.buildable import ComponentBuild
from rocstack.building.builder import Builder
from rocstack.building.preflight.checks import check_patches
from rocstack.catalog.editable import write_file
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.patches import patch_path, with_patch
from rocstack.catalog.resolve import load_container
from rocstack.execution.failed import FailedBuild, find_failed
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace, workspace
from rocstack.mend.edits import Edits
from rocstack.mend.mending import Mending, open_failed
from rocstack.mend.shell import Shell, open_shell
from rocstack.model.audit import Audit
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Container, Stack
from rocstack.store.cache import Cache
from rocstack.util.errors import BuildError, InputError
from rocstack.util.files import sha256_of
from rocstack.util.reporter import Reporter

_MOST_WARNINGS = 5


@dataclass(frozen=True)
class Patch:
    """The edits to a failed build. After a dry run, `path` and what follows it are None."""

    text: bytes
    files: list[str]
    # Why other changed files are not in it.
    left_out: dict[str, str]
    path: Path | None = None
    component: Component | None = None
    manifest: Path | None = None
    replaces: Path | None = None


@dataclass(frozen=True)
class Visit:
    """How a root is entered: with which further packages, and whether with the GPU's devices."""

    settings: Settings
    reporter: Reporter
    packages: Sequence[Relation] = ()
    gpu: bool = False


@contextmanager
def component_shell(stack: Stack, name: str, visit: Visit) -> Iterator[Shell]:
    component = stack.built(name)
    with (
        workspace(visit.settings, visit.reporter) as opened,
        open_shell(Builder(opened, stack), component, visit.packages, gpu=visit.gpu) as shell,
    ):
        yield shell


@contextmanager
def source_shell(
    container: Container, target: Path | str, audit: Audit | None, visit: Visit
) -> Iterator[Shell]:
    from rocstack.debian.audit.shell import open_source_shell

    with (
        workspace(visit.settings, visit.reporter) as opened,
        open_source_shell(opened, container, target, audit, visit.packages, gpu=visit.gpu) as shell,
    ):
        yield shell


def last_failure(stack: Stack, name: str, settings: Settings) -> FailedBuild:
    return find_failed(Cache(settings.cache_dir), stack, name)


@contextmanager
def entering(
    stack: Stack, failed: FailedBuild, visit: Visit
) -> Iterator[tuple[Workspace, Mending]]:
    """On the back end on which it failed, since each keeps a changed source in its own way."""
    container = stack.container if failed.graph else load_container(_files(stack), failed.container)
    with (
        workspace(replace(visit.settings, backend=failed.backend), visit.reporter) as opened,
        open_failed(opened, container, failed, visit.packages, gpu=visit.gpu) as mending,
    ):
        yield opened, mending


def warn_of_left_out(edits: Edits, reporter: Reporter) -> None:
    for name, reason in list(edits.left_out.items())[:_MOST_WARNINGS]:
        reporter.warning(f"{name} is left out: {reason}")
    if (more := len(edits.left_out) - _MOST_WARNINGS) > 0:
        reporter.warning(f"{more} more files are left out")


def patch(
    stack: Stack,
    component: str,
    name: str | None = None,
    *,
    message: str | None = None,
    exclude: Iterable[str] = (),
    dry_run: bool = False,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> Patch:
    """Keep the edits to the component's failed build as a patch, and add it to the manifest."""
    visit, files = Visit(settings or Settings(), reporter or Reporter()), _files(stack)
    failed = last_failure(stack, component, visit.settings)
    node = None if dry_run else _component(stack, failed)
    with entering(stack, failed, visit) as (opened, mending):
        edits = mending.edits().without([exclude] if isinstance(exclude, str) else [*exclude])
        warn_of_left_out(edits, visit.reporter)
        if not edits.diffs:
            raise InputError(
                f"the failed build of {failed.name} has no edits to keep",
                kind="no-edits",
                hint=f"edit files under /build/src in 'rocstack shell {failed.name} --failed'",
            )
        # Quoted, no line of the message can be taken for a part of the patch.
        heading = "Description: " + "\n > ".join(message.splitlines()) + "\n\n" if message else ""
        made = Patch(heading.encode(errors="replace") + edits.patch, [*edits.diffs], edits.left_out)
        if node is None:
            return made
        path = patch_path(files, node.name, name, made.files[0])
        old = next((each for each in node.patches if sha256_of(each) == failed.failed_patch), None)
        manifest = with_patch(files, node, path, old)
        _require_applies(opened, stack, node, path.name, made.text, old)
        write_file(path, made.text)
        manifest.write()
        mending.note_saved(edits.patch)
    return replace(made, path=path, component=node, manifest=manifest.path, replaces=old)


def _files(stack: Stack) -> CatalogFiles:
    assert stack.catalog, "the stack must come from load()"
    return CatalogFiles(stack.catalog.project)


def _component(stack: Stack, failed: FailedBuild) -> Component:
    component = stack.nodes.get(failed.name) if failed.graph else None
    printing = "--dry-run prints the patch"
    if not isinstance(component, Component):
        hint = f"add --build {failed.name}; or " if component else ""
        raise InputError(
            f"this graph has no manifest for the {failed.name} that failed", hint=hint + printing
        )
    if component.version != failed.version:
        raise InputError(
            f"it was {failed.name} {failed.version} that failed, and the graph now has "
            f"{component.version}",
            hint=printing,
        )
    return component


def _require_applies(
    workspace: Workspace,
    stack: Stack,
    component: Component,
    name: str,
    patch: bytes,
    old: Path | None,
) -> None:
    """The source or the earlier patches may have changed, or a step may have edited the file."""
    before = component.patches[: component.patches.index(old)] if old else component.patches
    with workspace.cache.scratch() as scratch:
        (scratch / name).write_bytes(patch)
        buildable = ComponentBuild.of(replace(component, patches=(*before, scratch / name)), stack)
        try:
            check_patches(Builder(workspace, stack), buildable, keep=False)
        except BuildError as error:
            if error.kind == "patch":
                error.message = "the edits do not fit the manifest's source, so nothing was written"
                error.hint = (
                    "repeat the build's --source, if it had one; lines that a step or a later "
                    "change has touched must be mended by hand, and --dry-run prints the patch"
                )
            raise
