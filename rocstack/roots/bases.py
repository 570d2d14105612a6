"""Finding or making the base of a container: the distribution's of today, or a lock's own."""

import platform
import posixpath
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rocstack.catalog.lock import stale
from rocstack.distro.bases import base as bases
from rocstack.distro.bases.base import Base
from rocstack.distro.bases.bootstrap import default_sources
from rocstack.distro.mirrors import AptSource, chosen_mirror
from rocstack.distro.plan import Deb
from rocstack.model.stack import Lock
from rocstack.roots.context import Context
from rocstack.roots.downloads import DROPPED_HINT, Downloads
from rocstack.sources.download import NotFound
from rocstack.store.areas import Area
from rocstack.store.cache import mark_used
from rocstack.store.legacy import hidden_packages
from rocstack.util.errors import RocstackError

Stanza = Mapping[str, str]
# The entries that the distribution's index of today has for some package names.
LookUp = Callable[[Sequence[str]], Sequence[Stanza]]

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el", "riscv64": "riscv64"}
_CREATING = "creating the base system"


class Bases:
    """The base of one container on one back end."""

    def __init__(self, context: Context) -> None:
        self._context, self._container = context, context.container
        self._cache, self._sandbox = context.cache, context.sandbox
        self._reporter = context.reporter
        self._default_key = bases.base_key(context.sandbox.name, context.container)
        self._guard = threading.Lock()
        self._sources: Sequence[AptSource] = ()

    def stored(self) -> Base | None:
        """A lock takes any base that holds exactly its packages, and so shares its layers."""
        backend, container = self._sandbox.name, self._container
        if not (lock := container.lock):
            return self._read(self._default_key)
        own = bases.locked_base_key(backend, container, lock)
        keys = (own, self._default_key, *self._cache.keys(Area.BASES))
        fitting = (key for key in keys if self._fits(key, lock))
        return next(filter(None, map(self._read, fitting)), None)

    def load(self, downloads: Downloads, look_up: LookUp) -> Base:
        if not (lock := self._container.lock):
            return self._default()
        base = self.stored() or self._locked(lock, downloads, look_up)
        mark_used(base.layer)
        if hidden := hidden_packages(lock):
            self._reporter.warning(
                f"{lock.path.name} is from an older rocstack and has {', '.join(hidden)} in its "
                "base, so no derived list can name them; 'rocstack lock' moves it to a smaller base"
            )
        if downloads.is_sharing:
            try:
                downloads.share(_base_debs(lock, downloads, look_up).values())
            except RocstackError as error:
                self._reporter.warning(f"the base of the lock is not shared: {error.message}")
        return base

    def sources(self) -> Sequence[AptSource]:
        """The distribution's archives. A base is made to learn them only if nothing else tells."""
        container = self._container
        with self._guard:
            if not self._sources:
                base = self.stored() or self._read(self._default_key)
                mirror = chosen_mirror(container)
                self._sources = (
                    (base.sources if base else ())
                    or ([(mirror, container.suite)] if mirror else ())
                    or default_sources(container.distribution, container.suite)
                    or self._default().sources
                )
            return self._sources

    def _default(self) -> Base:
        def create(layer: Path) -> None:
            with self._context.online(self._container.name, _CREATING):
                bases.create_base(self._sandbox, self._container, layer)

        return self._ensure(self._default_key, create)

    def _locked(self, lock: Lock, downloads: Downloads, look_up: LookUp) -> Base:
        container = self._container
        here = _ARCHITECTURES.get(platform.machine(), lock.architecture)
        if here != lock.architecture:
            raise stale(
                lock,
                f"it is for {lock.architecture}, and this machine is {here}",
                "run 'rocstack lock' here, or go without it with --unlocked",
            )
        self._sandbox.check()
        debs = _base_debs(lock, downloads, look_up)
        # Looking the files up may have made the very base.
        if base := self.stored():
            return base

        def create(layer: Path) -> None:
            with self._reporter.doing(container.name, f"{_CREATING} of {lock.path.name}"):
                try:
                    files = downloads.debs(debs)
                except NotFound as error:
                    reason = f"for its base, {error.message}"
                    raise stale(lock, reason, DROPPED_HINT, error.evidence) from None
                sources = self.sources()
                bases.create_locked_base(self._sandbox, container, lock, files, sources, layer)

        return self._ensure(bases.locked_base_key(self._sandbox.name, container, lock), create)

    def _ensure(self, key: str, create: Callable[[Path], None]) -> Base:
        return self._cache.obtain(Area.BASES, key, lambda _: self._read(key), create)

    def _fits(self, key: str, lock: Lock) -> bool:
        base = bases.read_base(self._cache.folder / Area.BASES / key)
        return base is not None and base.fits(lock)

    def _read(self, key: str) -> Base | None:
        layer = self._cache.path(Area.BASES, key)
        return bases.read_base(layer) if self._sandbox.holds(layer) else None


def _base_debs(lock: Lock, downloads: Downloads, look_up: LookUp) -> dict[str, Deb]:
    """Format 1 gave no paths, so the index is asked for those that are needed."""
    pins = dict(lock.base)
    lacking = [
        name
        for name, pin in pins.items()
        if "SHA256" not in pin or not ("Filename" in pin or downloads.is_at_hand(pin["SHA256"]))
    ]
    stanzas = look_up(lacking) if lacking else []
    for name in lacking:
        pins[name] = _completed(name, pins[name], [s for s in stanzas if s["Package"] == name])
    if unknown := [f"{n} {pin['Version']}" for n, pin in pins.items() if "SHA256" not in pin]:
        raise stale(
            lock,
            "it has no checksum for some packages of its base, and the index no longer has them",
            "use the cache that 'rocstack fetch' filled for it, or an empty one with "
            "ROCSTACK_MIRROR at a snapshot that has them; to move on, run 'rocstack lock'",
            unknown[:8],
        )
    return {
        name: Deb(name, pin["Version"], pin["SHA256"], 0, pin.get("Filename", ""))
        for name, pin in pins.items()
    }


def _completed(name: str, pin: Stanza, stanzas: Sequence[Stanza]) -> Stanza:
    for stanza in stanzas:
        if all(stanza[key] == pin[key] for key in ("Version", "SHA256") if key in pin):
            return stanza
    if not stanzas:
        return pin
    # A pool keeps all versions of a package in one folder, for a while after the index drops them.
    sibling = stanzas[0]
    file = f"{name}_{re.sub('^[0-9]+:', '', pin['Version'])}_{sibling['Architecture']}.deb"
    return {**pin, "Filename": posixpath.join(posixpath.dirname(sibling["Filename"]), file)}
