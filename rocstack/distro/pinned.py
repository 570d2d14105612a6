"""A lock's packages as an index. apt resolves against it in place of the distribution's."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocstack.distro.bases.base import Base
from rocstack.distro.index import write_fixed_index
from rocstack.distro.plan import Deb
from rocstack.model.stack import Lock
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.util.keys import key_of

# What apt needs of a package to resolve and to fetch it.
FIELDS = (
    *("Version", "SHA256", "Size", "Filename", "Architecture", "Multi-Arch", "Priority"),
    *("Pre-Depends", "Depends", "Provides", "Conflicts", "Breaks"),
)


def pinned_index(cache: Cache, base: Base, lock: Lock) -> tuple[Path, dict[str, Any]]:
    """The index's folder and record, made without the network."""
    stanzas = "".join(
        f"Package: {name.partition('=')[0]}\n"
        + "".join(f"{key}: {pin[key]}\n" for key in FIELDS if key in pin)
        + "\n"
        for name, pin in sorted(lock.packages.items())
    )
    key = key_of([base.packages, lock.packages])
    folder = cache.ensure(Area.INDEXES, key, lambda fresh: write_fixed_index(stanzas, fresh))
    return folder, {"mirror": "", "state": key}


def placed(debs: Iterable[Deb], lock: Lock) -> list[Deb]:
    """apt's answer from the pinned index, with each package's path in its own archive."""
    paths = {pin["SHA256"]: pin["Filename"] for pin in lock.packages.values()}
    return [replace(deb, place=deb.place and paths[deb.sha256]) for deb in debs]
