"""Keeping the files that git ignores, such as .env, out of an export."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rocstack.execution.machine import Machine
from rocstack.model.stack import Component, LocalSource, Source, Stack
from rocstack.sources.ignored import ignored_paths
from rocstack.util.text import some


@contextmanager
def without_ignored(machine: Machine, stack: Stack, names: Iterable[str]) -> Iterator[Stack]:
    """The stack, with copies that hold no ignored file as these components' source folders.

    What is derived from it therefore holds for the files that are exported.
    """
    sources = machine.sources(stack.container)
    with machine.cache.scratch() as scratch:

        def cleaned(source: Source, label: str) -> Source:
            if not isinstance(source, LocalSource) or not source.path.is_dir():
                return source
            sources.pin(source)
            if not (ignored := ignored_paths(source.path.resolve())):
                return source
            shown = some(map(str, ignored), 3)
            machine.reporter.warning(f"{label}: left out what git ignores: {shown}")
            tree = sources.tree(source).path
            skipped = {tree / path for path in ignored}
            copy = shutil.copytree(
                tree,
                scratch / label.replace("/", ":") / source.path.resolve().name,
                symlinks=True,
                ignore=lambda top, names: [name for name in names if Path(top, name) in skipped],
            )
            return LocalSource(copy)

        nodes = dict(stack.nodes)
        for name in names:
            if isinstance(node := nodes[name], Component):
                extras = {k: cleaned(each, f"{name}/{k}") for k, each in node.extra_sources.items()}
                nodes[name] = replace(node, source=cleaned(node.source, name), extra_sources=extras)
        yield replace(stack, nodes=nodes)
