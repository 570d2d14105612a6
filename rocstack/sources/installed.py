"""The digest of an installed folder, which is never copied."""

import hashlib
import os
import stat
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rocstack.model.folder import Folder
from rocstack.sources.folder_digest import Memo
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError
from rocstack.util.keys import key_of
from rocstack.util.reporter import Reporter

# Only files this large are worth handing to another thread.
_LARGE_BYTES = 1 << 20
_HASHING_THREADS = 8


@dataclass(frozen=True)
class Scan:
    """One look at all of a folder."""

    # Of names, modes, contents and link targets.
    digest: str
    # Of inodes and their times: it also tells a change that has been undone.
    stamp: str
    files: list[str]
    # As in `FolderContents`.
    altered: dict[str, str | None]
    # Links to what no root has.
    leading_out: list[str]


class Scans:
    """The folders as they were when a run first asked for each."""

    def __init__(self, cache: Cache, reporter: Reporter) -> None:
        self._cache = cache
        self._reporter = reporter
        self._guard = threading.Lock()
        self._scans: dict[Path, Scan] = {}

    def of(self, folder: Folder) -> Scan:
        with self._guard:
            if folder.path not in self._scans:
                with self._reporter.doing(str(folder.path), "reading its files"):
                    self._scans[folder.path] = scan(self._cache, folder)
            return self._scans[folder.path]


def scan(cache: Cache, folder: Folder) -> Scan:
    """A file is read only if its inode, size or times are new."""
    top = folder.path.resolve()
    if not top.is_dir() or not os.access(top, os.R_OK | os.X_OK):
        raise InputError(
            f"there is no folder {folder.path} that can be read",
            kind="folder",
            hint="install it there, or correct the path",
        )
    if cache.folder.is_relative_to(top):
        raise InputError(
            f"the folder {folder.path} holds rocstack's cache, so every build would change it",
            kind="folder",
            hint="name the installation itself, or set ROCSTACK_CACHE_DIR to a place outside it",
        )
    entries = dict(walk(top))
    files = {name: status for name, status in entries.items() if stat.S_ISREG(status.st_mode)}
    contents = _digests(cache, top, files)
    altered: dict[str, str | None] = {}
    leading_out = []
    for name, status in entries.items():
        if stat.S_ISLNK(status.st_mode):
            target = contents[name] = os.readlink(top / name)
            first = os.path.normpath(os.path.join(top, os.path.dirname(name), target))
            if not _stays_inside(folder, name, target):
                if (end := Path(os.path.realpath(top / name))).is_relative_to(top):
                    # It comes back by a way that no root has, such as /etc/alternatives.
                    altered[name] = contents[name] = os.path.relpath(end, (top / name).parent)
                elif end.exists() and not first.startswith(("/usr/", "/lib", "/bin/", "/etc/")):
                    leading_out.append(name)
        elif name not in files and not stat.S_ISDIR(status.st_mode):
            # A socket or a pipe would lead out of the sandbox.
            altered[name] = None
    digest, stamp = hashlib.sha256(b"rocstack folder 1\0"), hashlib.sha256()
    for name, status in {"": top.stat(), **entries}.items():
        if name:
            digest.update(os.fsencode(f"{name}\0{status.st_mode:o}\0{contents.get(name, '')}\0"))
        stamp.update(f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns} ".encode())
    return Scan(digest.hexdigest(), stamp.hexdigest(), list(files), altered, leading_out)


def walk(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Each path below `top` that can be seen, in a fixed order. No link is followed."""
    pending = [""]
    while pending:
        inner = pending.pop()
        try:
            with os.scandir(f"{top}/{inner}") as found:
                entries = {inner + entry.name: entry.stat(follow_symlinks=False) for entry in found}
        except (PermissionError, FileNotFoundError):
            continue
        for name in sorted(entries):
            if stat.S_ISDIR(entries[name].st_mode):
                pending.append(f"{name}/")
            yield name, entries[name]


def _stays_inside(folder: Folder, name: str, target: str) -> bool:
    if target.startswith("/"):
        return any(f"{os.path.normpath(target)}/".startswith(f"{p}/") for p in folder.own_places)
    return os.path.normpath(os.path.join(os.path.dirname(name), target)).split("/")[0] != ".."


def _digests(cache: Cache, top: Path, files: dict[str, os.stat_result]) -> dict[str, str]:
    memo = Memo(cache.path(Area.DIGESTS, key_of(["installed", str(top)])))
    digest = partial(_digest, cache, memo, top)
    large = {name: status for name, status in files.items() if status.st_size >= _LARGE_BYTES}
    pool = ThreadPoolExecutor(min(_HASHING_THREADS, os.cpu_count() or 1))
    try:
        coming = pool.map(digest, large, large.values())
        digests = {name: digest(name, files[name]) for name in files.keys() - large.keys()}
        digests |= dict(zip(large, coming, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    memo.save()
    return digests


def _digest(cache: Cache, memo: Memo, top: Path, name: str, status: os.stat_result) -> str:
    cache.raise_if_aborted()
    try:
        return memo.sha256(f"{top}/{name}", status)
    except (PermissionError, FileNotFoundError):
        return "unreadable"
