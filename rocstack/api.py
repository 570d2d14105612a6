"""The public Python API. What `__all__` lists keeps working; see docs/reference/api.md."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Literal

from rocstack.build.builder import Builder
from rocstack.build.machine import Settings
from rocstack.build.products import BuiltComponent
from rocstack.build.shipping import own_components
from rocstack.build.stack import BuildResult, build_stack
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import with_lock
from rocstack.catalog.stack import DEFAULT_GRAPH, Choices, load_stack
from rocstack.derive.deriver import DeriveOptions
from rocstack.derive.stack import StackDeriver
from rocstack.distro.plan import LocalPackage
from rocstack.graph import ordering
from rocstack.model.derivation import CheckFinding, Derivation, Witness
from rocstack.model.folder import Folder
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Container, Provided, Stack
from rocstack.packaging.package import PackageFiles, package_components
from rocstack.session import open_session
from rocstack.store.builds import StoredBuild
from rocstack.util.errors import BuildError, InputError, Location, MachineError, RocstackError
from rocstack.util.reporter import Reporter
from rocstack.verify.stack import Verification, verify_stack

__all__ = [
    "BuildError",
    "BuildResult",
    "BuiltComponent",
    "CheckFinding",
    "Component",
    "Container",
    "Derivation",
    "Folder",
    "InputError",
    "LocalPackage",
    "Location",
    "MachineError",
    "PackageFiles",
    "Provided",
    "Relation",
    "Reporter",
    "RocstackError",
    "Settings",
    "Stack",
    "StoredBuild",
    "Verification",
    "Witness",
    "build",
    "derive",
    "load",
    "package",
    "verify",
    "waves",
]


def load(
    graph: str = DEFAULT_GRAPH,
    project: str | PathLike[str] = ".",
    *,
    container: str | None = None,
    gpu: str | Iterable[str] = (),
    prefix: str | None = None,
    sources: Mapping[str, str | PathLike[str]] | None = None,
    build: str | Iterable[str] = (),
    provide: str | Iterable[str] = (),
    on: str | PathLike[str] | None = None,
    locked: bool = True,
) -> Stack:
    """A graph and its lock, with the files in `project` laid over the shipped ones.

    The other arguments are the command line's options of the same names.
    """
    files = CatalogFiles(Path(project))
    choices = Choices.given(container, build, provide, sources or {}, gpu, prefix)
    choices = replace(choices, folders=() if on is None else (fspath(on),))
    stack = load_stack(files, graph, choices)
    return with_lock(files, stack) if locked else stack


def waves(stack: Stack, components: Iterable[str] = ()) -> list[list[str]]:
    """The components and what they need, in groups that can be built side by side."""
    edges = ordering.closure(stack.edges(), stack.select(components))
    ordering.require_acyclic(edges)
    return ordering.order(edges).waves


def build(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    keep_going: bool = False,
    test: bool = False,
) -> dict[str, BuildResult]:
    """A failed build is a result with a `failure`, not an exception."""
    names = stack.select(components)
    with open_session(settings or Settings(), reporter) as workspace:
        return build_stack(Builder(workspace, stack), names, keep_going=keep_going, test=test)


def derive(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    confirm: Literal["replay", "rebuild"] = "replay",
    redo: bool = False,
) -> dict[str, Derivation]:
    """Raises the error of the first component that cannot be derived."""
    names, options = stack.select(components), DeriveOptions(confirm=confirm, redo=redo)
    with open_session(settings or Settings(), reporter) as workspace:
        results = StackDeriver(workspace, stack, options).derive_all(names)
    for result in results.values():
        if isinstance(result, RocstackError):
            raise result
    return {name: result for name, result in results.items() if isinstance(result, Derivation)}


def verify(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    keep_going: bool = False,
    reproducible: bool = False,
    confirm: Literal["replay", "rebuild"] = "replay",
    redo: bool = False,
) -> dict[str, Verification]:
    """A wrong list or a failed build is a result whose `outcome` is "failed"."""
    names, options = stack.select(components), DeriveOptions(confirm=confirm, redo=redo)
    with open_session(settings or Settings(), reporter) as workspace:
        return verify_stack(
            workspace,
            stack,
            names,
            keep_going=keep_going,
            reproducible=reproducible,
            options=options,
        )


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
