"""Keeping the files that git ignores, such as .env, out of an export."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rocstack.execution.machine import Machine
from rocstack.model.stack import Component, LocalSource, Source, Stack
from rocstack.util.errors import MachineError

_NAMED = 3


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
            more = f" and {len(ignored) - _NAMED} more" if ignored[_NAMED:] else ""
            shown = ", ".join(map(str, ignored[:_NAMED])) + more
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


def ignored_paths(folder: Path) -> list[Path]:
    """Relative to `folder`, in its own checkout and in each submodule or checkout within it.

    A folder that is ignored whole, such as an unpacked tarball, is no part of the checkout.
    """
    is_in_checkout = any((up / ".git").exists() for up in folder.parents)
    ignored: set[Path] = set()
    if is_in_checkout and not _git(folder.parent, "check-ignore", "--", f"./{folder.name}"):
        ignored |= _listed(folder)
    for top, folders, files in os.walk(folder):
        if ".git" in (*folders, *files):
            ignored |= _listed(Path(top))
        folders[:] = [name for name in folders if name != ".git" and Path(top, name) not in ignored]
    return sorted(path.relative_to(folder) for path in ignored if path != folder)


def _listed(folder: Path) -> set[Path]:
    said = _git(
        folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return {folder / os.fsdecode(name) for name in said.split(b"\0") if name}


def _git(folder: Path, *arguments: str) -> bytes:
    """If git cannot tell, nothing is exported."""
    message = f"cannot tell which files in {folder} git ignores"
    if not shutil.which("git"):
        raise MachineError(message, hint="install git")
    argv = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    done = subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode > 1:
        evidence = os.fsdecode(done.stderr).splitlines()
        raise MachineError(message, hint="mend that, or export from a tarball", evidence=evidence)
    return done.stdout
