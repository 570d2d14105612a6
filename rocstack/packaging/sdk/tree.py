"""The folder of an SDK."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from rocstack.building.merged_tree import MergedTree
from rocstack.model.layout import place
from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.packaging.binaries import EDITS, binaries_in, setting_runpath
from rocstack.packaging.release import Release, Tools


class SdkTree:
    """The files of these releases in the folder `top`."""

    def __init__(self, releases: Sequence[Release], top: Path) -> None:
        self.top = top
        prefix, builds = releases[0].stack.prefix, {r.component.name: r.build for r in releases}
        self.placed = place({name: (prefix, build.listing()) for name, build in builds.items()})
        self._merged = MergedTree(self.placed, {n: b.tree for n, b in builds.items()}, prefix)
        self._merged.write(top)
        self.binaries = list(binaries_in(top, self.placed))
        # Those that every program finds. Deeper folders are private, like LLVM's.
        self.libraries = {
            binary.soname: folder
            for binary in self.binaries
            for folder in map(posixpath.dirname, binary.paths)
            if binary.soname and re.fullmatch(LIBRARY_FOLDER, folder)
        }

    def set_runpaths(self, tools: Tools, epoch: int) -> None:
        """So that its programs and libraries find each other even where it is not selected."""
        folders = sorted(set(self.libraries.values()))
        lines = [
            setting_runpath(b, folders, self._merged.own) for b in self.binaries if b.is_dynamic
        ]
        tools.run("\n".join([EDITS, f"cd {self.top.name}", *lines]), self.top.parent, epoch)
