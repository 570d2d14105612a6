"""The command `export dockerfile`."""

from pathlib import Path

import click

from rocstack.cli.options.common import complete_component, json_option, stack_options
from rocstack.cli.options.settings import open_workspace, settings_options
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack


@click.command("dockerfile")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.option(
    "--output",
    "-o",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a build context: the Dockerfile with the sources that it copies in.",
)
@stack_options
@settings_options
@json_option
def command(stack: Stack, settings: Settings, name: str, folder: Path | None) -> None:
    """Write a Dockerfile that builds a component without rocstack.

    \b
    Examples:
      rocstack export dockerfile rocr-runtime
      rocstack export dockerfile thunk --output thunk-build && docker build thunk-build
    """
    from rocstack.building.preflight.folder_checks import refuse_export
    from rocstack.building.shipping import own_components
    from rocstack.export.docker_context import dockerfile_text, write_context

    (component,) = own_components(stack, [name])
    refuse_export(stack, component)
    with open_workspace(settings) as workspace:
        if folder:
            write_context(workspace, stack, component, folder)
        text = dockerfile_text(workspace, stack, component)
    output.document({"dockerfile": text, "context": folder and folder.absolute()})
    if folder:
        output.say(str(folder / "Dockerfile"))
    else:
        deliver(text, None)
        output.note("--output DIR also writes the files that it copies in")
