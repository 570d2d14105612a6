from dataclasses import asdict
from pathlib import Path

import click

from rocstack.api.shipping import export_debian, export_dockerfile
from rocstack.cli.options.common import complete_component, stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, SHARING, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver, folder_option
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack


@click.group("export")
def command() -> None:
    """Write a component's build in a form that other tools read.

    \b
    Examples:
      rocstack export debian thunk --output thunk-debian
      rocstack export dockerfile thunk --output thunk-build
    """


@command.command("debian")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@folder_option(default=".", help="The folder for the source tree, its tarballs and the .dsc.")
@click.option("--maintainer", metavar="'NAME <EMAIL>'", help="[default: DEBFULLNAME and DEBEMAIL]")
@stack_options
@settings_options
def debian(
    stack: Stack, settings: Settings, name: str, folder: Path, maintainer: str | None
) -> None:
    """Write a Debian source package with the derived Build-Depends.

    \b
    Examples:
      rocstack export debian thunk --output thunk-debian
      sbuild --dist trixie thunk-debian/*.dsc
    """
    with reporting() as reporter:
        exported = export_debian(stack, name, folder, maintainer, settings, reporter)
    output.document(asdict(exported))
    for path in (exported.source, *exported.files):
        output.say(str(folder / path.name))
    output.note("debian/copyright and the descriptions need a review")


@command.command("dockerfile")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@folder_option(help="Write a build context: the Dockerfile with the sources that it copies in.")
@without(*BUILDS, *SHARING)
@stack_options
@settings_options
def dockerfile(stack: Stack, settings: Settings, name: str, folder: Path | None) -> None:
    """Write a Dockerfile that builds a component without rocstack.

    \b
    Examples:
      rocstack export dockerfile rocr-runtime
      rocstack export dockerfile thunk --output thunk-build && docker build thunk-build
    """
    with reporting() as reporter:
        text = export_dockerfile(stack, name, folder, settings, reporter)
    output.document({"dockerfile": text, "context": folder and folder.absolute()})
    if folder:
        output.say(str(folder / "Dockerfile"))
    else:
        deliver(text, None)
        output.note("--output DIR also writes the files that it copies in")
