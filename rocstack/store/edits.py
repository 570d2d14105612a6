"""Edits from `shell --failed` that have no patch yet: the only work of the user's in the cache."""

import time
from pathlib import Path

from rocstack.model.recipe import SOURCE_DIR
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record

# In the entry of a failed build: the edits as they were last seen, and a mark that there may be
# more, since a shell is open or was killed.
UNSAVED = "unsaved.patch"
UNSEEN = "unseen-edits"
_RESCUED = "-edits-"


def rescue_edits(cache: Cache, key: str, name: str) -> list[Path]:
    """Move the edits out of a failed build that is about to go, and say where they are now."""
    entry = cache.path(Area.FAILED, key)
    found = {".patch": entry / UNSAVED}
    if (entry / UNSEEN).exists():
        mounts = (read_record(entry / "record.json") or {}).get("mounts", ())
        for source in (mount for mount in mounts if mount["target"] == SOURCE_DIR):
            found[""] = entry / "work" / source["changes"]
    stem, rescued = f"{name}{_RESCUED}{time.strftime('%Y%m%d-%H%M%S')}-{key[-6:]}", []
    for suffix, path in found.items():
        if path.exists():
            (cache.folder / Area.LOGS).mkdir(exist_ok=True)
            rescued.append(path.rename(cache.path(Area.LOGS, stem + suffix)))
    return rescued


def entries_with_edits(cache: Cache) -> set[str]:
    """As AREA/KEY: the failed builds that hold edits, and the edits that were rescued."""
    logs = (key for key in cache.keys(Area.LOGS) if _RESCUED in key and not key.endswith(".log"))
    return {f"{Area.LOGS}/{key}" for key in logs} | {
        f"{Area.FAILED}/{key}"
        for key in cache.keys(Area.FAILED)
        if any((cache.folder / Area.FAILED / key / mark).exists() for mark in (UNSAVED, UNSEEN))
    }


def needed_for_edits(cache: Cache) -> set[str]:
    """`entries_with_edits`, and the sources and packages that it takes to enter them again."""
    names, paths = entries_with_edits(cache), []
    for name in (name for name in names if name.startswith(Area.FAILED)):
        if record := read_record(cache.folder / name / "record.json"):
            paths += [Path(mount["source"]) for mount in record["mounts"]]
            paths += [Path(package["path"]) for package in record["plan"]["local"].values()]
    inside = (path.relative_to(cache.folder) for path in paths if path.is_relative_to(cache.folder))
    return names | {"/".join(path.parts[:2]) for path in inside}
