"""Whether a stored source is still what was stored."""

import os
import re
from pathlib import Path

from rocstack.sources.folder_digest import tree_digest
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record
from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of
from rocstack.util.tree_writer import FIXED_TIME
from rocstack.util.unpack import unpack

_CHANGED = "its files differ from those that were stored"
_ARCHIVE_NAME = re.compile(r"\.(tar|tgz|tbz2?|txz|tzst|zip)\b")


def source_damage(cache: Cache, folder: Path, key: str) -> str | None:
    record, tree = read_record(folder / "record.json"), folder / "tree"
    if not record or not isinstance(record.get("epoch"), int):
        return "its record is missing or unreadable"
    if tree.is_symlink() or not tree.is_dir():
        return "its files are missing"
    try:
        digest = tree_digest(tree)
    except InputError as error:
        return error.message
    if "digest" in record:
        return None if digest == record["digest"] else _CHANGED
    # The first release recorded no digest. That of a folder is its key.
    if digest == key:
        return None
    if expected := _digest_of_download(cache, key):
        return None if digest == expected else _CHANGED
    is_copy = record["epoch"] == FIXED_TIME and not _ARCHIVE_NAME.search(str(record.get("name")))
    if is_copy and not key.startswith("git-"):
        return _CHANGED
    stored = max((folder / "record.json").stat().st_mtime, record["epoch"])
    return "it was written to after it was stored" if _newest(tree) > stored else None


def _digest_of_download(cache: Cache, key: str) -> str | None:
    archive = cache.path(Area.DOWNLOADS, key)
    if not archive.is_file() or sha256_of(archive) != key:
        return None
    with cache.scratch() as scratch:
        try:
            unpack(archive, scratch / "tree", key, verbatim=True)
        except InputError:
            return None
        return tree_digest(scratch / "tree")


def _newest(tree: Path) -> float:
    return max(
        os.lstat(os.path.join(folder, name)).st_mtime
        for folder, _, files in os.walk(tree)
        for name in (".", *files)
    )
