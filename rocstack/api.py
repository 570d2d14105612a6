"""The public Python API. What `__all__` lists keeps working in later releases; see docs/api.md."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from rocstack.build.builder import Builder
from rocstack.build.stack import BuildResult, build_stack
from rocstack.build.workspace import Settings, workspace
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import with_lock
from rocstack.catalog.stack import DEFAULT_GRAPH, load_stack
from rocstack.derive.stack import Deriver
from rocstack.graph import ordering
from rocstack.model.derivation import Derivation, Witness
from rocstack.model.stack import Stack
from rocstack.util.errors import RocstackError
from rocstack.util.reporter import Reporter

__all__ = [
    "BuildResult",
    "Derivation",
    "Reporter",
    "RocstackError",
    "Settings",
    "Witness",
    "build",
    "derive",
    "load",
    "waves",
]


def load(graph: str = DEFAULT_GRAPH, project: str | PathLike[str] = ".") -> Stack:
    """A graph and its lock, with the files in `project` laid over the shipped ones."""
    files = CatalogFiles(Path(project))
    return with_lock(files, load_stack(files, graph))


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
) -> dict[str, BuildResult]:
    """A failed build is a result with a `failure`, not an exception."""
    with workspace(settings or Settings(), reporter) as opened:
        return build_stack(Builder(opened, stack), stack.select(components), keep_going=keep_going)


def derive(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> dict[str, Derivation]:
    """Raises the error of the first component that cannot be derived."""
    with workspace(settings or Settings(), reporter) as opened:
        results = Deriver(opened, stack).derive_all(stack.select(components))
    for result in results.values():
        if isinstance(result, RocstackError):
            raise result
    return {name: result for name, result in results.items() if isinstance(result, Derivation)}
