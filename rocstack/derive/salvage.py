"""Carrying compiled objects from a failed reference to the next, so that little is done twice.

An object stays only if every path that its compile asked for, found or not, has the same answer
in the new root. Its part of the old trace stays with it, since a cache hit asks for less.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rocstack.distro.inventory import Inventory
from rocstack.tracing.strace import Trace
from rocstack.util.files import remove_tree

_COMPILE = "compile "
# The shim makes a compile's name its ccache namespace, which heads each entry.
_NAMESPACE = re.compile(rb"\x10([0-9a-f]{16})")
_OWN_HEADER_READ = re.compile(rb'"((?:/build/|[^/"])[^"]*\.(?:[hi]\w*|def|cuh))", O_RDONLY')
# Clang lists this folder to choose among them.
_GCC_INSTALLATION = re.compile(r"/usr/lib/gcc/[^/]+/[^/]+")

Paths = list[tuple[str, int]]


class StaleObjects(Exception):
    """A header that the build writes came or went, so the run has to be repeated afresh."""


@dataclass(frozen=True)
class Installed:
    """A root's files, and the digests of the packages beyond its base."""

    inventory: Inventory
    digests: Mapping[str, str]

    def answer(self, path: str) -> list[tuple[str, bool, str | None]]:
        owners = self.inventory.owners
        hops = self.inventory.walk(path)
        return [(hop, hop in owners, self.digests.get(owners.get(hop) or "")) for hop in hops]

    def compilers(self) -> set[str]:
        return set(filter(_GCC_INSTALLATION.fullmatch, self.inventory.owners))


@dataclass(frozen=True)
class _Failed:
    installed: Installed
    paths: Paths
    labels: Mapping[str, int]
    headers: set[str]
    read: set[str]


class Salvage:
    """For each attempt call `restore`, then `complete`, and after a failure `keep`."""

    def __init__(self, folder: Path) -> None:
        self._objects = folder / "salvaged"
        self._failed: _Failed | None = None
        self._restored: _Failed | None = None

    def restore(self, objects: Path, installed: Installed) -> None:
        failed, self._failed, self._restored = self._failed, None, None
        if failed and (sound := _sound_compiles(failed, installed)):
            for entry in [path for path in self._objects.rglob("*") if not path.is_dir()]:
                if _compile_of(entry) in sound:
                    self._restored = failed
                else:
                    entry.unlink()
            if self._restored:
                self._objects.rename(objects)
                labels = {
                    k: n for k, n in failed.labels.items() if k in sound or not _is_compile(k)
                }
                self._restored = replace(failed, labels=labels)
        remove_tree(self._objects)

    def complete(self, trace: Trace, headers: Collection[str]) -> Paths:
        """The trace's paths, with those that the restored compiles asked for when they ran."""
        if not (earlier := self._restored):
            return list(trace.paths())
        if _any_read(earlier.headers.symmetric_difference(headers), earlier.read):
            raise StaleObjects
        both = [label for label in earlier.labels if label in trace.labels]
        compiles = sum(1 << earlier.labels[label] for label in both if _is_compile(label))

        @cache
        def renumbered(bits: int) -> int:
            return sum(1 << trace.labels[k] for k in both if bits >> earlier.labels[k] & 1)

        inherited = [(path, renumbered(bits)) for path, bits in earlier.paths if bits & compiles]
        return [*inherited, *trace.paths()]

    def keep(
        self,
        objects: Path,
        installed: Installed,
        trace: Trace,
        headers: Collection[str],
        trace_files: Iterable[Path],
    ) -> None:
        read = set(self._restored.read if self._restored else ())
        for file in trace_files:
            with file.open("rb") as lines:
                found = {match[1] for line in lines if (match := _OWN_HEADER_READ.search(line))}
            read |= {posixpath.normpath(path.decode(errors="replace")) for path in found}
        paths = self.complete(trace, headers)
        self._failed = _Failed(installed, paths, trace.labels, set(headers), read)
        objects.rename(self._objects)


def _is_compile(label: str) -> bool:
    return label.startswith(_COMPILE)


def _sound_compiles(failed: _Failed, installed: Installed) -> set[str]:
    if failed.installed.compilers() != installed.compilers():
        return set()
    disturbed = 0
    for path, bits in failed.paths:
        if bits and failed.installed.answer(path) != installed.answer(path):
            disturbed |= bits
    return {k for k, n in failed.labels.items() if _is_compile(k) and not disturbed >> n & 1}


def _compile_of(entry: Path) -> str | None:
    if entry.is_symlink() or not entry.is_file():
        return None
    with entry.open("rb") as stream:
        match = _NAMESPACE.search(stream.read(128))
    return _COMPILE + match[1].decode() if match else None


def _any_read(headers: Iterable[str], read: Collection[str]) -> bool:
    """`headers` are relative to the work folder, and `read` is as the build spelt them."""
    endings = tuple({re.sub(r"^(\.\./)*", "/", path) for path in read if path[0] != "/"})
    in_source = tuple(path.removeprefix("/build/src") for path in read if path[0] == "/")
    return any(
        f"/{header}" in read
        or header.endswith(endings)
        or (header.startswith("src/") and header.endswith(in_source))
        for header in headers
        if not header.startswith("destdir/")
    )
