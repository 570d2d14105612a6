import os
import signal
from dataclasses import replace

import click

from rocstack.build.builder import Builder
from rocstack.build.machine import Settings
from rocstack.build.shell import open_shell
from rocstack.build.workspace import workspace
from rocstack.cli import output
from rocstack.cli.options import complete_component, stack_options
from rocstack.cli.progress import reporting
from rocstack.cli.session import settings_options
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError


@click.command("shell")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("argv", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--gpu-access", is_flag=True, help="Pass /dev/kfd and /dev/dri into the root.")
@stack_options
@settings_options
def command(
    stack: Stack, settings: Settings, name: str, argv: tuple[str, ...], gpu_access: bool
) -> None:
    """Open a component's build root, with its patched source. Nothing done there is kept.

    \b
    Examples:
      rocstack shell rocr-runtime
      rocstack shell thunk -- dpkg -l
    """
    component = stack.nodes[stack.canonical(name)]
    if not isinstance(component, Component):
        raise InputError(
            f"'{component.name}' is provided by the distribution, so it has no root",
            hint=f"add --build {component.name}",
        )
    with (
        reporting() as reporter,
        workspace(settings, reporter) as opened,
        open_shell(Builder(opened, stack), component, gpu=gpu_access) as shell,
    ):
        reporter.close()
        if not argv:
            output.note("\n  ".join(["The build runs:", *shell.commands]))
            prompt = {"PS1": f"[{component.name}] \\w \\$ ", "TERM": os.environ.get("TERM", "dumb")}
            shell = replace(shell, env=shell.env | prompt)
            # Ctrl-C is for what runs in the shell.
            signal.signal(signal.SIGINT, lambda number, frame: None)
        status = shell.run(argv or ["bash", "--norc"])
    output.finish(status)
