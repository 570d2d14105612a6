"""The files of several builds in one folder, freed from the prefix that they were built for."""

import filecmp
import os
import posixpath
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rocstack.model.layout import Placed
from rocstack.util.files import link_or_copy

_NAMES_PATHS = re.compile(r".*\.pc|(.*/)?(lib[^/]*/.*|[^/]*(?i:config|targets)[^/]*)\.cmake")
_CMAKE_TOP = "_ROCSTACK_TOP"


@dataclass(frozen=True)
class MergedTree:
    """What goes where. `trees` has, by component, the stored builds for `prefix`."""

    placed: Mapping[str, Placed]
    trees: Mapping[str, Path]
    prefix: str

    def write(self, top: Path, last: Path | None = None) -> bool:
        """Copy the files, since the store may be pruned, and say whether any differs from `last`.

        What has not changed is a hard link to `last`, as are the components that have no tree.
        """
        top.mkdir(parents=True)
        # By inode in the store, the file to which the build's other names for it are linked.
        firsts: dict[int, Path] = {}
        differs = False
        for path, entry in self.placed.items():
            kind, _, detail = entry.what.partition(" ")
            target, twin = top / path, last / path if last else None
            twin = twin if twin and os.path.lexists(twin) else None
            differs |= not twin
            if kind == "dir":
                target.mkdir()
            elif kind == "link":
                target.symlink_to(detail)
            elif entry.component in self.trees:
                stored = self.trees[entry.component] / entry.origin
                differs |= self._write_file(path, stored, target, twin, firsts)
            elif twin:
                link_or_copy(twin, target)
        return differs

    def own(self, absolute: str) -> str | None:
        """The path in the folder for one under the prefix, if something lies there."""
        inner = posixpath.normpath(absolute).removeprefix(f"{self.prefix}/")
        return inner if inner in self.placed else None

    def _write_file(
        self, path: str, stored: Path, target: Path, twin: Path | None, firsts: dict[int, Path]
    ) -> bool:
        # Without set-id bits, and writable by the user alone.
        mode, source = stored.stat().st_mode & 0o755, stored
        if _NAMES_PATHS.fullmatch(path):
            target.write_bytes(os.fsencode(self._relocated(path, os.fsdecode(stored.read_bytes()))))
            source = target
        elif (first := firsts.setdefault(stored.stat().st_ino, target)) != target:
            link_or_copy(first, target)
            return False
        if twin and twin.lstat().st_mode & 0o7777 == mode and share(twin, source, target):
            return False
        if source != target:
            shutil.copyfile(source, target)
        target.chmod(mode)
        return True

    def _relocated(self, path: str, text: str) -> str:
        """With each absolute path of something in the folder reckoned from the file's own place."""
        up = "/.." * path.count("/")
        top = "${pcfiledir}" + up if path.endswith(".pc") else f"${{{_CMAKE_TOP}}}"

        def moved(match: re.Match[str]) -> str:
            is_ours = match[2].rstrip("/") == self.prefix or self.own(match[2])
            return match[1] + top + match[2].removeprefix(self.prefix) if is_ours else match[0]

        absolute = rf"{re.escape(self.prefix)}(?:/[\w+.@/-]*)?(?![\w+.@/$-])"
        new = re.sub(rf"""((?m:^)|[\s"'(;:,=]|-[IL]|-isystem)({absolute})""", moved, text)
        if new == text or path.endswith(".pc"):
            return new
        start = f'get_filename_component({_CMAKE_TOP} "${{CMAKE_CURRENT_LIST_DIR}}{up}" ABSOLUTE)\n'
        return start + new.removeprefix("\ufeff")


def share(twin: Path, content: Path, target: Path) -> bool:
    """Make `target` a hard link to `twin`, if that is a file with this content."""
    if is_same := twin.is_file() and not twin.is_symlink() and filecmp.cmp(twin, content, False):
        target.unlink(missing_ok=True)
        link_or_copy(twin, target)
    return is_same
