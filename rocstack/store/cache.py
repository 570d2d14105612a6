"""The cache folder. Entries are made under a lock, in scratch space, synced and renamed."""

import fcntl
import os
import secrets
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from rocstack.store.areas import Area
from rocstack.util.durability import publish
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree

T = TypeVar("T")

# Beside the areas lie these two folders, which hold no entries.
LOCKS, SCRATCH = "locks", "scratch"
# Held shared by every run, and alone by `cache prune`.
IN_USE = "in-use"
# In a run's scratch folder: the entries that it uses, one a line.
_USED = "used"
_LOCK_POLL_SECONDS = 0.02


def default_cache_dir() -> Path:
    if chosen := os.environ.get("ROCSTACK_CACHE_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rocstack"


def unusable_cache(folder: Path, error: OSError) -> MachineError:
    return MachineError(
        f"cannot use {folder} as the cache: {error.strerror}",
        hint="point ROCSTACK_CACHE_DIR at a folder that you can write to",
        evidence=[str(error.filename)] if error.filename else (),
    )


class Cache:
    """The cache folder.

    Entries lie at `<area>/<key>`. Locks are flock(2), which a killed process gives up.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or default_cache_dir()).resolve()
        self._aborted = False
        # As AREA/KEY, the entries that were asked for during `in_use`.
        self.used: set[str] = set()
        self._used_file: int | None = None
        # All that is stored passes through scratch space.
        self.may_have_grown = False
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _close_to_others(self.folder)
            for name in (LOCKS, SCRATCH):
                (self.folder / name).mkdir(exist_ok=True)
        except OSError as error:
            raise unusable_cache(self.folder, error) from None

    def abort(self) -> None:
        """Make every thread give up waiting for an entry, or fetching one."""
        self._aborted = True

    def raise_if_aborted(self) -> None:
        if self._aborted:
            raise KeyboardInterrupt

    def path(self, area: Area, key: str) -> Path:
        """Where an entry lies, or would lie. During `in_use`, nothing evicts it from now on."""
        if self._used_file is not None and (name := f"{area}/{key}") not in self.used:
            # A full disk is reported where something is stored.
            with suppress(OSError):
                os.write(self._used_file, os.fsencode(f"{name}\n"))
            # Wait for an eviction that read the file before this line was in it.
            fcntl.flock(self._used_file, fcntl.LOCK_SH)
            fcntl.flock(self._used_file, fcntl.LOCK_UN)
            self.used.add(name)
        return self.folder / area / key

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """One run: keep `cache prune` out, and the size limit off the entries that it uses."""
        self.sweep()
        with self.lock(IN_USE, shared=True), self.scratch() as folder:
            with self.lock("sweep", shared=True):
                used = folder.with_name(_USED).open("ab+")
            with used:
                self.used, self._used_file, self.may_have_grown = set(), used.fileno(), False
                try:
                    yield
                finally:
                    self._used_file = None

    @contextmanager
    def entries_in_use(self) -> Iterator[dict[str, float]]:
        """Those of all runs, each with the time at which its first run began.

        Meanwhile no run takes up another entry, so call neither `path` nor `scratch`.
        """
        with self.lock("sweep"), ExitStack() as held:
            names: dict[str, float] = {}
            for path in (self.folder / SCRATCH).glob(f"*/{_USED}"):
                with suppress(FileNotFoundError):
                    used = held.enter_context(path.open("rb+"))
                    fcntl.flock(used, fcntl.LOCK_EX)
                    began = path.with_name("s").stat().st_mtime
                    for name in os.fsdecode(used.read()).splitlines():
                        names[name] = min(began, names.get(name, began))
            yield names

    def keys(self, area: Area) -> list[str]:
        folder = self.folder / area
        return sorted(os.listdir(folder)) if folder.is_dir() else []

    @contextmanager
    def lock(
        self, name: str, *, shared: bool = False, waiting: Callable[[], None] | None = None
    ) -> Iterator[None]:
        """Hold `name` against other threads and processes; call `waiting` before blocking."""
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        # On NFS a shared lock needs a file that is open for reading.
        with (self.folder / LOCKS / name).open("a+") as handle:
            if not _try_lock(handle.fileno(), mode):
                if waiting:
                    waiting()
                # Polled, because Ctrl-C does not reach a thread that blocks in flock.
                while not _try_lock(handle.fileno(), mode):
                    self.raise_if_aborted()
                    time.sleep(_LOCK_POLL_SECONDS)
            yield

    def entry_lock(
        self, area: Area, key: str, *, waiting: Callable[[], None] | None = None
    ) -> AbstractContextManager[None]:
        """Hold this to make, change or remove an entry. That counts as its use, as `path` does."""
        self.path(area, key)
        return self.lock(f"{area}-{key}", waiting=waiting)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the cache's file system, which `sweep` removes after a kill."""
        holder = self.folder / SCRATCH / secrets.token_hex(6)
        with self.lock("sweep", shared=True):
            holder.mkdir()
            descriptor = os.open(holder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            (holder / "s").mkdir()
            yield holder / "s"
        finally:
            self.may_have_grown = True
            try:
                remove_tree(holder)
            finally:
                os.close(descriptor)

    @contextmanager
    def publishing(self, area: Area, key: str) -> Iterator[Path]:
        """A scratch folder that becomes the entry if the block ends well. Hold its lock."""
        with self.scratch() as folder:
            yield folder
            self.discard(area, key)
            self.path(area, key).parent.mkdir(parents=True, exist_ok=True)
            publish(folder, self.path(area, key))

    def obtain(
        self,
        area: Area,
        key: str,
        read: Callable[[Path], T | None],
        make: Callable[[Path], object],
        *,
        waiting: Callable[[], None] | None = None,
    ) -> T:
        """What `read` finds in an entry's folder, which `make` fills first if it finds nothing.

        One process makes it, and a damaged entry is replaced.
        """
        entry = self.path(area, key)
        if (found := read(entry)) is None:
            with self.entry_lock(area, key, waiting=waiting):
                if (found := read(entry)) is None:
                    with self.publishing(area, key) as folder:
                        make(folder)
                    found = read(entry)
        assert found is not None, f"the new {entry} cannot be read"
        mark_used(entry)
        return found

    def ensure(self, area: Area, key: str, make: Callable[[Path], object]) -> Path:
        """The folder of an entry, filled by `make` unless it is there."""
        return self.obtain(area, key, lambda entry: entry if entry.is_dir() else None, make)

    def discard(self, area: Area, key: str) -> None:
        """Remove an entry, so that a kill midway leaves no part of it in place."""
        if os.path.lexists(self.path(area, key)):
            with self.scratch() as folder:
                self.path(area, key).rename(folder / "discarded")

    def sweep(self) -> None:
        """Remove the scratch folders of processes that are gone."""
        with self.lock("sweep"):
            for holder in (self.folder / SCRATCH).iterdir():
                try:
                    descriptor = os.open(holder, os.O_RDONLY)
                except FileNotFoundError:
                    continue
                try:
                    if _try_lock(descriptor, fcntl.LOCK_EX):
                        remove_tree(holder)
                finally:
                    os.close(descriptor)


def mark_used(*paths: Path) -> None:
    """An entry's own time says when it was last used; access times are too often switched off."""
    for path in paths:
        with suppress(OSError):
            os.utime(path)


def _close_to_others(folder: Path) -> None:
    """Roots hold set-id programs. A folder that others use too, such as /tmp, stays as it is."""
    status = folder.stat()
    if not status.st_mode & 0o077:
        return
    ours = {*Area, LOCKS, SCRATCH}
    is_private = status.st_uid == os.geteuid() and not status.st_mode & stat.S_ISVTX
    if is_private and ours.issuperset(os.listdir(folder)):
        folder.chmod(0o700)
        return
    for area in (folder / name for name in ours):
        if not area.is_symlink():
            area.mkdir(mode=0o700, exist_ok=True)
            area.chmod(0o700)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
