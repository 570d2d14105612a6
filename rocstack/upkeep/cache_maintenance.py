"""Measuring, verifying and pruning the cache."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rocstack.sources.integrity import source_damage
from rocstack.store.areas import Area
from rocstack.store.cache import IN_USE, LOCKS, SCRATCH, Cache
from rocstack.store.edits import entries_with_edits, needed_for_edits
from rocstack.store.integrity import CHECKS, Check
from rocstack.store.legacy import dead_entries
from rocstack.store.survey import CacheEntry, is_linked, keys_in, layers_below, size_limit, survey
from rocstack.tracing import reuse
from rocstack.util.errors import MachineError
from rocstack.util.reporter import Reporter

SIZES_FILE = "entries.json"
_AREAS: dict[str, Area] = {area: area for area in Area}
# The ages, in seconds, at which a reuse store is cut into parts that can go one by one.
_REUSE_AGES = tuple(3600.0 * hours for hours in (720, 336, 168, 72, 24, 6, 1))


@dataclass(frozen=True)
class Policy:
    """What is to go: all that is unused for `seconds`, then the oldest until `size` is met."""

    seconds: float | None = None
    size: int | None = None
    everything: bool = False
    # All that only an older method could use.
    outdated: bool = False


@dataclass(frozen=True)
class Damage:
    """A damaged entry of the cache, and what is wrong with it."""

    area: str
    key: str
    reason: str


@dataclass(frozen=True)
class Usage:
    """What a cache holds. The areas in `linked` lie elsewhere, and are left out."""

    folder: Path
    entries: list[CacheEntry]
    limit: int | None
    linked: list[str]


@dataclass(frozen=True)
class Pruned:
    """What `prune` removed, and the entries that it spared for the edits in them."""

    removed: list[CacheEntry]
    spared: list[str]
    linked: list[str]


@dataclass(frozen=True)
class Verified:
    """How many entries `verify` read, and the damaged ones."""

    count: int
    damaged: list[Damage]
    linked: list[str]


def usage(folder: Path | None = None) -> Usage:
    cache = Cache(folder)
    return Usage(cache.folder, list(survey(cache)), size_limit(cache), _linked(cache))


def choose(
    entries: Sequence[CacheEntry],
    policy: Policy,
    now: float,
    dead: Collection[str] = (),
    spared: Collection[str] = (),
) -> list[CacheEntry]:
    """The `dead` first, and each layer before those that it stands on.

    A `spared` entry stays with all that it stands on, but a reuse store still loses its old parts.
    """
    spared = {*spared, *(name for e in entries if e.name in spared for name in e.stands_on)}
    used = {entry.name: entry.used for entry in entries if entry.unused_for is None}
    for entry in entries:
        for name in used.keys() & entry.stands_on:
            used[name] = max(used[name], entry.used)
    total = sum(entry.size for entry in entries if entry.area in _AREAS)
    chosen = []

    def last_use(entry: CacheEntry) -> float:
        return used[entry.name] if entry.unused_for is None else entry.used

    def rank(entry: CacheEntry) -> tuple[bool, float, int, str]:
        return entry.name not in dead, last_use(entry), -len(entry.stands_on), entry.name

    for entry in sorted(entries, key=rank):
        is_old = policy.seconds is not None and now - last_use(entry) >= policy.seconds
        is_old |= policy.outdated and entry.name in dead
        is_over = policy.size is not None and total > policy.size
        area = _AREAS.get(entry.area)
        if entry.name in spared and entry.unused_for is None:
            continue
        if area and (policy.everything or ((is_old or is_over) and not area.is_kept)):
            chosen.append(entry)
            total -= entry.size
    return chosen


def prune(
    policy: Policy,
    folder: Path | None = None,
    *,
    dry_run: bool = False,
    wait: bool = False,
    reporter: Reporter | None = None,
) -> Pruned:
    cache, reporter = Cache(folder), reporter or Reporter()
    with nullcontext() if dry_run else _alone(cache, reporter, wait):
        now, dead = time.time(), dead_entries(cache)
        parts = [part for entry in survey(cache) for part in reuse_parts(cache, entry, policy, now)]
        chosen = choose(parts, policy, now, dead, needed_for_edits(cache))
        spared = entries_with_edits(cache) & {e.name for e in choose(parts, policy, now, dead)}
        if not dry_run:
            remove_chosen(cache, reporter, chosen)
            _remove_leftovers(cache)
    return Pruned(chosen, sorted(spared), _linked(cache))


def remove_chosen(cache: Cache, reporter: Reporter, chosen: Sequence[CacheEntry]) -> None:
    """Take the chosen parts out of their reuse stores, and remove the whole entries."""
    ages = {entry.key: entry.unused_for for entry in chosen if entry.unused_for is not None}
    for key, age in ages.items():
        reuse.ReuseStore(cache, key).trim(age)
    _remove(cache, reporter, [entry for entry in chosen if entry.unused_for is None])


def reuse_parts(
    cache: Cache, entry: CacheEntry, policy: Policy, now: float, began: float | None = None
) -> Iterator[CacheEntry]:
    """A reuse store that is in use still gathers stale work, so it goes in parts, oldest first.

    What was used since a run `began` with it is no part that can go.
    """
    ages = set(_REUSE_AGES if policy.size is not None else ())
    ages |= set() if policy.seconds is None else {policy.seconds}
    if began is not None:
        ages = {max(age, now - began) for age in (*ages, 0)}
    is_store = entry.area == Area.REUSE and not (cache.folder / entry.name).is_symlink()
    counted = 0
    for age in sorted(ages, reverse=True) if is_store else ():
        if began is not None or now - age < entry.used:
            size = min(reuse.ReuseStore(cache, entry.key).trim(age, dry_run=True), entry.size)
            if size > counted:
                yield replace(entry, size=size - counted, used=now - age - 1, unused_for=age)
                counted = size
    yield replace(entry, size=entry.size - counted)


def verify(
    folder: Path | None = None,
    *,
    drop: bool = False,
    wait: bool = False,
    reporter: Reporter | None = None,
) -> Verified:
    cache, reporter = Cache(folder), reporter or Reporter()
    with _alone(cache, reporter, wait) if drop else cache.in_use():
        checks: dict[Area, Check] = {
            **CHECKS,
            Area.SOURCES: partial(source_damage, cache),
            Area.REUSE: reuse.reuse_damage,
        }
        entries = [(area, key) for area in checks for key in keys_in(cache, area)]
        found = {}
        reporter.working("cache", "verifying")
        for number, (area, key) in enumerate(entries):
            reporter.progress("cache", number, len(entries))
            if reason := _damage_of(cache, checks[area], area, key):
                found[f"{area}/{key}"] = Damage(area, key, reason)
        reporter.finished("cache")
        for area, key in entries:
            if found.keys() & layers_below(cache, area, key):
                found.setdefault(f"{area}/{key}", Damage(area, key, "a layer below it is damaged"))
        if drop:
            _remove(cache, reporter, found.values())
    return Verified(len(entries), list(found.values()), _linked(cache))


def _damage_of(cache: Cache, check: Check, area: Area, key: str) -> str | None:
    try:
        reason = check(cache.path(area, key), key)
    except OSError as error:
        reason = f"it cannot be read: {error.strerror}"
    # A running build may have replaced it meanwhile.
    return reason if os.path.lexists(cache.path(area, key)) else None


@contextmanager
def _alone(cache: Cache, reporter: Reporter, wait: bool) -> Iterator[None]:
    def waiting() -> None:
        if not wait:
            raise MachineError(
                f"another rocstack is using {cache.folder}, so nothing was removed",
                kind="busy",
                hint="try again when it has finished, or add --wait",
            )
        reporter.working("cache", "waiting for other runs to finish")

    with cache.lock(IN_USE, waiting=waiting):
        reporter.finished("cache")
        if not is_linked(cache, SCRATCH):
            cache.sweep()
        yield


def _remove(cache: Cache, reporter: Reporter, entries: Iterable[CacheEntry | Damage]) -> None:
    """Remove each in one step, unless a run uses it by now."""
    from rocstack.sandbox.docker_engine import Engine, image_of

    had_images = False
    with cache.scratch() as trash, cache.entries_in_use() as in_use:
        for number, entry in enumerate(entries):
            path = cache.folder / (name := f"{entry.area}/{entry.key}")
            if name not in in_use and os.path.lexists(path):
                had_images |= entry.area in (Area.BASES, Area.LAYERS) and bool(image_of(path))
                path.rename(trash / str(number))
    if had_images:
        try:
            Engine(cache).sweep()
        except MachineError as error:
            reporter.warning(f"the images of the removed layers are still there: {error}")


def _linked(cache: Cache) -> list[str]:
    return [str(area) for area in Area if is_linked(cache, area)]


def _remove_leftovers(cache: Cache) -> None:
    """The remembered sizes, and the locks of single entries, which nobody holds now."""
    (cache.folder / Area.SIZES / SIZES_FILE).unlink(missing_ok=True)
    for name in keys_in(cache, LOCKS):
        if re.search(r"-[0-9a-f]{32}", name):
            (cache.folder / LOCKS / name).unlink(missing_ok=True)
