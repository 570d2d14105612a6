"""What the cache holds, how large it is, and when each entry was last used. No link is followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rocstack.store.cache import Cache
from rocstack.store.records import read_record

# All that pruning may touch. Any other folder in the cache is shown, and left alone.
AREAS = {
    "bases": "base systems",
    "layers": "installed packages",
    "indexes": "package indexes",
    "current": "which index is in use",
    "contents": "which package has which file",
    "downloads": "tarballs, wheels and .deb files",
    "sources": "unpacked sources",
    "digests": "digests of local sources",
    "revisions": "commits and histories of git repositories",
    "folders": "what roots show of installed folders",
    "wrappers": "repacked tarballs' digests",
    "wheels": "wheels under their names",
    "wheel-names": "wheels' names",
    "tools": "the tracer",
    "builds": "what builds installed",
    "packages": "built components as .deb files",
    "references": "traces and trials",
    "discoveries": "dependencies that had to be found",
    "work": "builds that can resume",
    "failed": "what failed builds left",
    "received": "files sent to this worker",
    "patches": "passed patch checks",
    "tests": "passed tests",
    "checks": "checks of results",
    "logs": "logs of failed builds",
    "reuse": "compiles, links and other work that can be replayed",
    "results": "derivations, and how each recipe's last run ended",
    "audits": "audits of source packages",
    "latest": "what each component's last build took",
    "history": "results of an older method",
}


@dataclass(frozen=True)
class CacheEntry:
    """An entry of the cache, with its size and its last use.

    `stands_on` has the names of the layers and the base below a layer.
    """

    area: str
    key: str
    size: int
    used: float
    stands_on: tuple[str, ...] = ()
    # Set where this is only a part of a reuse store: what has been unused for that many seconds.
    unused_for: float | None = None

    @property
    def name(self) -> str:
        return f"{self.area}/{self.key}"


def mark_used(*paths: Path) -> None:
    """An entry's own time says when it was last used; access times are too often switched off."""
    for path in paths:
        with suppress(OSError):
            os.utime(path)


def is_linked(cache: Cache, area: str) -> bool:
    """A linked area may be another cache's, whose running builds this one cannot see."""
    return (cache.folder / area).is_symlink()


def keys_in(cache: Cache, area: str) -> list[str]:
    folder = cache.folder / area
    return sorted(os.listdir(folder)) if folder.is_dir() and not is_linked(cache, area) else []


def layers_below(cache: Cache, area: str, key: str) -> tuple[str, ...]:
    record = read_record(cache.path(area, key) / "record.json") if area == "layers" else None
    if not record or not isinstance(record.get("below"), list):
        return ()
    return (f"bases/{record.get('on')}", *(f"layers/{name}" for name in record["below"]))


def survey(cache: Cache) -> Iterator[CacheEntry]:
    """A file with several names counts once. What a running build removes meanwhile is left out."""
    seen: set[int] = set()
    others = sorted(set(os.listdir(cache.folder)) - set(AREAS))
    for area in (*AREAS, *others):
        for key in keys_in(cache, area):
            with suppress(FileNotFoundError):
                used = cache.path(area, key).lstat().st_mtime
                size = _disk_usage(cache.path(area, key), seen)
                yield CacheEntry(area, key, size, used, layers_below(cache, area, key))


def _disk_usage(top: Path, seen: set[int]) -> int:
    size = 0
    pending = [str(top)]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = os.lstat(path)
            is_folder = stat.S_ISDIR(status.st_mode)
            if status.st_ino not in seen:
                size += status.st_blocks * 512
            if is_folder:
                pending += [f"{path}/{name}" for name in os.listdir(path)]
            elif status.st_nlink > 1:
                seen.add(status.st_ino)
    return size
