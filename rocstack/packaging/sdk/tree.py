"""The folder of an SDK: its components' files merged, and freed from the prefix of their build."""

import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from rocstack.model.layout import place, relocated_pkg_config
from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.packaging.binaries import EDITS, binaries_in, setting_runpath
from rocstack.packaging.release import Release, Tools

_CMAKE_PACKAGE_FILE = re.compile(r"(.*/)?(lib[^/]*/.*|[^/]*(?i:config|targets)[^/]*)\.cmake")
_CMAKE_TOP = "_ROCSTACK_SDK"


class SdkTree:
    """The files of these releases in the folder `top`."""

    def __init__(self, releases: Sequence[Release], top: Path) -> None:
        self.top = top
        self._prefix = releases[0].stack.prefix
        self._releases = {release.component.name: release for release in releases}
        self.placed = place(
            {name: (self._prefix, r.build.listing()) for name, r in sorted(self._releases.items())}
        )
        self._copy()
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
        lines = [setting_runpath(b, folders, self._own) for b in self.binaries if b.is_dynamic]
        tools.run("\n".join([EDITS, f"cd {self.top.name}", *lines]), self.top.parent, epoch)

    def _copy(self) -> None:
        self.top.mkdir(mode=0o755, parents=True)
        firsts: dict[int, Path] = {}
        for path, entry in self.placed.items():
            kind, _, detail = entry.what.partition(" ")
            target, stored = self.top / path, self._releases[entry.component].tree / entry.origin
            if kind == "dir":
                target.mkdir(mode=0o755)
            elif kind == "link":
                target.symlink_to(detail)
            else:
                if path.endswith(".pc") or _CMAKE_PACKAGE_FILE.fullmatch(path):
                    text = self._relocated(path, os.fsdecode(stored.read_bytes()))
                    target.write_bytes(os.fsencode(text))
                elif (first := firsts.setdefault(stored.stat().st_ino, target)) != target:
                    target.hardlink_to(first)
                else:
                    shutil.copyfile(stored, target)
                target.chmod(0o755 if stored.stat().st_mode & 0o100 else 0o644)

    def _relocated(self, path: str, text: str) -> str:
        """With each absolute path of something in the SDK reckoned from the file's own place."""
        up = "/.." * path.count("/")
        if path.endswith(".pc"):
            text = relocated_pkg_config(text, path, self._prefix)
            return self._with_top(text, "${pcfiledir}" + up)
        if (moved := self._with_top(text, f"${{{_CMAKE_TOP}}}")) == text:
            return text
        top = f'get_filename_component({_CMAKE_TOP} "${{CMAKE_CURRENT_LIST_DIR}}{up}" ABSOLUTE)'
        return top + "\n" + moved.removeprefix("\ufeff")

    def _with_top(self, text: str, top: str) -> str:
        def moved(match: re.Match[str]) -> str:
            is_ours = match[2].rstrip("/") == self._prefix or self._own(match[2])
            return match[1] + top + match[2].removeprefix(self._prefix) if is_ours else match[0]

        path = rf"{re.escape(self._prefix)}(?:/[\w+.@/-]*)?(?![\w+.@/$-])"
        return re.sub(rf"""((?m:^)|[\s"'(;:,=]|-[IL]|-isystem)({path})""", moved, text)

    def _own(self, absolute: str) -> str | None:
        inner = posixpath.normpath(absolute).removeprefix(f"{self._prefix}/")
        return inner if inner in self.placed else None
