"""Each component's store of reusable work, kept in step with the shared cache."""

import re
from typing import TYPE_CHECKING

from rocstack.execution.spec import BuildSpec
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.tracing.reuse import ReuseStore

if TYPE_CHECKING:
    from rocstack.store.shared import SharedCache


class ReuseStores:
    """The stores of one cache. The shared cache holds one copy of each, the last one written."""

    def __init__(self, cache: Cache, shared: "SharedCache | None") -> None:
        self._cache = cache
        self._shared = shared

    def open(self, spec: BuildSpec, *, fetch: bool) -> ReuseStore:
        """With `fetch`, it first gains what the shared cache has learnt since the last time."""
        # Versions of a component share a store, since most of their files are the same.
        name = re.sub(r"[^\w.+-]", "_", f"{spec.name}_{spec.container.name}")
        store = ReuseStore(self._cache, name)
        if self._shared and fetch:
            with self._cache.lock(f"{Area.REUSE}-sharing-{name}"), self._cache.scratch() as copy:
                known = (read_record(store.folder / "shared.json") or {}).get("blob")
                if blob := self._shared.pull_newer(Area.REUSE, name, spec.name, known, copy):
                    store.merge_from(copy)
                    write_record(store.folder / "shared.json", {"blob": blob})
        return store

    def share(self, spec: BuildSpec) -> None:
        if not self._shared or not self._shared.is_written:
            return
        store = self.open(spec, fetch=True)
        with self._cache.lock(f"{Area.REUSE}-{store.name}"):
            if blob := self._shared.push(Area.REUSE, store.name, spec.name, replacing=True):
                write_record(store.folder / "shared.json", {"blob": blob})
