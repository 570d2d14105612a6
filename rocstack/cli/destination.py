"""A generated file: on standard output, or where --output says."""

from pathlib import Path

import click

from rocstack.cli import output
from rocstack.util.errors import InputError
from rocstack.util.files import write_atomically

output_option = click.option(
    "--output",
    "-o",
    "destination",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file in place of standard output.",
)


def deliver(text: str, destination: Path | None) -> None:
    if destination is None or str(destination) == "-":
        if not output.wants_json():
            click.echo(text, nl=False)
        return
    try:
        if destination.exists() and not destination.is_file():
            # A device or a pipe must be written to, not replaced.
            destination.write_text(text, encoding="utf-8")
        else:
            write_atomically(destination.resolve(), text)
    except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        raise InputError(
            f"cannot write {destination}: {error.strerror}", hint="choose another --output"
        ) from None
    output.note(f"wrote {destination}")
