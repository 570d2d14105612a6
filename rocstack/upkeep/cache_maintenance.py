"""Verifying and pruning the cache."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from rocstack.sources.integrity import source_damage
from rocstack.store.areas import Area
from rocstack.store.cache import LOCKS, SCRATCH, Cache
from rocstack.store.integrity import CHECKS, Check
from rocstack.store.legacy import dead_entries
from rocstack.store.survey import CacheEntry, is_linked, keys_in, layers_below, survey
from rocstack.tracing import reuse
from rocstack.util.errors import MachineError
from rocstack.util.reporter import Reporter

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


def choose(
    entries: Sequence[CacheEntry], policy: Policy, now: float, dead: Collection[str] = ()
) -> list[CacheEntry]:
    """The `dead` first, and each layer before those that it stands on."""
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
        if area and (policy.everything or ((is_old or is_over) and not area.is_kept)):
            chosen.append(entry)
            total -= entry.size
    return chosen


def prune(
    cache: Cache, reporter: Reporter, policy: Policy, *, dry_run: bool = False, wait: bool = False
) -> list[CacheEntry]:
    with ExitStack() as locks:
        if not dry_run:
            locks.enter_context(_alone(cache, reporter, wait))
        now = time.time()
        entries = [part for entry in survey(cache) for part in _parts(cache, entry, policy, now)]
        chosen = choose(entries, policy, now, dead_entries(cache))
        if not dry_run:
            for entry in chosen:
                if entry.unused_for is not None:
                    reuse.ReuseStore(cache, entry.key).trim(entry.unused_for)
            _remove(cache, reporter, [(e.area, e.key) for e in chosen if e.unused_for is None])
            _remove_leftovers(cache)
    return chosen


def _parts(cache: Cache, entry: CacheEntry, policy: Policy, now: float) -> Iterator[CacheEntry]:
    """A reuse store that is in use still gathers stale work, so it goes in parts, oldest first."""
    ages = set(_REUSE_AGES if policy.size is not None else ())
    ages |= set() if policy.seconds is None else {policy.seconds}
    is_store = entry.area == Area.REUSE and not cache.path(Area.REUSE, entry.key).is_symlink()
    counted = 0
    for age in sorted(ages, reverse=True) if is_store else ():
        if now - age < entry.used:
            size = min(reuse.ReuseStore(cache, entry.key).trim(age, dry_run=True), entry.size)
            if size > counted:
                yield replace(entry, size=size - counted, used=now - age - 1, unused_for=age)
                counted = size
    yield replace(entry, size=entry.size - counted)


def verify(
    cache: Cache, reporter: Reporter, *, drop: bool = False, wait: bool = False
) -> tuple[int, list[Damage]]:
    """How many entries were read, and the damaged ones."""
    with _alone(cache, reporter, wait) if drop else cache.lock("in-use", shared=True):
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
            _remove(cache, reporter, [(damage.area, damage.key) for damage in found.values()])
    return len(entries), list(found.values())


def _damage_of(cache: Cache, check: Check, area: Area, key: str) -> str | None:
    try:
        reason = check(cache.path(area, key), key)
    except OSError as error:
        reason = f"it cannot be read: {error.strerror}"
    # A running build may have replaced it meanwhile.
    return reason if os.path.lexists(cache.path(area, key)) else None


@contextmanager
def _alone(cache: Cache, reporter: Reporter, wait: bool) -> Iterator[None]:
    """Every command that works with the cache holds `in-use` shared."""

    def refuse() -> None:
        raise MachineError(
            f"another rocstack is using {cache.folder}, so nothing was removed",
            kind="busy",
            hint="try again when it has finished, or add --wait",
        )

    def announce() -> None:
        reporter.working("cache", "waiting for other runs to finish")

    waiting: Callable[[], None] = announce if wait else refuse
    with cache.lock("in-use", waiting=waiting):
        reporter.finished("cache")
        yield


def _remove(cache: Cache, reporter: Reporter, entries: Iterable[tuple[str, str]]) -> None:
    from rocstack.sandbox.docker import DockerSandbox
    from rocstack.sandbox.docker_engine import image_of

    had_images = False
    for area, key in entries:
        had_images |= area in (Area.BASES, Area.LAYERS) and bool(image_of(cache.path(area, key)))
        cache.discard(Area(area), key)
    if had_images:
        try:
            DockerSandbox(cache).sweep()
        except MachineError as error:
            reporter.warning(f"the images of the removed layers are still there: {error}")


def _remove_leftovers(cache: Cache) -> None:
    """Those of killed runs, and the locks of single entries, which nobody holds now."""
    if not is_linked(cache, SCRATCH):
        cache.sweep()
    for name in keys_in(cache, LOCKS):
        if re.search(r"-[0-9a-f]{32}", name):
            (cache.folder / LOCKS / name).unlink(missing_ok=True)
