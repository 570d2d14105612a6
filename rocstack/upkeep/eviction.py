"""Removing the longest unused entries of a cache that is over its limit, beside running builds."""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.edits import needed_for_edits
from rocstack.store.legacy import dead_entries
from rocstack.store.records import read_record, write_record
from rocstack.store.survey import CacheEntry, keys_in, layers_below
from rocstack.upkeep.cache_maintenance import SIZES_FILE, Policy, choose, remove_chosen, reuse_parts
from rocstack.util.files import disk_usage
from rocstack.util.reporter import Reporter

# A little more goes than has to, so that the next build does not start it all again.
_TARGET = 0.9
_UNCHANGING = (Area.BASES, Area.LAYERS, Area.SOURCES, Area.BUILDS, Area.PACKAGES, Area.FOLDERS)
_FROM_THE_NETWORK = (
    *(Area.BASES, Area.INDEXES, Area.CURRENT, Area.CONTENTS, Area.DOWNLOADS, Area.SOURCES),
    *(Area.REVISIONS, Area.WHEEL_NAMES, Area.WRAPPERS),
)
_INDEX_KEPT_SECONDS = 30 * 86400


def evict(folder: Path, reporter: Reporter, limit: int, *, offline: bool) -> int:
    """Return the size that is left."""
    # A cache of its own, since a look at an entry must not count as the run's use of it.
    cache = Cache(folder)
    with cache.lock("eviction"):
        with cache.entries_in_use() as in_use:
            pass
        entries = _measured(cache, in_use)
        if (size := sum(entry.size for entry in entries)) <= limit:
            return size
        spared = {*in_use, *needed_for_edits(cache), *_not_to_be_had_again(cache)}
        spared |= {entry.name for entry in entries if offline and entry.area in _FROM_THE_NETWORK}
        # A run also writes drafts and logs beside the entries that it has asked for.
        began = min(in_use.values(), default=time.time())
        beside = (e for e in entries if e.area == Area.LOGS or e.key.startswith("."))
        spared |= {entry.name for entry in beside if entry.used >= began}
        policy, now = Policy(size=int(limit * _TARGET)), time.time()
        stacked = (replace(e, stands_on=layers_below(cache, e.area, e.key)) for e in entries)
        parts = [
            part
            for entry in stacked
            for part in reuse_parts(cache, entry, policy, now, in_use.get(entry.name))
        ]
        chosen = choose(parts, policy, now, dead_entries(cache), spared)
        remove_chosen(cache, reporter, chosen)
        return sum(entry.size for entry in _measured(cache, {entry.name for entry in chosen}))


def _measured(cache: Cache, changed: Collection[str]) -> list[CacheEntry]:
    """Sizes are remembered, so that only new and changed entries are walked."""
    memo = cache.folder / Area.SIZES / SIZES_FILE
    known, sizes, entries = read_record(memo) or {}, {}, []
    for area in Area:
        for key in keys_in(cache, area):
            with suppress(FileNotFoundError):
                status = (cache.folder / (name := f"{area}/{key}")).lstat()
                stamp = [status.st_ino, 0 if area in _UNCHANGING else status.st_mtime_ns]
                *then, size = known.get(name, [0])
                if then != stamp or (name in changed and area not in _UNCHANGING):
                    size = disk_usage(cache.folder / name, set())
                sizes[name] = [*stamp, size]
                entries.append(CacheEntry(area, key, size, status.st_mtime))
    write_record(memo, sizes)
    return entries


def _not_to_be_had_again(cache: Cache) -> Iterator[str]:
    """What `fetch` got, and each index that builds keep to until `update`: a mirror moves on."""
    for path in (cache.folder / Area.FETCHED).glob("*.json"):
        yield from (read_record(path) or {}).get("entries", ())
    for path in (cache.folder / Area.CURRENT).glob("*.json"):
        is_recent = time.time() - path.stat().st_mtime < _INDEX_KEPT_SECONDS
        if is_recent and (pointer := read_record(path)):
            yield f"{Area.CURRENT}/{path.name}"
            yield f"{Area.INDEXES}/{pointer['index']}"
            yield f"{Area.BASES}/{pointer.get('base')}"
