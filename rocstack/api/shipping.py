"""Packaging, installing and exporting."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from rocstack.binaries import inspect as inspection
from rocstack.building.builder import Builder
from rocstack.building.shipping import exportable, own_components
from rocstack.catalog.resolve import split_words
from rocstack.execution.machine import Settings
from rocstack.export import docker_context
from rocstack.export.ignored import without_ignored
from rocstack.graph.ordering import closure
from rocstack.model.gpu import parse_target
from rocstack.model.stack import Stack
from rocstack.packaging.package import PackageFiles, PackageOptions, package_components
from rocstack.prefixes.generations import Prefix
from rocstack.prefixes.install import Installation, install_builds, with_dependents
from rocstack.session import open_session
from rocstack.util.errors import InputError
from rocstack.util.reporter import Reporter

if TYPE_CHECKING:
    from rocstack.export.debian import ExportResult


def package(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    output: str | PathLike[str],
    format: str = "deb",
    keep_going: bool = False,
    sign: str | None = None,
    metapackage: bool | None = None,
    side_by_side: bool | None = None,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> PackageFiles:
    """Package components, and those that they need to run.

    It raises the first failed build, unless `keep_going`. An SDK's failed check is in `failures`.
    """
    own = own_components(stack, names := list(components))
    options = PackageOptions(
        kind=format,
        output=Path(output).absolute(),
        keep_going=keep_going,
        sign=sign,
        metapackage=metapackage,
        side_by_side=side_by_side,
    )
    with open_session(settings or Settings(), reporter) as workspace:
        return package_components(Builder(workspace, stack), own, options, is_whole=not names)


def install(
    stack: Stack,
    components: Iterable[str],
    prefix: Prefix,
    with_depends: bool | None,
    settings: Settings,
    reporter: Reporter,
) -> Installation:
    """Install components, and those that they need to run, as a new generation of a prefix."""
    own = own_components(stack, list(components))
    with open_session(settings, reporter) as workspace:
        builds = with_dependents(Builder(workspace, stack), own, prefix)
        return install_builds(workspace, stack, builds, prefix, with_depends=with_depends)


def inspect(paths: Sequence[Path], gpu: str | None) -> inspection.Inspection:
    """The GPU targets in files, folders and packages, and whether they run on `gpu`."""
    if len(words := split_words(gpu or "")) != (gpu is not None):
        raise InputError("--gpu takes one target here", kind="usage", hint="write it like gfx90c")
    return inspection.inspect(paths, parse_target(words[0]) if words else None)


def export_debian(
    stack: Stack,
    name: str,
    output: Path,
    maintainer: str | None,
    settings: Settings,
    reporter: Reporter,
) -> "ExportResult":
    """Write a Debian source package with the derived Build-Depends."""
    from rocstack.export import debian

    name = exportable(stack, name).name
    with (
        open_session(settings, reporter) as workspace,
        without_ignored(workspace, stack, [name]) as clean,
    ):
        return debian.export_debian(workspace, clean, name, maintainer, output.absolute())


def export_dockerfile(
    stack: Stack, name: str, output: Path | None, settings: Settings, reporter: Reporter
) -> str:
    """Return a Dockerfile, and write its whole build context if there is an `output`."""
    component = exportable(stack, name)
    with (
        open_session(settings, reporter) as workspace,
        without_ignored(workspace, stack, closure(stack.edges(), [component.name])) as clean,
    ):
        return docker_context.export_dockerfile(workspace, clean, component.name, output)
