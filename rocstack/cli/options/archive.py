"""The options that turn a command from a graph's components to Debian's source packages."""

import functools
import gc
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rocstack.catalog.resolve import split_words
from rocstack.cli.options.shared_option import Command
from rocstack.model.stack import Container
from rocstack.util.errors import InputError

if TYPE_CHECKING:
    from rocstack.distro.archive.source_graph import SourceGraph

_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = (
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

    def graph(self, container: Container) -> "SourceGraph":
        from rocstack.distro.archive.packages_index import BinaryIndex, newest_binaries
        from rocstack.distro.archive.source_packages import BuildMode
        from rocstack.distro.archive.sources_index import load_source_graph

        architecture = _one_word("--arch", (self.arch or "amd64").lower(), "amd64 or arm64")
        sources, packages = self._fetch(container, architecture) if self.suites else ([], [])
        # An index makes a million objects and no garbage, so looking for some only costs time.
        gc.disable()
        mode = BuildMode(architecture, frozenset(split_words(self.profiles or "")), self.arch_only)
        binaries = newest_binaries([*packages, *self.binary_indexes], architecture, packages)
        paths = [*self.source_indexes, *sources]
        graph = load_source_graph(paths, mode, BinaryIndex(binaries), may_be_empty=sources)
        # Nor need Python free them one by one when it exits.
        gc.freeze()
        return graph

    def maintained(self, graph: "SourceGraph") -> list[str]:
        return graph.maintained_by(self.maintainers) if self.maintainers else []

    def _fetch(self, container: Container, architecture: str) -> tuple[list[Path], list[Path]]:
        from rocstack.cli.options.settings import open_workspace

        for suite in self.suites:
            _one_word("--suite", suite, "sid or trixie-backports")
        sources, packages = [], []
        with open_workspace() as workspace:
            roots = workspace.roots(container)
            for suite in self.suites:
                sources += roots.index_file("Sources", suite)
                packages += roots.index_file("Packages", suite, architecture)
        for kind, found in (("source", sources), (architecture, packages)):
            if not found:
                raise InputError(
                    f"the mirror has no {kind} packages in {', '.join(self.suites)}",
                    hint="check --suite and --arch",
                )
        return sources, packages


def archive_options(command: Command) -> Command:
    """Add the options; the command gets `archive`, which is None where no index is named."""

    @functools.wraps(command)
    def with_archive(**given: Any) -> Any:
        archive = Archive(**{name: given.pop(name) for name in Archive.__dataclass_fields__})
        if archive.source_indexes or archive.suites:
            return command(archive=archive, **given)
        for parameter in click.get_current_context().command.params:
            if vars(archive).get(parameter.name or ""):
                raise needs_an_index(parameter.opts[0])
        return command(archive=None, **given)

    decorated: Command = with_archive
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def needs_an_index(option: str) -> InputError:
    hint = "add --sources FILE or --suite NAME"
    return InputError(f"{option} needs a Sources index", kind="usage", hint=hint)


def _one_word(option: str, text: str, examples: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", text):
        hint = f"give a name such as {examples}"
        raise InputError(f"{option} cannot be {text!r}", kind="usage", hint=hint)
    return text
