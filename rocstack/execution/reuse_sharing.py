"""Each component's store of recorded commands, kept in step with the shared cache.

There a store is a number of packs, each with the files that one push added, and an index of the
files in each pack. So neither a push nor a pull moves a file twice.
"""

import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from rocstack.execution.spec import BuildSpec
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.tracing.reuse import ReuseStore

if TYPE_CHECKING:
    from rocstack.store.shared import SharedCache

# By the blob of each pack, the names of its files.
Index = dict[str, list[str]]


class ReuseStores:
    """The stores of one cache."""

    def __init__(self, cache: Cache, shared: "SharedCache | None") -> None:
        self._cache = cache
        self._shared = shared

    def open(self, spec: BuildSpec, *, fetch: bool) -> ReuseStore:
        """With `fetch`, it first gains what the shared cache has learnt since the last time."""
        # Versions of a component share a store, since most of their files are the same.
        name = re.sub(r"[^\w.+-]", "_", f"{spec.name}_{spec.container.name}")
        store = ReuseStore(self._cache, name)
        if fetch and self._shared and self._shared.is_pulling:
            with self._locked(store), self._shared.optional(spec.name):
                self._pull(self._shared, store)
        return store

    def share(self, spec: BuildSpec) -> None:
        if not (shared := self._shared) or not shared.is_pushing:
            return
        store = self.open(spec, fetch=False)
        with self._locked(store), shared.optional(spec.name), self._cache.scratch() as scratch:
            index, here = self._pull(shared, store), store.files()
            index = {pack: names for pack, names in index.items() if here.intersection(names)}
            if not (new := here.difference(*index.values())):
                return
            copied = store.copy_to(scratch / "pack", new)
            index[shared.upload_folder(scratch / "pack")] = copied
            write_record(scratch / "index", {"packs": index})
            shared.point(Area.REUSE, _index_key(store), shared.upload_file(scratch / "index"))
            write_record(store.folder / "shared.json", {"packs": sorted(index)})

    def _pull(self, shared: "SharedCache", store: ReuseStore) -> Index:
        """Returns the packs that are whole. The next push replaces what the others held."""
        known = (read_record(store.folder / "shared.json") or {}).get("packs", ())
        whole: Index = {}
        for pack, names in self._index(shared, store).items():
            with shared.optional(store.name), self._cache.scratch() as copy:
                if pack not in known and shared.is_pulling:
                    shared.download_folder(pack, copy)
                    store.merge_from(copy)
                    known = [*known, pack]
                    write_record(store.folder / "shared.json", {"packs": known})
                whole[pack] = names
        return whole

    def _index(self, shared: "SharedCache", store: ReuseStore) -> Index:
        packs = None
        with shared.optional(store.name), self._cache.scratch() as scratch:
            if blob := shared.pointer(Area.REUSE, _index_key(store)):
                shared.download_file(blob, scratch / "index")
                packs = (read_record(scratch / "index") or {}).get("packs")
        return {
            pack: list(map(str, names))
            for pack, names in (packs.items() if isinstance(packs, dict) else ())
            if re.fullmatch("[0-9a-f]{64}", pack) and isinstance(names, list)
        }

    def _locked(self, store: ReuseStore) -> AbstractContextManager[None]:
        return self._cache.lock(f"{Area.REUSE}-sharing-{store.name}")


def _index_key(store: ReuseStore) -> str:
    return f"{store.name}-index"
