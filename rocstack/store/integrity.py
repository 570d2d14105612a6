"""Whether an entry of the cache is what its key and its record say. Each check reads all of it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rocstack.model.relations import parse_relations
from rocstack.store.areas import Area
from rocstack.store.bundles import is_plain
from rocstack.store.legacy import as_listed_by, method_of, reference_method
from rocstack.store.outputs import as_stored, list_tree
from rocstack.store.records import read_record
from rocstack.util.errors import BuildError, InputError
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of

# From an entry's path and its key to what is wrong with it, if anything.
Check = Callable[[Path, str], str | None]
_NO_RECORD = "its record is missing or unreadable"


def download_damage(path: Path, key: str) -> str | None:
    return None if is_plain(path) and sha256_of(path) == key else "it has another sha256"


def build_damage(folder: Path, key: str) -> str | None:
    record = _record(folder, inputs=dict, digest=str, epoch=int)
    if record is None:
        return _NO_RECORD
    if key_of(record["inputs"]) != key:
        return "it was built from other inputs"
    if not is_plain(folder / "build.log") or not is_plain(folder / "files.json"):
        return "its log or its list of files is missing"
    files = read_record(folder / "files.json")
    return _tree_damage(folder, record["digest"], files, method_of(record["inputs"]))


def reference_damage(folder: Path, key: str) -> str | None:
    record = _record(folder, files=dict, usage=dict)
    if record is None:
        return _NO_RECORD
    if (folder / "objects").is_symlink() or (folder / "trials").is_symlink():
        return "it has a link in a folder's place"
    try:
        files = as_stored(record["files"])
    except (AttributeError, ValueError):
        return _NO_RECORD
    return _tree_damage(folder, key_of(files), {"files": files}, reference_method(record))


def package_damage(folder: Path, key: str) -> str | None:
    record = _record(folder, file=str, sha256=str, control=str, depends=str, sonames=list)
    if record is None or "stamp" not in record or not _is_name(record["file"]):
        return _NO_RECORD
    try:
        parse_relations(record["depends"])
    except InputError:
        return _NO_RECORD
    deb = folder / record["file"]
    intact = is_plain(deb) and sha256_of(deb) == record["sha256"]
    return None if intact else "its .deb is missing or has another sha256"


def layer_damage(folder: Path, key: str) -> str | None:
    """Of the record alone: nothing says what a layer's files should be."""
    record = _record(folder, base=str, digests=dict, below=list, on=str)
    if record is None or not all(map(_is_name, (record["on"], *record["below"]))):
        return _NO_RECORD
    if key_of([record["base"], record["digests"]]) != key:
        return "its record describes another layer"
    if not all((folder.parent / name).is_dir() for name in record["below"]):
        return "a layer below it is gone"
    return None


def _tree_damage(
    folder: Path, digest: str, stored: dict[str, Any] | None, method: int
) -> str | None:
    if not is_plain(folder / "tree", folder=True):
        return "its files are missing"
    try:
        listing = as_listed_by(method, list_tree(folder / "tree"))
    except BuildError as error:
        return error.message
    intact = key_of(listing) == digest and listing == (stored or {}).get("files")
    return None if intact else "its files differ from its digest"


def _record(folder: Path, **types: type) -> dict[str, Any] | None:
    record = read_record(folder / "record.json") if is_plain(folder / "record.json") else None
    if record and all(isinstance(record.get(name), kind) for name, kind in types.items()):
        return record
    return None


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\w[\w.+~-]*", value))


CHECKS: dict[Area, Check] = {
    Area.DOWNLOADS: download_damage,
    Area.BUILDS: build_damage,
    Area.PACKAGES: package_damage,
    Area.REFERENCES: reference_damage,
    Area.LAYERS: layer_damage,
}
