"""The option for a user's own .deb files."""

from pathlib import Path

import click

extra_package_option = click.option(
    "--extra-package",
    "extra_packages",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A .deb, or a folder of them, to use in place of the suite's, whatever the version.",
)
