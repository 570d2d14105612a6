"""The options that turn a command from a graph's components to Debian's source packages."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rocstack.cli.options.shared_option import Given, option_set
from rocstack.cli.options.without import CHOICES, refuse
from rocstack.model.relations import checked_word, is_overlay, parse_profiles
from rocstack.model.stack import Container
from rocstack.util.errors import InputError

if TYPE_CHECKING:
    from rocstack.api.archive import Archive as OpenArchive

_FILE = click.Path(dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class Archive:
    """The indexes that the user has named, and how they are to be read."""

    source_indexes: tuple[Path, ...]
    binary_indexes: tuple[Path, ...]
    suites: tuple[str, ...]
    maintainers: tuple[str, ...]
    arch: str | None
    profiles: str | None
    arch_only: bool

    def read(self, container: Container) -> "OpenArchive":
        from rocstack.api.archive import fetch_indexes, read_archive
        from rocstack.distro.archive.source_packages import BuildMode

        architecture = checked_word("--arch", (self.arch or "amd64").lower(), "amd64 or arm64")
        profiles = frozenset(parse_profiles([self.profiles or ""]))
        mode = BuildMode(architecture, profiles, self.arch_only, any(map(is_overlay, self.suites)))
        given = (self.source_indexes, self.binary_indexes, mode, self.maintainers)
        if not self.suites:
            return read_archive(*given)
        from rocstack.cli.terminal.progress import reporting

        with reporting() as reporter:
            fetched = fetch_indexes(container, self.suites, architecture, reporter)
        return read_archive(*given, fetched)


@option_set(
    click.option(
        "--sources",
        "source_indexes",
        metavar="FILE",
        multiple=True,
        type=_FILE,
        help="Work on the source packages of this Sources index, plain or compressed.",
    ),
    click.option(
        "--packages",
        "binary_indexes",
        metavar="FILE",
        multiple=True,
        type=_FILE,
        help="Follow the Depends, Pre-Depends and Provides of this Packages index too.",
    ),
    click.option(
        "--suite",
        "suites",
        metavar="NAME",
        multiple=True,
        help="Take both indexes of this suite from the container's mirror.",
    ),
    click.option(
        "--maintainer",
        "maintainers",
        metavar="TEXT",
        multiple=True,
        help="Choose the sources that have this text in Maintainer or Uploaders.",
    ),
    click.option("--arch", metavar="NAME", help="The sources' architecture.  [default: amd64]"),
    click.option(
        "--profiles", metavar="LIST", help="The sources' build profiles, such as nocheck."
    ),
    click.option("--arch-only", is_flag=True, help="Leave out the sources' Build-Depends-Indep."),
)
def archive_options(given: Given) -> None:
    """The command gets these as `archive`, which is None where no index is named."""
    archive = Archive(**{name: given.pop(name) for name in Archive.__dataclass_fields__})
    given["archive"] = archive if archive.source_indexes or archive.suites else None
    if given["archive"]:
        refuse(*CHOICES, "--test", because="the packages come from the index")
        if not archive.suites:
            refuse("--graph", "--container", because="only --suite asks a mirror")
        return
    for parameter in click.get_current_context().command.params:
        if vars(archive).get(parameter.name or ""):
            raise needs_an_index(parameter.opts[0])


def needs_an_index(option: str) -> InputError:
    hint = "add --sources FILE or --suite NAME"
    return InputError(f"{option} needs a Sources index", kind="usage", hint=hint)
