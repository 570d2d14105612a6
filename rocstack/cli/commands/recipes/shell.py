import os
import signal
import time
from dataclasses import replace

import click

from rocstack.building.builder import Builder
from rocstack.cli.options.common import complete_component, stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.failed_build import edited_files, entering, show_left_out
from rocstack.cli.views.stored_audits import NamedSource, named_source
from rocstack.execution.failed import FailedBuild, find_failed
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import workspace
from rocstack.mend.shell import Shell, open_shell
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.stack import Component, Container, Stack
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError


@click.command("shell")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("argv", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--failed", is_flag=True, help="Enter what the last failed build left.")
@click.option(
    "--with",
    "packages",
    metavar="PACKAGE",
    multiple=True,
    help="Add these packages to the root, such as gdb,vim-tiny. No build sees them.",
)
@click.option("--gpu-access", is_flag=True, help="Pass /dev/kfd and /dev/dri into the root.")
@stack_options
@settings_options
def command(
    stack: Stack,
    settings: Settings,
    name: str,
    argv: tuple[str, ...],
    failed: bool,
    packages: tuple[str, ...],
    gpu_access: bool,
) -> None:
    """Open a component's build root, or what its last failed build left.

    Without --failed the source is patched but unbuilt, and nothing done there is kept. With it,
    `retry` runs the failed step again, and files under /build stay for the next shell. They reach
    no build unless `rocstack patch` makes a patch of them.

    For a Debian source package, write src:NAME or its path.

    \b
    Examples:
      rocstack shell rocr-runtime
      rocstack shell thunk -- dpkg -l
      rocstack shell rocr-runtime --failed --with gdb,vim-tiny
      rocstack shell rocr-runtime --failed -- retry
    """
    extra = parse_relations(",".join(packages))
    enter = _in_failed_build if failed else _in_new_root
    output.finish(enter(stack, settings, name, argv, extra, gpu_access))


def _in_new_root(
    stack: Stack,
    settings: Settings,
    name: str,
    argv: tuple[str, ...],
    extra: tuple[Relation, ...],
    gpu: bool,
) -> int:
    if source := named_source(stack, name):
        return _in_source_package(source.container(stack), settings, source, argv, extra, gpu)
    component = stack.nodes[stack.canonical(name)]
    if not isinstance(component, Component):
        raise InputError(
            f"'{component.name}' comes from {component.origin}, so it has no root",
            hint=f"add --build {component.name}",
        )
    with (
        reporting() as reporter,
        workspace(settings, reporter) as opened,
        open_shell(Builder(opened, stack), component, extra, gpu=gpu) as shell,
    ):
        reporter.close()
        if not argv:
            output.note("\n  ".join(["The build runs:", *shell.commands]))
        return _run(shell, component.name, argv)


def _in_source_package(
    container: Container,
    settings: Settings,
    source: NamedSource,
    argv: tuple[str, ...],
    extra: tuple[Relation, ...],
    gpu: bool,
) -> int:
    from rocstack.debian.audit.shell import open_source_shell

    with (
        reporting() as reporter,
        workspace(settings, reporter) as opened,
        open_source_shell(opened, container, source.target, source.audit, extra, gpu=gpu) as shell,
    ):
        reporter.close()
        if not argv:
            output.note(f"To build it: {shell.commands[0]}")
        return _run(shell, os.path.basename(shell.cwd), argv)


def _in_failed_build(
    stack: Stack,
    settings: Settings,
    name: str,
    argv: tuple[str, ...],
    extra: tuple[Relation, ...],
    gpu: bool,
) -> int:
    failed = find_failed(Cache(settings.cache_dir), stack, name)
    with entering(stack, settings, failed, extra, gpu=gpu) as (_, mending):
        if not argv:
            _introduce(failed, mending.shell.commands[0], has_extras=bool(extra))
        status = _run(mending.shell, f"{failed.name}, failed", argv)
        edits = mending.edits()
    show_left_out(edits)
    if edits.diffs:
        has_manifest = failed.graph and isinstance(stack.nodes.get(failed.name), Component)
        how = f"'rocstack patch {failed.name}{'' if has_manifest else ' --dry-run'}'"
        output.note(f"edited: {edited_files(edits)}; {how} makes a patch of that")
    return status


def _introduce(failed: FailedBuild, command: str, *, has_extras: bool) -> None:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(failed.time))
    output.note(f"{failed.name} {failed.version}, {when}: {failed.message}\n  $ {command}")
    if failed.log and os.path.exists(failed.log):
        output.note(f"  log: {failed.log}")
    if failed.failed_patch:
        output.note("The hunks that fit have been applied. Make the other changes by hand.")
    else:
        output.note("Edit files in /build/src. 'retry' runs that step again; see 'retry --help'.")
    if not has_extras:
        output.note("For an editor or a debugger, add --with vim-tiny,gdb.")


def _run(shell: Shell, title: str, argv: tuple[str, ...]) -> int:
    shell = replace(shell, env=shell.env | {"TERM": os.environ.get("TERM", "dumb")})
    if argv:
        return shell.run(argv)
    # Ctrl-C is for what runs in the shell.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    return replace(shell, env=shell.env | {"PS1": f"[{title}] \\w \\$ "}).run(["bash", "--norc"])
