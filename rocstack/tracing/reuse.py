"""The lasting store of work that builds have done: what each command read, and what it wrote.

`records/<xx>/<key>-<digest>` is one run of the command with that key, which starts with `xx`. Its
path below `records` is its id.
`blobs/<digest>` is the content of an output. `hashes/` remembers the digests of this machine's
large files.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from rocstack.store.areas import Area
from rocstack.store.cache import Cache, mark_used
from rocstack.store.records import read_record, write_record
from rocstack.util.files import remove_tree

_FORMAT = "format-2"
_RECORDS_PER_KEY = 8
_LEAST_SPARE_BYTES = 4 << 20
_DIGEST = re.compile("[0-9a-f]{40}")
_SHARD = re.compile("[0-9a-f]{2}")
_RECORD = re.compile("[0-9a-f]{40}-[0-9a-f]{40}")
_ID = re.compile(f"{_SHARD.pattern}/{_RECORD.pattern}")
_BLOB_ITEM = re.compile(rb"\0B([0-9a-f]{40})(?=\0)")


@dataclass(frozen=True)
class ReusePolicy:
    """What a traced run may replay, and whether it records what it runs. Every replay is exact."""

    # If not None, the ids of the only records to replay.
    only: frozenset[str] | None = None
    # The keys of commands that have to run.
    never: frozenset[str] = frozenset()
    record: bool = True


EXACT = ReusePolicy()
NO_REUSE = ReusePolicy(only=frozenset(), record=False)


def second_sample(replayed: frozenset[str], ran: frozenset[str], *, failed: bool) -> ReusePolicy:
    """The policy for a repeat or a control of a run: each command that ran in it runs again.

    A replayed command can neither vary nor fail, so it would hide that it does. A run that failed
    did not reach every command, and those that it did not reach may be replayed.
    """
    if failed:
        return ReusePolicy(never=ran, record=False)
    return ReusePolicy(only=replayed, record=False)


class ReuseStore:
    """The records of one component. Builds only read it, and may do so while it changes."""

    def __init__(self, cache: Cache, name: str) -> None:
        self._cache = cache
        self.name = name
        self.folder = cache.path(Area.REUSE, name)
        self.contents = self.folder / _FORMAT

    def absorb(self, new_work: Path, replayed: Iterable[str] = ()) -> None:
        """Move a run's records in, and mark those that it replayed as used."""
        with self._locked():
            for path in _plain_files(new_work / "hashes", _DIGEST):
                _put(path, self.contents / "hashes" / path.name)
            self._take(new_work)
            # No tracer of today can use these.
            remove_tree(self.folder / "format-1")
            mark_used(
                *(self.contents / "records" / name for name in filter(_ID.fullmatch, replayed))
            )

    def files(self) -> set[str]:
        """The names of what can travel to another machine."""
        paths = [*_plain_files(self.contents / "blobs", _DIGEST), *records_in(self.contents)]
        return {str(path.relative_to(self.contents)) for path in paths}

    def copy_to(self, folder: Path, names: Iterable[str]) -> list[str]:
        """Copy those of `files` that are still there, and return their names."""
        with self._locked():
            present = sorted(name for name in names if (self.contents / name).exists())
            for name in present:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                os.link(self.contents / name, folder / name)
        return present

    def merge_from(self, folder: Path) -> None:
        """Move in what another store's `copy_to` wrote."""
        with self._locked():
            self._take(folder)

    def shrink(self, needed: Collection[str]) -> None:
        """Keep the records of the latest build, and as many bytes again of those used before.

        That is room for the state before an edit. A build that resumed or failed ran only some of
        its commands, so the largest build so far gives the measure.
        """
        with self._locked():
            records = sorted(records_in(self.contents), key=lambda path: -path.stat().st_mtime_ns)
            own = {self.contents / "records" / name for name in needed}.intersection(records)
            blobs = _plain_files(self.contents / "blobs", _DIGEST)
            uncounted = {path.name: path.stat().st_size for path in blobs}

            def size_of(record: Path) -> int:
                sizes = (uncounted.pop(name, 0) for name in _blobs_of(record))
                return record.stat().st_size + sum(sizes)

            size, noted = sum(map(size_of, own)), self.folder / "size.json"
            largest = max(size, (read_record(noted) or {}).get("largest", 0))
            write_record(noted, {"largest": largest})
            surplus = []
            for record in (path for path in records if path not in own):
                if (size := size + size_of(record)) > largest + max(largest, _LEAST_SPARE_BYTES):
                    surplus.append(record)
            self._remove(surplus)
            # A command that could not be recorded after all has left these.
            for name in uncounted:
                (self.contents / "blobs" / name).unlink(missing_ok=True)

    def trim(self, unused_seconds: float, *, dry_run: bool = False) -> int:
        """Drop what no build has used for that long, and return the bytes that this frees."""
        oldest = time.time() - unused_seconds
        with self._locked():
            records = list(records_in(self.contents))
            stale = {path for path in records if path.stat().st_mtime < oldest}
            doomed = [*stale, *self._orphans(path for path in records if path not in stale)]
            memos = _plain_files(self.contents / "hashes", _DIGEST)
            doomed += [path for path in memos if path.stat().st_mtime < oldest]
            size = sum(path.stat().st_size for path in doomed)
            if not dry_run:
                for path in doomed:
                    path.unlink()
            return size

    def _locked(self) -> AbstractContextManager[None]:
        return self._cache.entry_lock(Area.REUSE, self.name)

    def _take(self, source: Path) -> None:
        # Blobs go first, so that a running build never finds a record without its own.
        for path in _plain_files(source / "blobs", _DIGEST):
            target = self.contents / "blobs" / path.name
            # The tracer checks a blob before each use. Here it only must not displace a good one.
            if not target.exists() or _blob_is_whole(path):
                _put(path, target)
        keys = set()
        for path in filter(_record_is_whole, records_in(source)):
            _put(path, target := self.contents / path.relative_to(source))
            keys.add((target.parent, path.name.partition("-")[0]))
        surplus = []
        for shard, key in keys:
            rivals = sorted(shard.glob(f"{key}-*"), key=lambda path: path.stat().st_mtime_ns)
            surplus += rivals[:-_RECORDS_PER_KEY]
        self._remove(surplus)
        mark_used(self.folder)

    def _remove(self, records: Collection[Path]) -> None:
        for path in records:
            path.unlink()
        for path in self._orphans(records_in(self.contents)) if records else ():
            path.unlink()

    def _orphans(self, records: Iterable[Path]) -> list[Path]:
        wanted = {name for path in records for name in _blobs_of(path)}
        blobs = _plain_files(self.contents / "blobs", _DIGEST)
        return [path for path in blobs if path.name not in wanted]


def reuse_damage(folder: Path, key: str) -> str | None:
    """What is wrong with the store of the component `key`, which lies in `folder`."""
    contents = folder / _FORMAT
    # Another process may trim the store meanwhile.
    with suppress(FileNotFoundError):
        if not all(map(_record_is_whole, records_in(contents))):
            return f"a record of a command of {key} has changed"
        if not all(map(_blob_is_whole, _plain_files(contents / "blobs", _DIGEST))):
            return f"a stored output of a command of {key} has changed"
    return None


def _blobs_of(record: Path) -> list[str]:
    return [name.decode() for name in _BLOB_ITEM.findall(record.read_bytes())]


def _hasher() -> "hashlib.blake2b":
    return hashlib.blake2b(digest_size=20)


def _blob_is_whole(path: Path) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, _hasher).hexdigest() == path.name


def _record_is_whole(path: Path) -> bool:
    # The first item is the time that the command took, which is no part of its identity.
    digest = _hasher()
    digest.update(path.read_bytes().partition(b"\0")[2])
    return path.name.endswith(digest.hexdigest())


def _entries(folder: Path, names: re.Pattern[str]) -> list[os.DirEntry[str]]:
    if folder.is_symlink() or not folder.is_dir() or not os.access(folder, os.R_OK | os.X_OK):
        return []
    with os.scandir(folder) as entries:
        return [entry for entry in entries if names.fullmatch(entry.name)]


def _plain_files(folder: Path, names: re.Pattern[str]) -> list[Path]:
    files = (entry for entry in _entries(folder, names) if entry.is_file(follow_symlinks=False))
    return [Path(entry) for entry in files if os.access(entry, os.R_OK)]


def records_in(contents: Path) -> Iterator[Path]:
    for shard in _entries(contents / "records", _SHARD):
        yield from _plain_files(Path(shard), _RECORD)


def _put(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        remove_tree(target)
    # A build that has locked its own folder loses its records.
    with suppress(PermissionError):
        path.chmod(0o644)
        mark_used(path)
        shutil.move(path, target)
