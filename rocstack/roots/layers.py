"""Layers of installed packages. A layer is keyed by all that its root holds beyond the base."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.distro.bases.base import Base
from rocstack.sandbox.protocol import Mount, Root, Sandbox
from rocstack.store.areas import Area
from rocstack.store.cache import Cache, mark_used
from rocstack.store.records import read_record, write_record
from rocstack.util.keys import key_of

# Docker stops at about 120 layers, and look-ups slow down with each.
_DEEPEST_REUSED = 24
_DEBS = "/.rocstack/debs"


@dataclass(frozen=True)
class LayeredRoot:
    """A root, with the digest of each package that it holds beyond the base."""

    root: Root
    digests: Mapping[str, str]


class Layers:
    """The cached layers on one base."""

    def __init__(self, cache: Cache, sandbox: Sandbox, base: Base) -> None:
        self._cache = cache
        self._sandbox = sandbox
        self._base = base
        self._base_key = key_of([base.layer.name, base.packages])

    def key(self, digests: Mapping[str, str]) -> str:
        return key_of([self._base_key, digests])

    def find(self, digests: Mapping[str, str]) -> LayeredRoot | None:
        return self._load(self.key(digests)) if digests else LayeredRoot(self._base.root, {})

    def largest_within(self, digests: Mapping[str, str], sizes: Mapping[str, int]) -> LayeredRoot:
        """The existing root that holds most of `digests` and nothing else."""
        fitting = {
            key: sum(sizes[name] for name in record["digests"])
            for key, record in self._records()
            if record["digests"].items() <= digests.items()
            and len(record["below"]) + 2 <= _DEEPEST_REUSED
        }
        largest_first = sorted(filter(fitting.get, fitting), key=lambda key: -fitting[key])
        return next(filter(None, map(self._load, largest_first)), LayeredRoot(self._base.root, {}))

    def extend(
        self, parent: LayeredRoot, digests: Mapping[str, str], files: Mapping[str, Path]
    ) -> LayeredRoot:
        """`parent` with the packages of `digests` installed from `files`."""
        everything = {**parent.digests, **digests}
        key = self.key(everything)

        def make(layer: Path) -> None:
            new = {name: files[name] for name in digests if name not in parent.digests}
            self._install(parent.root, new, layer)
            below = [path.name for path in parent.root.layers[1:]]
            record = {"base": self._base_key, "below": below, "digests": everything}
            write_record(layer / "record.json", record | {"on": self._base.layer.name})

        return self._cache.obtain(Area.LAYERS, key, lambda _: self.find(everything), make)

    def _install(self, parent: Root, files: Mapping[str, Path], layer: Path) -> None:
        from rocstack.distro.installation import install_job, require_installed

        with self._cache.scratch() as debs:
            for name, path in files.items():
                os.link(path, debs / f"{name}.deb")
            with self._sandbox.open(parent, [Mount(debs, _DEBS)]) as session:
                require_installed(session.run(install_job(_DEBS)))
                session.commit(layer)

    def _records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Read past `Cache.path`, since looking at a layer is no use of it."""
        for key in self._cache.keys(Area.LAYERS):
            record = read_record(self._cache.folder / Area.LAYERS / key / "record.json")
            if record and record["base"] == self._base_key:
                yield key, record

    def _load(self, key: str) -> LayeredRoot | None:
        record = read_record(self._cache.path(Area.LAYERS, key) / "record.json")
        if record is None or record["base"] != self._base_key:
            return None
        layers = [self._cache.path(Area.LAYERS, name) for name in (*record["below"], key)]
        if not all(map(self._sandbox.holds, layers)):
            return None
        # A layer holds only what it added. One that was made again on others no longer fits here.
        for depth, layer in enumerate(layers[:-1]):
            if (read_record(layer / "record.json") or {}).get("below") != record["below"][:depth]:
                return None
        mark_used(*layers)
        return LayeredRoot(Root((self._base.layer, *layers)), record["digests"])
