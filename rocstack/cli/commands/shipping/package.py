from dataclasses import asdict
from pathlib import Path

import click

from rocstack.building.builder import Builder
from rocstack.building.shipping import own_components
from rocstack.cli.options.common import components_argument, json_option, stack_options
from rocstack.cli.options.settings import open_workspace, settings_options
from rocstack.cli.terminal import output
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.packaging.package import FORMATS, package_components


@click.command("package")
@components_argument
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(FORMATS)),
    default="deb",
    show_default=True,
    help="The kind of package.",
)
@click.option(
    "--output",
    "-o",
    "folder",
    metavar="DIR",
    default="dist",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the packages and their records.",
)
@stack_options
@settings_options
@json_option
def command(
    stack: Stack, settings: Settings, names: tuple[str, ...], kind: str, folder: Path
) -> None:
    """Package components and those that they need to run, each with a record and an SBOM.

    \b
    Examples:
      rocstack package rocr-runtime --format deb --output repo
      rocstack package hipblaslt --graph rocm-7.2 --gpu gfx942 --format rpm
    """
    components = own_components(stack, names)
    with open_workspace(settings) as workspace:
        packaged = package_components(
            Builder(workspace, stack), components, kind, folder.absolute()
        )
    output.document(asdict(packaged) | {"warnings": workspace.warnings_json()})
    for path in packaged.packages:
        output.say(str(folder / path.name))
    if packaged.index and not output.wants_json():
        output.note(f"for apt: deb [trusted=yes] {folder.resolve().as_uri()} ./")
