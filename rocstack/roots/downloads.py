"""Getting a distribution's files from wherever they still lie. Each is known by its sha256."""

import posixpath
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

from rocstack.distro import mirrors, snapshot
from rocstack.distro.apt_access import LOGIN_HINT, with_login
from rocstack.distro.bases.bootstrap import default_sources
from rocstack.distro.mirrors import AptSource
from rocstack.distro.plan import Deb
from rocstack.roots.context import Context
from rocstack.sandbox import host
from rocstack.sources.download import NotFound
from rocstack.util.errors import MachineError, RocstackError

DROPPED_HINT = (
    f"to keep its versions, set {snapshot.VARIABLE} to the address of Debian's snapshot service, "
    "point ROCSTACK_MIRROR at a snapshot of that day, or use a shared cache that 'rocstack fetch "
    "--push' filled; to move on, run 'rocstack lock --update'"
)
_THREADS = 6

T = TypeVar("T")


class Downloads:
    """The downloads of one container. `sources` names its distribution's archives, when asked.

    A pinned package comes from the cache, the shared cache, its archive or the snapshot service.
    """

    def __init__(self, context: Context, sources: Callable[[], Sequence[AptSource]]) -> None:
        self._context, self._container = context, context.container
        self._sources, self._offline = sources, context.offline
        # Only a lock says which versions will be wanted again.
        self._shared = context.shared if context.container.lock else None
        self._guard = threading.Lock()
        self._offered: set[str] = set()

    @property
    def is_sharing(self) -> bool:
        return self._shared is not None and self._shared.is_pushing

    def debs(self, debs: Mapping[str, Deb]) -> dict[str, Path]:
        return dict(zip(debs, _side_by_side(self._deb, debs.values()), strict=True))

    def is_at_hand(self, sha256: str) -> bool:
        """Whether a package can be had without knowing its place."""
        if self._context.downloader.path(sha256).is_file():
            return True
        return self._shared is not None and self._shared.has_deb(sha256)

    def share(self, debs: Iterable[Deb]) -> None:
        """With --push and a lock, see to it that the shared cache has these packages."""
        if not (self._shared and self.is_sharing):
            return
        shared = self._shared

        def push(deb: Deb) -> str | None:
            try:
                if not shared.has_deb(deb.sha256):
                    shared.push_deb(self._deb(deb))
            except RocstackError:
                return deb.name
            return None

        with self._guard:
            new = [deb for deb in debs if deb.sha256 not in self._offered]
            self._offered.update(deb.sha256 for deb in new)
        if missed := list(filter(None, _side_by_side(push, new))):
            self._context.reporter.warning(f"cannot get {', '.join(missed)} for the shared cache")

    def source_file(self, path: str, sha256: str) -> Path:
        """A file that the container's own Sources index lists."""
        name, service = posixpath.basename(path), snapshot.service_of(self._container)
        urls = mirrors.pool_urls(self._container, self._sources(), path)
        kept = snapshot.source_urls(service, name) if service and not self._offline else ()
        try:
            return self._fetch(chain(urls, kept), sha256, name)
        except NotFound as error:
            error.hint = (
                "the mirror no longer has this version: run 'rocstack update' for the current "
                f"one, or set {snapshot.VARIABLE} to the address of Debian's snapshot service"
            )
            raise

    def debian_urls(self, path: str) -> Iterator[str]:
        """Where a manifest's `pool/...` path may lie. It is Debian's, whatever the container."""
        if self._container.distribution == "debian":
            mirror = mirrors.chosen_mirror(self._container)
            mirror = mirror or (None if self._offline else self._sources()[0][0])
        else:
            mirror = mirrors.setting("ROCSTACK_DEBIAN_MIRROR") or self._debians_own_mirror
        # Offline, any place that is not local stands for all of them.
        yield with_login(f"{mirror}/{path}") if mirror else path
        if (service := snapshot.service_of(self._container)) and not self._offline:
            yield from snapshot.source_urls(service, posixpath.basename(path))

    @cached_property
    def _debians_own_mirror(self) -> str:
        if not (sources := default_sources("debian", "sid")):
            raise MachineError(
                "this machine does not know where to find Debian's archive, which has the source",
                kind="network",
                hint=f"{host.install_command('mmdebstrap')}, or set ROCSTACK_DEBIAN_MIRROR",
            )
        return sources[0][0]

    @cached_property
    def _pins(self) -> dict[str, Mapping[str, str]]:
        lock = self._container.lock
        pins = (*lock.base.values(), *lock.packages.values()) if lock else ()
        return {pin.get("SHA256", ""): pin for pin in pins}

    def _deb(self, deb: Deb) -> Path:
        try:
            return self._fetch(self._urls(deb), deb.sha256, deb.name)
        except NotFound as error:
            error.hint = (
                f"the mirror has dropped a package of the lock: {DROPPED_HINT}"
                if self._container.lock
                else "the mirror has moved on since the index was fetched: 'rocstack update'"
            )
            raise

    def _fetch(self, urls: Iterable[str], sha256: str, name: str) -> Path:
        try:
            places, downloader = map(with_login, urls), self._context.downloader
            return downloader.fetch(places, sha256, name=name, proxy=host.apt_proxy)
        except MachineError as error:
            error.hint = LOGIN_HINT if "HTTP 401" in error.message else error.hint
            raise

    def _urls(self, deb: Deb) -> Iterator[str]:
        path, container = deb.place or "", self._container
        if ":/" in path:
            yield path
            return
        if self._shared:
            with self._context.cache.scratch() as folder:
                if self._shared.pull_deb(deb.sha256, folder / "deb"):
                    yield (folder / "deb").as_uri()
        own, others = self._repositories_of(deb)
        if path:
            yield from (f"{url}/{path}" for url in own)
            yield from mirrors.pool_urls(container, self._sources(), path)
            yield from (f"{url}/{path}" for url in others)
        service = snapshot.service_of(container)
        if service and container.lock and not self._offline:
            architecture = container.lock.architecture
            yield from snapshot.binary_urls(service, deb.name, deb.version, architecture)

    def _repositories_of(self, deb: Deb) -> tuple[list[str], list[str]]:
        """The further repositories that a pin names, and the rest, in case they were reordered."""
        if (pin := self._pins.get(deb.sha256)) is None:
            return [], []
        own: list[str] = []
        others: list[str] = []
        for number, extra in enumerate(self._container.repositories, 1):
            if extra.url:
                is_named = pin.get("Repository") == str(number) or pin.get("Suite") == extra.suite
                (own if is_named else others).append(extra.url.rstrip("/"))
        return own, others


def _side_by_side(work: Callable[[Deb], T], debs: Iterable[Deb]) -> list[T]:
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(pool.map(work, debs))
    finally:
        pool.shutdown(cancel_futures=True)
