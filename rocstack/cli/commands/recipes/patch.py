from dataclasses import replace
from pathlib import Path

import click

from rocstack.building.buildable import ComponentBuild
from rocstack.building.builder import Builder
from rocstack.building.preflight.checks import check_patches
from rocstack.catalog.editable import write_file
from rocstack.catalog.patches import patch_path, with_patch
from rocstack.cli.options.common import (
    catalog_files,
    complete_component,
    json_option,
    stack_options,
)
from rocstack.cli.options.settings import settings_options
from rocstack.cli.terminal import output
from rocstack.cli.views.failed_build import entering, show_left_out
from rocstack.execution.failed import FailedBuild, find_failed
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Component, Stack
from rocstack.store.cache import Cache
from rocstack.util.errors import BuildError, InputError
from rocstack.util.files import sha256_of


@click.command("patch")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("title", metavar="[NAME]", required=False)
@click.option("-m", "--message", metavar="TEXT", help="Say at the top of the patch what it is for.")
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Leave these files out.")
@click.option("-n", "--dry-run", is_flag=True, help="Print the patch, and write nothing.")
@stack_options
@settings_options
@json_option
def command(
    stack: Stack,
    settings: Settings,
    name: str,
    title: str | None,
    message: str | None,
    exclude: tuple[str, ...],
    dry_run: bool,
) -> None:
    """Keep the edits from `shell --failed` as a patch, and add it to the manifest.

    It is written to components/COMPONENT/NAME.patch. A shipped manifest is extended by one in
    the project. If it was a patch that failed, the new one takes its place.

    \b
    Examples:
      rocstack patch rocr-runtime --dry-run
      rocstack patch rocr-runtime gcc-15 -m "GCC 15 needs cstdint"
    """
    failed = find_failed(Cache(settings.cache_dir), stack, name)
    component = None if dry_run else _component(stack, failed)
    with entering(stack, settings, failed) as (workspace, mending):
        edits = mending.edits().without(exclude)
        show_left_out(edits)
        if not edits.diffs:
            raise InputError(
                f"the failed build of {failed.name} has no edits to keep",
                kind="no-edits",
                hint=f"edit files under /build/src in 'rocstack shell {failed.name} --failed'",
            )
        # Quoted, no line of the message can be taken for a part of the patch.
        heading = "Description: " + "\n > ".join(message.splitlines()) + "\n\n" if message else ""
        patch = heading.encode(errors="replace") + edits.patch
        document = {"files": list(edits.diffs), "left_out": edits.left_out}
        if component is None:
            output.document({**document, "diff": patch.decode(errors="replace")})
            if not output.wants_json():
                click.echo(patch, nl=False)
            return
        path = patch_path(catalog_files(), component.name, title, next(iter(edits.diffs)))
        old = next((p for p in component.patches if sha256_of(p) == failed.failed_patch), None)
        manifest = with_patch(catalog_files(), component, path, old)
        _require_applies(workspace, stack, component, path.name, patch, old)
        write_file(path, patch)
        manifest.write()
        mending.note_saved(edits.patch)
    output.document({**document, "patch": path, "manifest": manifest.path, "replaces": old})
    output.say(f"wrote {path}")
    for edited in edits.diffs:
        output.say(f"  {edited}")
    placed = f"put it in place of {old.name} in" if old else "added it to"
    output.say(f"{placed} version {component.version} in {manifest.path}")
    output.note(f"to finish, run 'rocstack build {component.name}'")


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
            check_patches(workspace, Builder(workspace, stack).planner, buildable, keep=False)
        except BuildError as error:
            if error.kind == "patch":
                error.message = "the edits do not fit the manifest's source, so nothing was written"
                error.hint = (
                    "repeat the build's --source, if it had one; lines that a step or a later "
                    "change has touched must be mended by hand, and --dry-run prints the patch"
                )
            raise
