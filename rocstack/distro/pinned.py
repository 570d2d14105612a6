"""A lock's packages as an index. apt resolves against it in place of the distribution's."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocstack.distro.base import Base
from rocstack.distro.index import write_fixed_index
from rocstack.distro.plan import Deb
from rocstack.model.stack import Container, Lock
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError, Location
from rocstack.util.keys import key_of

# What apt needs of a package to resolve and to fetch it.
FIELDS = (
    *("Version", "SHA256", "Size", "Filename", "Architecture", "Multi-Arch", "Priority"),
    *("Pre-Depends", "Depends", "Provides", "Conflicts", "Breaks"),
)
_MOST_DIFFERENCES = 8


def pinned_index(cache: Cache, base: Base, lock: Lock) -> tuple[Path, dict[str, Any]]:
    """The index's folder and record, made without the network."""
    _require_base(base, lock)
    stanzas = "".join(
        f"Package: {name.partition('=')[0]}\n"
        + "".join(f"{key}: {pin[key]}\n" for key in FIELDS if key in pin)
        + "\n"
        for name, pin in sorted(lock.packages.items())
    )
    key = key_of([base.packages, lock.packages])
    folder = cache.ensure("indexes", key, lambda fresh: write_fixed_index(stanzas, fresh))
    return folder, {"mirror": "", "state": key}


def archives(base: Base, container: Container) -> dict[str, str]:
    """The URL of each suite that does not lie on the mirror. A lock names the suite alone."""
    urls = {suite: url for url, suite in base.sources if url != base.mirror}
    return urls | {e.suite: e.url.rstrip("/") for e in container.repositories if e.url}


def placed(debs: Iterable[Deb], lock: Lock, urls: Mapping[str, str]) -> list[Deb]:
    """apt's answer from the pinned index, with the place where each package really lies."""
    places = {
        pin["SHA256"]: f"{urls[pin['Suite']]}/{pin['Filename']}"
        if pin.get("Suite") in urls
        else pin["Filename"]
        for pin in lock.packages.values()
    }
    return [replace(deb, place=deb.place and places[deb.sha256]) for deb in debs]


def _require_base(base: Base, lock: Lock) -> None:
    pinned = {name: pin.get("Version") for name, pin in lock.base.items()}
    here = dict(base.packages)
    pinned["architecture"], here["architecture"] = lock.architecture, base.architecture
    if differing := sorted(name for name in {*pinned, *here} if pinned.get(name) != here.get(name)):
        raise InputError(
            "the lock no longer fits: it was made on another base system",
            kind="stale-lock",
            hint="run 'rocstack lock' to move it to this base. To keep its versions, use the "
            "cache that 'rocstack fetch' filled for it, or an empty one with ROCSTACK_MIRROR "
            "at a snapshot of that day",
            location=Location(str(lock.path)),
            evidence=[
                f"{name}: {pinned.get(name, 'absent')} in the lock, {here.get(name, 'absent')} here"
                for name in differing[:_MOST_DIFFERENCES]
            ],
        )
