"""A generated file: on standard output, or where --output says."""

import os
from functools import partial
from pathlib import Path

import click

from rocstack.cli.terminal import output
from rocstack.util.errors import InputError
from rocstack.util.files import write_atomically

_FOLDER = click.Path(file_okay=False, path_type=Path)
folder_option = partial(
    click.option, "--output", "-o", "folder", metavar="DIR", type=_FOLDER, show_default=True
)
output_option = click.option(
    "--output",
    "-o",
    "destination",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file in place of standard output.",
)


def check_writable(destination: Path) -> None:
    """Before the builds, so that a wrong path does not show hours later."""
    nearest = next(path for path in destination.resolve().parents if os.path.lexists(path))
    if not destination.exists() and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write {destination}", hint="choose another folder")


def deliver(text: str, destination: Path | None) -> None:
    # A patch must give back every byte of a file, be it UTF-8 or not.
    content = text.encode(errors="surrogateescape")
    if destination is None or str(destination) == "-":
        if not output.wants_json():
            click.echo(content, nl=False)
        return
    try:
        if destination.exists() and not destination.is_file():
            # A device or a pipe must be written to, not replaced.
            destination.write_bytes(content)
        else:
            write_atomically(destination.resolve(), content)
    except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        raise InputError(
            f"cannot write {destination}: {error.strerror}", hint="choose another --output"
        ) from None
    output.note(f"wrote {destination}")
