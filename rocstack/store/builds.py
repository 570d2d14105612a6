"""The build store: `builds/<key>/` holds the installed tree, the log and the key's inputs."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.outputs import Listing, as_stored, list_tree
from rocstack.store.records import read_record, write_record
from rocstack.util.keys import key_of


@dataclass(frozen=True)
class StoredBuild:
    """One entry of the build store."""

    folder: Path
    record: Mapping[str, Any]

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def log(self) -> Path:
        return self.folder / "build.log"

    @property
    def artifacts(self) -> list[Path]:
        """The files that the recipe keeps beside the tree."""
        return sorted(self.folder.glob("artifacts/*"))

    @property
    def digest(self) -> str:
        """Of the installed files alone: equal outputs spare the dependents a rebuild."""
        return str(self.record["digest"])

    @property
    def result_key(self) -> str:
        """Of its files and its root. An edit that changes neither needs no new package or check."""
        inputs = {**self.record["inputs"], "source": None}
        return key_of([self.digest, self.record["epoch"], inputs])

    @property
    def may_hold_replays(self) -> bool:
        return bool(self.record.get("reused") or self.record.get("resumed_replays"))

    def listing(self) -> Listing:
        stored = read_record(self.folder / "files.json")
        return dict(stored["files"]) if stored else list_tree(self.tree)

    def is_intact(self) -> bool:
        """Reads every file."""
        return self.tree.is_dir() and key_of(list_tree(self.tree)) == self.digest


class BuildStore:
    """The outputs of builds, by the key of their inputs."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def find(self, key: str) -> StoredBuild | None:
        folder = self._cache.path(Area.BUILDS, key)
        record = read_record(folder / "record.json")
        return StoredBuild(folder, record) if record and (folder / "tree").is_dir() else None

    def add(
        self, key: str, output: Path, listing: Listing, log: Path, facts: Mapping[str, object]
    ) -> StoredBuild:
        """Move `tree` and any `artifacts` out of the folder `output`. Hold `builds-<key>`."""
        listing = as_stored(listing)
        record = {**facts, "digest": key_of(listing)}
        with self._cache.publishing(Area.BUILDS, key) as folder:
            shutil.copyfile(log, folder / "build.log")
            write_record(folder / "files.json", {"files": listing})
            write_record(folder / "record.json", record)
            (output / "tree").rename(folder / "tree")
            if (output / "artifacts").is_dir():
                (output / "artifacts").rename(folder / "artifacts")
        return StoredBuild(self._cache.path(Area.BUILDS, key), record)
