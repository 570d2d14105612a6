"""The cache that several machines share.

`<sha256>.blob` is a file or a packed entry, and `<area>-<key>.json` names an entry's blob. The blob
is written first, so a reader never finds half an entry. `<sha256>.deb` is a package of a lock.
"""

import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocstack.store import bundles
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.integrity import CHECKS
from rocstack.store.records import read_record, write_record
from rocstack.store.remote import Remote
from rocstack.util.errors import InputError, MachineError
from rocstack.util.files import sha256_of
from rocstack.util.http import Fault
from rocstack.util.reporter import Reporter

_MAX_POINTER_BYTES = 4096


class Unreachable(MachineError):
    """The error that the shared cache does not answer."""

    default_kind = "network"


class DamagedCopy(MachineError):
    """The error that an entry is not what its key says."""

    default_kind = "shared-cache"


class SharedCache:
    """A cache that several machines read and write.

    The methods that pull and push warn once and go on. The others raise Unreachable or DamagedCopy.
    """

    def __init__(self, remote: Remote, cache: Cache, reporter: Reporter, *, push: bool) -> None:
        self.location = remote.location
        self._remote = remote
        self._cache = cache
        self._reporter = reporter
        self.is_pulling, self.is_pushing = True, push
        self._guard = threading.Lock()
        self._warned: set[str] = set()
        self._damaged: set[tuple[str, str]] = set()
        self._blobs: dict[tuple[str, str], str] = {}

    def pull(self, area: Area, key: str, name: str) -> bool:
        """Copy an entry of the component `name` into the local cache. Hold the entry's lock."""
        if not self.is_pulling or (area, key) in self._damaged:
            return False
        with self.optional(name, "making it anew", entry=(area, key)):
            if blob := self.pointer(area, key):
                self._reporter.working(name, "fetching from the shared cache")
                self.take_blob(area, key, blob)
                return True
        return False

    def push(self, area: Area, key: str, name: str) -> None:
        """Share a local entry, if that was asked for and the shared cache lacks a good one."""
        if self.is_pushing:
            with self.optional(name, "it is not shared", writing=True):
                self.offer(area, key, name, replacing=(area, key) in self._damaged)

    @contextmanager
    def optional(
        self,
        name: str,
        instead: str = "going on without it",
        *,
        entry: tuple[str, str] | None = None,
        writing: bool = False,
    ) -> Iterator[None]:
        """A block that the component `name` can do without: a fault in it is only a warning."""
        try:
            yield
        except DamagedCopy as error:
            self._damaged.update([entry] if entry else [])
            self._warn(name, f"{name}: {error}; {instead}")
        except Unreachable as error:
            self.is_pulling, self.is_pushing = self.is_pulling and writing, False
            outcome = "nothing more is shared" if writing else "going on without it"
            self._warn("", f"{error}; {outcome}")

    def has_deb(self, sha256: str) -> bool:
        """A small file beside each package says so, since a remote can only be asked for all."""
        with self._cache.scratch() as scratch:
            found = self._pull_file(f"{sha256}.deb.done", scratch / "mark")
        return bool(found) and ("debs", sha256) not in self._damaged

    def pull_deb(self, sha256: str, target: Path) -> bool:
        """Copy a distribution's package, as a lock pins it, to `target`."""
        digest = self._pull_file(f"{sha256}.deb", target)
        if digest and digest != sha256:
            self._damaged.add(("debs", sha256))
            self._warn(sha256, str(self._damage(f"{sha256[:12]}.deb has another sha256")))
        return digest == sha256

    def push_deb(self, download: Path) -> None:
        with self.optional(download.name, writing=True), self._cache.scratch() as scratch:
            (scratch / "mark").write_text(f"{download.name}\n")
            for suffix, file in ((".deb", download), (".deb.done", scratch / "mark")):
                if self.is_pushing:
                    with self._reaching("write to"):
                        self._remote.put(download.name + suffix, file)

    def take_blob(self, area: Area, key: str, blob: str) -> None:
        with self._cache.publishing(area, key) as folder:
            self.download_folder(blob, folder)
            try:
                damage = CHECKS[area](folder, key)
            except MachineError:
                damage = "a newer rocstack wrote it"
            if damage:
                raise self._damage(damage)
        self._blobs[area, key] = blob
        self._damaged.discard((area, key))

    def offer(self, area: Area, key: str, name: str, *, replacing: bool = False) -> str:
        """The blob of an entry, which is uploaded unless it is there. The first writer wins."""
        with suppress(DamagedCopy):
            if not replacing and (blob := self._blobs.get((area, key)) or self.pointer(area, key)):
                return blob
        folder = self._cache.path(area, key)
        if area in CHECKS and (damage := CHECKS[area](folder, key)):
            raise DamagedCopy(f"{folder} is damaged: {damage}", hint="run 'rocstack cache verify'")
        self._reporter.working(name, "writing to the shared cache")
        blob = self.upload_folder(folder)
        self.point(area, key, blob)
        self._blobs[area, key] = blob
        self._damaged.discard((area, key))
        return blob

    def point(self, area: Area, key: str, blob: str) -> None:
        """Make an uploaded blob the entry's."""
        with self._cache.scratch() as scratch, self._reaching("write to"):
            write_record(scratch / "pointer", {"blob": blob})
            self._remote.put(f"{area}-{key}.json", scratch / "pointer")

    def upload_file(self, path: Path) -> str:
        blob = sha256_of(path)
        with self._reaching("write to"):
            self._remote.put(f"{blob}.blob", path)
        return blob

    def upload_folder(self, folder: Path, *, without: Collection[str] = ()) -> str:
        with self._cache.scratch() as scratch:
            bundles.pack(folder, scratch / "bundle", without=without)
            return self.upload_file(scratch / "bundle")

    def download_file(self, blob: str, target: Path) -> None:
        with self._reaching("read"):
            digest = self._remote.get(f"{blob}.blob", target)
        if digest != blob:
            raise self._damage(f"{blob[:12]} {'has another sha256' if digest else 'is missing'}")

    def download_folder(self, blob: str, target: Path) -> None:
        with self._cache.scratch() as scratch:
            self.download_file(blob, scratch / "bundle")
            try:
                bundles.extract(scratch / "bundle", target)
            except (InputError, MachineError, RecursionError) as error:
                raise self._damage(str(error)) from None

    def _pull_file(self, name: str, target: Path) -> str | None:
        with self.optional(name), self._reaching("read"):
            return self._remote.get(name, target) if self.is_pulling else None
        return None

    def pointer(self, area: Area, key: str) -> str | None:
        with self._cache.scratch() as scratch:
            pointer = scratch / "pointer"
            with self._reaching("read"):
                if not self._remote.get(f"{area}-{key}.json", pointer):
                    return None
            try:
                small = pointer.stat().st_size <= _MAX_POINTER_BYTES
                blob = str(((read_record(pointer) if small else None) or {}).get("blob"))
            except (MachineError, RecursionError):
                raise self._damage("its record has an unknown format") from None
        if not re.fullmatch(r"[0-9a-f]{64}", blob):
            raise self._damage("its record is unreadable")
        return blob

    def _damage(self, reason: str) -> DamagedCopy:
        return DamagedCopy(f"the copy in the shared cache {self.location} is damaged: {reason}")

    @contextmanager
    def _reaching(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise Unreachable(f"cannot {verb} the shared cache {self.location}: {fault}") from None
        except InputError as error:
            raise self._damage(error.message) from None

    def _warn(self, subject: str, message: str) -> None:
        with self._guard:
            if subject not in self._warned:
                self._warned.add(subject)
                self._reporter.warning(message)
