"""Loading graphs, and writing and mending recipes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import with_lock
from rocstack.catalog.resolve import DEFAULT_GRAPH, Choices, load_stack
from rocstack.model.stack import Stack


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
