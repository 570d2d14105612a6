from pathlib import Path
from typing import Any

import click

from rocstack.api.shipping import package
from rocstack.cli.options.common import components_argument, stack_options
from rocstack.cli.options.settings import keep_going_option, settings_options, show_failures
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import folder_option
from rocstack.cli.terminal.progress import reporting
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
@folder_option(default="dist", help="The folder for the packages and their records.")
@click.option("--sign", metavar="KEY", help="Sign with this key of your GnuPG keyring.")
@click.option(
    "--metapackage/--no-metapackage",
    default=None,
    help="Add a deb or rpm that installs all the others.  [default: for a whole graph]",
)
@click.option(
    "--side-by-side/--no-side-by-side",
    default=None,
    help="Name each deb or rpm after --prefix, so that it installs beside other releases.  "
    "[default: if the prefix has a digit]",
)
@keep_going_option
@stack_options
@settings_options
def command(stack: Stack, names: tuple[str, ...], kind: str, folder: Path, **options: Any) -> None:
    """Package components and those that they need to run, with a record and an SBOM.

    deb, rpm and tar give each component its own packages. sdk gives one tarball that works
    wherever it is unpacked, and oci the same as a container image.

    \b
    Examples:
      rocstack package --gpu gfx1030 --format sdk
      rocstack package rocr-runtime --format deb --output repo --sign me@example.org
      rocstack package hipblaslt --graph rocm-7.2 --gpu gfx942 --format rpm
    """
    with reporting() as reporter:
        made = package(stack, names, output=folder, format=kind, reporter=reporter, **options)
    failures = {name: error.to_json() for name, error in made.failures.items()}
    output.document(vars(made) | {"failures": failures})
    for path in made.packages:
        output.say(str(folder / path.relative_to(folder.absolute())))
    if made.index and not output.wants_json():
        trust = f"signed-by={made.signatures[0]}" if made.signatures else "trusted=yes"
        output.note(f"for apt: deb [{trust}] {folder.resolve().as_uri()} ./")
    status = show_failures(made.failures.items())
    if made.skipped:
        output.note(f"not packaged, since what they need failed: {', '.join(made.skipped)}")
    output.finish(status)
