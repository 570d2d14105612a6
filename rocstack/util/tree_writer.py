"""Writing an untrusted list of entries into a folder, and nowhere else.

Symbolic links are only noted until the last entry is written, so nothing on disk can lead a
write or a read out of the folder.
"""

import os
from pathlib import Path
from typing import IO

from rocstack.util.compression import Readable
from rocstack.util.errors import InputError

MAX_BYTES = 64 << 30
MAX_ENTRIES = 1_000_000
MAX_DEPTH = 100
MAX_NAME_BYTES = 256 << 20  # of all paths and link targets together: they are held in memory
# An archive may grow this many times, or to FREE_BYTES if that is more.
MAX_RATIO = 500
FREE_BYTES = 1 << 30
# 2025-01-01: the time of files whose own time is not part of their source's identity.
FIXED_TIME = 1_735_689_600
_CHUNK = 1 << 20


def limit_error(name: str, what: str) -> InputError:
    return InputError(f"{name} is over the limit of {what}", kind="limit")


class TreeWriter:
    """The writer of one source tree.

    Modes become 644 or 755. `packed_size` is the size of the archive, if there is one.
    """

    def __init__(self, top: Path, name: str, packed_size: int | None = None) -> None:
        self.name = name
        self.newest = 0
        self._top = str(top)
        self._room = MAX_BYTES
        if packed_size is not None:
            self._room = min(MAX_BYTES, max(FREE_BYTES, packed_size * MAX_RATIO))
        self._entries = self._bytes = self._name_bytes = 0
        self._folders = {""}
        self._files: set[str] = set()
        self._links: dict[str, str] = {}
        top.mkdir()
        top.chmod(0o755)

    def folder(self, name: str) -> None:
        self._count(name)
        self._make_folder(self._relative(name))

    def file(self, name: str, content: Readable, size: int, mode: int, mtime: int) -> None:
        self._bytes += size
        if self._bytes > self._room:
            raise limit_error(self.name, f"{self._room >> 20} MiB unpacked")
        path = self._claim(name)
        mtime = min(max(mtime, 0), 2**32 - 1)
        with open(f"{self._top}/{path}", "xb") as stream:
            _copy(content, stream, size)
            stream.flush()
            os.fchmod(stream.fileno(), 0o755 if mode & 0o100 else 0o644)
            os.utime(stream.fileno(), (mtime, mtime))
        self._files.add(path)
        self.newest = max(self.newest, mtime)

    def symlink(self, name: str, target: str) -> None:
        if not target or "\0" in target:
            raise self.refusal(name, "is a link without a usable target")
        self._name_bytes += len(target)
        self._links[self._claim(name)] = target

    def hard_link(self, name: str, target: str) -> None:
        """Becomes a copy, so that patching one name leaves the other alone."""
        original = self._relative(target)
        if original in self._links:
            self.symlink(name, self._links[original])
        elif original in self._files:
            with open(f"{self._top}/{original}", "rb") as stream:
                status = os.fstat(stream.fileno())
                self.file(name, stream, status.st_size, status.st_mode, int(status.st_mtime))
        else:
            raise self.refusal(name, "is a hard link to a file outside the archive")

    def finish(self) -> int:
        """Make the links, and return the newest file's time, which links and folders get."""
        epoch = self.newest or FIXED_TIME
        for path, target in self._links.items():
            os.symlink(target, f"{self._top}/{path}")
        for path in (*self._links, *self._folders):
            os.utime(f"{self._top}/{path}", (epoch, epoch), follow_symlinks=False)
        return epoch

    def refusal(self, name: str, reason: str) -> InputError:
        return InputError(
            f"refusing to unpack {self.name}: {name[:200]!r} {reason}", kind="archive"
        )

    def _relative(self, name: str) -> str:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in parts or "\0" in name:
            raise self.refusal(name, "points outside the tree")
        if len(parts) > MAX_DEPTH:
            raise limit_error(self.name, f"{MAX_DEPTH} nested folders")
        return "/".join(parts)

    def _count(self, name: str) -> None:
        self._entries += 1
        self._name_bytes += len(name)
        if self._entries > MAX_ENTRIES:
            raise limit_error(self.name, f"{MAX_ENTRIES:,} files and folders")
        if self._name_bytes > MAX_NAME_BYTES:
            raise limit_error(self.name, f"{MAX_NAME_BYTES >> 20} MiB of file names")

    def _claim(self, name: str) -> str:
        """Make way for a file or link. As with tar, the last entry of a name wins."""
        self._count(name)
        path = self._relative(name)
        if path in self._folders:
            raise self.refusal(name, "is both a folder and something else")
        self._make_folder(path.rpartition("/")[0])
        self._links.pop(path, None)
        if path in self._files:
            self._remove(path)
        return path

    def _remove(self, path: str) -> None:
        self._files.remove(path)
        os.unlink(f"{self._top}/{path}")

    def _make_folder(self, path: str) -> None:
        if path in self._folders:
            return
        if path in self._links:
            raise self.refusal(path, "is a link that other entries are written through")
        if path in self._files:
            raise self.refusal(path, "is both a folder and something else")
        parent = path.rpartition("/")[0]
        self._make_folder(parent)
        self._count(path)
        os.mkdir(f"{self._top}/{path}")
        os.chmod(f"{self._top}/{path}", 0o755)
        self._folders.add(path)


def _copy(source: Readable, target: IO[bytes], size: int) -> None:
    while size > 0:
        if not (chunk := source.read(min(size, _CHUNK))):
            raise EOFError("a file ends early")
        target.write(chunk)
        size -= len(chunk)
