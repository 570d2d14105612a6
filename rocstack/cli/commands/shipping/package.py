from dataclasses import asdict
from pathlib import Path

import click

from rocstack.api.shipping import package
from rocstack.cli.options.common import components_argument, json_option, stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.packaging.package import FORMATS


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
    with reporting() as reporter:
        packaged = package(
            stack, names, output=folder, format=kind, settings=settings, reporter=reporter
        )
    output.document(asdict(packaged))
    for path in packaged.packages:
        output.say(str(folder / path.name))
    if packaged.index and not output.wants_json():
        output.note(f"for apt: deb [trusted=yes] {folder.resolve().as_uri()} ./")
