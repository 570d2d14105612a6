"""Giving each library with split GPU code the targets that its kernel packs hold."""

import glob
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocstack.binaries.gpu_files import GpuFile
from rocstack.binaries.kpack import Contents
from rocstack.binaries.scan import Problem, scan_file


class Packs:
    """The packs that libraries can draw on: those that were scanned, and those on the disk.

    A file in a package counts as lying where the package would install it.
    """

    def __init__(self, scanned: Sequence[GpuFile]) -> None:
        self.problems: list[Problem] = []
        self._packs: dict[str, Contents] = {f.place: f.packed for f in scanned if f.packed}
        self._read = set(self._packs)

    def joined(self, file: GpuFile) -> GpuFile:
        if not file.reference:
            return file
        folder = posixpath.dirname(file.place)
        if not file.in_package:
            for pattern in file.reference.globs(folder):
                self._packs.update(self._from_disk(pattern))
        sets = file.reference.target_sets(folder, self._packs)
        return replace(file, sets=frozenset(map(frozenset, sets)))

    def _from_disk(self, pattern: str) -> Iterator[tuple[str, Contents]]:
        for path in sorted(set(glob.glob(pattern, include_hidden=True)) - self._read):
            self._read.add(path)
            for found in scan_file(Path(path).resolve(), path, packages=False):
                if isinstance(found, Problem):
                    self.problems.append(found)
                elif found.packed:
                    yield path, found.packed
