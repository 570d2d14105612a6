"""What the cache holds, how large it is, and when each entry was last used. No link is followed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record
from rocstack.util.errors import InputError
from rocstack.util.files import disk_usage
from rocstack.util.units import parse_limit

LIMIT_VARIABLE = "ROCSTACK_CACHE_LIMIT"
_LEAST_DEFAULT = 20 << 30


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


def size_limit(cache: Cache) -> int | None:
    """In bytes, or None for no limit. The default is a quarter of the file system."""
    if not (text := os.environ.get(LIMIT_VARIABLE)):
        return max(shutil.disk_usage(cache.folder).total // 4, _LEAST_DEFAULT)
    try:
        return parse_limit(text)
    except InputError as error:
        raise InputError(f"{LIMIT_VARIABLE}: {error.message}", hint="write 50G, or none") from None


def is_linked(cache: Cache, area: str) -> bool:
    """A linked area may be another cache's, whose running builds this one cannot see."""
    return (cache.folder / area).is_symlink()


def keys_in(cache: Cache, area: str) -> list[str]:
    folder = cache.folder / area
    return sorted(os.listdir(folder)) if folder.is_dir() and not is_linked(cache, area) else []


def layers_below(cache: Cache, area: str, key: str) -> tuple[str, ...]:
    record = area == Area.LAYERS and read_record(cache.folder / area / key / "record.json")
    if not record or not isinstance(record.get("below"), list):
        return ()
    return (f"{Area.BASES}/{record.get('on')}", *(f"{area}/{name}" for name in record["below"]))


def survey(cache: Cache) -> Iterator[CacheEntry]:
    """A file with several names counts once. What a running build removes meanwhile is left out."""
    seen: set[int] = set()
    others = sorted(set(os.listdir(cache.folder)) - set(Area))
    for area in (*Area, *others):
        for key in keys_in(cache, area):
            with suppress(FileNotFoundError):
                path = cache.folder / area / key
                used = path.lstat().st_mtime
                size = disk_usage(path, seen)
                yield CacheEntry(area, key, size, used, layers_below(cache, area, key))
