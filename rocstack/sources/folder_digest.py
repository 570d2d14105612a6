"""The digest of a folder's files, and copies of a folder that depend on nothing else."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from rocstack.store.records import read_record, write_record
from rocstack.util import tree_writer
from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of
from rocstack.util.tree_writer import FIXED_TIME, TreeWriter, limit_error

# File systems stamp coarsely: a file this fresh can change again and keep its times.
SETTLE_SECONDS = 3


class ChangedMeanwhile(InputError):
    """A local source was saved between its digest and its copy."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} changed while it was being read", hint="run the command again")


class Memo:
    """Digests of files by their status, so that an unchanged file is not read again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        known = (read_record(path) or {}).get("digests")
        self._known: dict[str, str] = known if isinstance(known, dict) else {}
        self._seen: dict[str, str] = {}
        self._settled = time.time() - SETTLE_SECONDS

    def sha256(self, path: str, status: os.stat_result) -> str:
        key = (
            f"{status.st_dev}:{status.st_ino}:{status.st_size}:"
            f"{status.st_mtime_ns}:{status.st_ctime_ns}"
        )
        digest = self._known.get(key) or sha256_of(Path(path))
        if status.st_ctime < self._settled:
            self._seen[key] = digest
        return digest

    def save(self) -> None:
        if self._seen != self._known:
            write_record(self._path, {"digests": self._seen})


def tree_digest(top: Path, *, without: Path | None = None, memo: Memo | None = None) -> str:
    """Covers names, contents, executable bits and link targets; not times, owners or `.git`."""
    digest = hashlib.sha256(b"rocstack tree 1\0")
    for name, path, status in _walk(top, without):
        if stat.S_ISDIR(status.st_mode):
            kind, content = "folder", ""
        elif stat.S_ISLNK(status.st_mode):
            kind, content = "link", os.readlink(path)
        else:
            kind = "program" if status.st_mode & 0o100 else "file"
            content = memo.sha256(path, status) if memo else sha256_of(Path(path))
        digest.update(os.fsencode(f"{kind}\0{name}\0{content}\0"))
    return digest.hexdigest()


def snapshot(
    top: Path, target: Path, *, without: Path | None = None, mtime: int = FIXED_TIME
) -> int:
    """Copy to `target` exactly what `tree_digest` covers, all dated `mtime`."""
    copy = TreeWriter(target, str(top))
    for name, path, status in _walk(top, without):
        if stat.S_ISDIR(status.st_mode):
            copy.folder(name)
        elif stat.S_ISLNK(status.st_mode):
            copy.symlink(name, os.readlink(path))
        else:
            with open(path, "rb") as stream:
                try:
                    copy.file(name, stream, status.st_size, status.st_mode, mtime)
                except EOFError:
                    raise ChangedMeanwhile(top) from None
    return copy.finish()


def _walk(top: Path, without: Path | None) -> Iterator[tuple[str, str, os.stat_result]]:
    """Relative name, path and status of each folder, file and link, in a fixed order."""
    skipped = str(without)
    pending = [""]
    entries = size = 0
    while pending:
        folder = pending.pop()
        for base in sorted(os.listdir(f"{top}/{folder}"), key=os.fsencode):
            name, path = folder + base, f"{top}/{folder}{base}"
            if base == ".git" or path == skipped:
                continue
            status = os.lstat(path)
            if stat.S_IFMT(status.st_mode) not in (stat.S_IFDIR, stat.S_IFREG, stat.S_IFLNK):
                continue
            entries, size = entries + 1, size + status.st_size
            if entries > tree_writer.MAX_ENTRIES or size > tree_writer.MAX_BYTES:
                limits = f"{tree_writer.MAX_ENTRIES:,} files or {tree_writer.MAX_BYTES >> 30} GiB"
                raise limit_error(str(top), limits)
            if stat.S_ISDIR(status.st_mode):
                pending.append(f"{name}/")
            yield name, path, status
