"""Packaging, installing and exporting."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.shipping import own_components
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.packaging.package import PackageFiles, package_components
from rocstack.session import open_session
from rocstack.util.reporter import Reporter


def package(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    output: str | PathLike[str],
    format: str = "deb",
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> PackageFiles:
    """Package components, and those that they need to run. Raises the first failure."""
    own = own_components(stack, list(components))
    with open_session(settings or Settings(), reporter) as workspace:
        return package_components(Builder(workspace, stack), own, format, Path(output).absolute())
