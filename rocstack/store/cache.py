"""The cache folder. Entries are made under a lock, in scratch space, synced and renamed."""

import fcntl
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rocstack.util.durability import publish
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree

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
        try:
            # Roots hold set-id programs, which other users must not reach.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for area in ("locks", "scratch"):
                (self.folder / area).mkdir(exist_ok=True)
        except OSError as error:
            raise unusable_cache(self.folder, error) from None

    def abort(self) -> None:
        """Make every thread give up waiting for an entry, or fetching one."""
        self._aborted = True

    def raise_if_aborted(self) -> None:
        if self._aborted:
            raise KeyboardInterrupt

    def path(self, area: str, key: str) -> Path:
        return self.folder / area / key

    @contextmanager
    def lock(
        self, name: str, *, shared: bool = False, waiting: Callable[[], None] | None = None
    ) -> Iterator[None]:
        """Hold `name` against other threads and processes; call `waiting` before blocking."""
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        # On NFS a shared lock needs a file that is open for reading.
        with self.path("locks", name).open("a+") as handle:
            if not _try_lock(handle.fileno(), mode):
                if waiting:
                    waiting()
                # Polled, because Ctrl-C does not reach a thread that blocks in flock.
                while not _try_lock(handle.fileno(), mode):
                    self.raise_if_aborted()
                    time.sleep(_LOCK_POLL_SECONDS)
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the cache's file system, which `sweep` removes after a kill."""
        holder = self.path("scratch", secrets.token_hex(6))
        with self.lock("sweep", shared=True):
            holder.mkdir()
            descriptor = os.open(holder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            (holder / "s").mkdir()
            yield holder / "s"
        finally:
            try:
                remove_tree(holder)
            finally:
                os.close(descriptor)

    @contextmanager
    def publishing(self, area: str, key: str) -> Iterator[Path]:
        """A scratch folder that becomes the entry if the block ends well. Hold its lock."""
        with self.scratch() as folder:
            yield folder
            self.discard(area, key)
            self.path(area, key).parent.mkdir(parents=True, exist_ok=True)
            publish(folder, self.path(area, key))

    def ensure(self, area: str, key: str, make: Callable[[Path], object]) -> Path:
        """The folder of an entry, filled by `make` unless it is there. One process makes it."""
        entry = self.path(area, key)
        if not entry.is_dir():
            with self.lock(f"{area}-{key}"):
                if not entry.is_dir():
                    with self.publishing(area, key) as folder:
                        make(folder)
        return entry

    def discard(self, area: str, key: str) -> None:
        """Remove an entry, so that a kill midway leaves no part of it in place."""
        if os.path.lexists(self.path(area, key)):
            with self.scratch() as folder:
                self.path(area, key).rename(folder / "discarded")

    def sweep(self) -> None:
        """Remove the scratch folders of processes that are gone."""
        with self.lock("sweep"):
            for holder in (self.folder / "scratch").iterdir():
                try:
                    descriptor = os.open(holder, os.O_RDONLY)
                except FileNotFoundError:
                    continue
                try:
                    if _try_lock(descriptor, fcntl.LOCK_EX):
                        remove_tree(holder)
                finally:
                    os.close(descriptor)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
