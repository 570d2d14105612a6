"""The digest of a folder's files, and copies of a folder that depend on nothing else."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from rocstack.sources.file_times import generations
from rocstack.store.records import read_record, write_record
from rocstack.util import tree_writer
from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of
from rocstack.util.tree_writer import FIXED_TIME, TreeWriter, limit_error

# File systems stamp coarsely: a file this fresh can change again and keep its times.
SETTLE_SECONDS = 3
_ORDER = "-times-"
_Entry = tuple[str, str, os.stat_result]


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
    return _digest(_walk(top, without), memo)


def folder_identity(top: Path, *, without: Path | None = None, memo: Memo | None = None) -> str:
    """The tree digest, with the order of the files' times unless they are all of one generation."""
    entries = list(_walk(top, without))
    return _identity(_digest(entries, memo), _times(top, entries))


def digest_in(identity: str) -> str:
    """Of a source's identity, the part that does not depend on the order of its files' times."""
    return identity.partition(_ORDER)[0]


def file_times(top: Path, *, without: Path | None = None) -> dict[str, int]:
    """The time in a copy of each file that is newer than the oldest, which have FIXED_TIME."""
    return _times(top, _walk(top, without))


def copy_folder(top: Path, target: Path, *, without: Path | None = None) -> str:
    """Copy it with the order of its files' times, and return the identity of what was copied."""
    snapshot(top, target, without=without, times=(times := file_times(top, without=without)))
    return _identity(tree_digest(target), times)


def snapshot(
    top: Path,
    target: Path,
    *,
    without: Path | None = None,
    mtime: int = FIXED_TIME,
    times: Mapping[str, int] | None = None,
) -> int:
    """Copy to `target` exactly what `tree_digest` covers, dated `mtime` unless it is in `times`."""
    copy = TreeWriter(target, str(top))
    for name, path, status in _walk(top, without):
        if stat.S_ISDIR(status.st_mode):
            copy.folder(name)
        elif stat.S_ISLNK(status.st_mode):
            copy.symlink(name, os.readlink(path))
        else:
            dated = (times or {}).get(name, mtime)
            with open(path, "rb") as stream:
                try:
                    copy.file(name, stream, status.st_size, status.st_mode, dated)
                except EOFError:
                    raise ChangedMeanwhile(top) from None
    # An edit must not move SOURCE_DATE_EPOCH, on which every command of a build may depend.
    copy.newest = mtime
    return copy.finish()


def _digest(entries: Iterable[_Entry], memo: Memo | None) -> str:
    digest = hashlib.sha256(b"rocstack tree 1\0")
    for name, path, status in entries:
        if stat.S_ISDIR(status.st_mode):
            kind, content = "folder", ""
        elif stat.S_ISLNK(status.st_mode):
            kind, content = "link", os.readlink(path)
        else:
            kind = "program" if status.st_mode & 0o100 else "file"
            content = memo.sha256(path, status) if memo else sha256_of(Path(path))
        digest.update(os.fsencode(f"{kind}\0{name}\0{content}\0"))
    return digest.hexdigest()


def _times(top: Path, entries: Iterable[_Entry]) -> dict[str, int]:
    files = {n: (s.st_mtime_ns, s.st_size) for n, _, s in entries if stat.S_ISREG(s.st_mode)}
    # Two seconds apart, since zip and FAT know no finer times.
    return {name: FIXED_TIME + 2 * count for name, count in generations(top, files).items()}


def _identity(digest: str, times: Mapping[str, int]) -> str:
    return f"{digest}{_ORDER}{key_of(dict(times))[:16]}" if times else digest


def _walk(top: Path, without: Path | None) -> Iterator[_Entry]:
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
