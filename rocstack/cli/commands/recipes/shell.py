import os
import signal
import time
from collections.abc import Callable
from dataclasses import replace

import click

from rocstack.api import mending
from rocstack.cli.options.common import complete_component, stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, RECIPE, SHARING, refuse, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.stored_audits import named_source
from rocstack.execution.failed import FailedBuild
from rocstack.execution.machine import Settings
from rocstack.mend.shell import Shell
from rocstack.model.relations import parse_relations
from rocstack.model.stack import Component, Stack
from rocstack.util.text import some

_MOST_SHOWN = 5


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
@without("--scheduler")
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
    with reporting() as reporter:
        visit = mending.Visit(settings, reporter, parse_relations(",".join(packages)), gpu_access)
        enter = _in_failed_build if failed else _in_new_root
        status = enter(stack, name, argv, visit, reporter.close)
    output.finish(status)


def _in_new_root(
    stack: Stack, name: str, argv: tuple[str, ...], visit: mending.Visit, ready: Callable[[], None]
) -> int:
    if source := named_source(stack, name):
        root = mending.source_shell(source.container(stack), source.target, source.audit, visit)
    else:
        root = mending.component_shell(stack, name, visit)
    with root as shell:
        ready()
        if source and not argv:
            output.note(f"To build it: {shell.commands[0]}")
        elif not argv:
            output.note("\n  ".join(["The build runs:", *shell.commands]))
        return _run(shell, os.path.basename(shell.cwd) if source else stack.canonical(name), argv)


def _in_failed_build(
    stack: Stack, name: str, argv: tuple[str, ...], visit: mending.Visit, ready: Callable[[], None]
) -> int:
    refuse(*BUILDS, *SHARING, *RECIPE, because="--failed enters the build as it was")
    failed = mending.last_failure(stack, name, visit.settings)
    if visit.settings.backend != failed.backend:
        refuse("--backend", because=f"the build failed on the back end '{failed.backend}'")
    with mending.entering(stack, failed, visit) as (_, entered):
        ready()
        if not argv:
            _introduce(failed, entered.shell.commands[0], has_extras=bool(visit.packages))
        status = _run(entered.shell, f"{failed.name}, failed", argv)
        edits = entered.edits()
    mending.warn_of_left_out(edits, visit.reporter)
    if edits.diffs:
        has_manifest = failed.graph and isinstance(stack.nodes.get(failed.name), Component)
        how = f"'rocstack patch {failed.name}{'' if has_manifest else ' --dry-run'}'"
        names = some(edits.diffs, _MOST_SHOWN)
        output.note(f"edited: {names}; {how} makes a patch of that")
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
