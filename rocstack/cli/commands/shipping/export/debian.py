"""The command `export debian`."""

import os
import re
from dataclasses import asdict
from pathlib import Path

import click

from rocstack.cli.options.common import complete_component, json_option, stack_options
from rocstack.cli.options.settings import open_workspace, settings_options
from rocstack.cli.terminal import output
from rocstack.distro.control import MAINTAINER
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError


@click.command("debian")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.option(
    "--output",
    "-o",
    "folder",
    metavar="DIR",
    default=".",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the source tree, its tarballs and the .dsc.  [default: .]",
)
@click.option("--maintainer", metavar="'NAME <EMAIL>'", help="[default: DEBFULLNAME and DEBEMAIL]")
@stack_options
@settings_options
@json_option
def command(
    stack: Stack, settings: Settings, name: str, folder: Path, maintainer: str | None
) -> None:
    """Write a Debian source package with the derived Build-Depends.

    \b
    Examples:
      rocstack export debian thunk --output thunk-debian
      sbuild --dist trixie thunk-debian/*.dsc
    """
    from rocstack.building.preflight.folder_checks import refuse_export
    from rocstack.building.shipping import own_components
    from rocstack.export.debian import export_debian

    (component,) = own_components(stack, [name])
    refuse_export(stack, component)
    maintainer = _maintainer(maintainer)
    with open_workspace(settings) as workspace:
        exported = export_debian(workspace, stack, component, maintainer, folder.absolute())
    output.document(asdict(exported))
    for path in (exported.source, *exported.files):
        output.say(str(folder / path.name))
    output.note("debian/copyright and the descriptions need a review")


def _maintainer(given: str | None) -> str:
    name, email = os.environ.get("DEBFULLNAME"), os.environ.get("DEBEMAIL", "")
    if given is None and "<" in email:
        given = email
    elif given is None:
        given = f"{name} <{email}>" if name and email else MAINTAINER
    if not re.fullmatch(r"[^\s<>][^<>]* <[^\s<>]+@[^\s<>]+>", given) or not given.isprintable():
        raise InputError(
            f"the maintainer cannot be {given!r}", kind="usage", hint="write 'NAME <EMAIL>'"
        )
    return " ".join(given.split())
