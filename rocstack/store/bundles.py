"""A cache entry's folder as one file, and back. The way back trusts nothing."""

import io
import json
import os
import stat
import tarfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from rocstack.store.records import FORMAT, read_record
from rocstack.util.errors import InputError
from rocstack.util.files import remove_tree
from rocstack.util.unpack import unpack

_ENTRY = "entry"
# The unpacker keeps only the executable bit and copies hard links, but a build's digest covers
# whole modes and links.
_MODES = "modes.json"


def pack(folder: Path, target: Path, *, without: Collection[str] = ()) -> None:
    """Write a tar.zst. `without` names files or folders directly in `folder`."""
    import zstandard

    modes, links = {}, {}

    def noted(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        path = member.name.removeprefix(f"{_ENTRY}/")
        if path in without or member.isdev():
            return None
        if member.name != _ENTRY and not member.issym():
            modes[path] = stat.S_IMODE(member.mode)
        if member.islnk():
            links[path] = member.linkname.removeprefix(f"{_ENTRY}/")
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(member.mtime)
        return member

    with (
        zstandard.open(target, "wb") as stream,
        tarfile.open(fileobj=stream, mode="w|", encoding="utf-8") as archive,
    ):
        archive.add(folder, _ENTRY, filter=noted)
        text = json.dumps({"format": FORMAT, "modes": modes, "links": links}).encode()
        member = tarfile.TarInfo(_MODES)
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))


def extract(bundle: Path, target: Path) -> None:
    """Create `target`, which may be an empty folder, or raise InputError."""
    draft = bundle.with_name(f"{bundle.name}.unpacked")
    try:
        unpack(bundle, draft, "the bundle", verbatim=True)
        record = read_record(draft / _MODES) if is_plain(draft / _MODES) else None
        modes = (record or {}).get("modes")
        if not isinstance(modes, dict) or not is_plain(draft / _ENTRY, folder=True):
            raise InputError("the bundle holds no entry", kind="archive")
        paths = dict(_files_and_folders(draft / _ENTRY))
        _link_again(paths, (record or {}).get("links"))
        for name, path in paths.items():
            if isinstance(mode := modes.get(name), int):
                owner = stat.S_IRWXU if path.is_dir() else stat.S_IRUSR
                path.chmod(mode & 0o7777 | owner)
        (draft / _ENTRY).rename(target)
    finally:
        remove_tree(draft)


def is_plain(path: Path, *, folder: bool = False) -> bool:
    """Whether `path` is itself a file, or a folder, and not a link to one."""
    return not path.is_symlink() and (path.is_dir() if folder else path.is_file())


def _link_again(paths: Mapping[str, Path], links: object) -> None:
    files = {name: path for name, path in paths.items() if path.is_file()}
    for name, first in links.items() if isinstance(links, dict) else ():
        if name != str(first) and name in files and str(first) in files:
            files[name].unlink()
            files[name].hardlink_to(files[str(first)])


def _files_and_folders(top: Path) -> Iterator[tuple[str, Path]]:
    for folder, folders, files in os.walk(top):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if not path.is_symlink():
                yield str(path.relative_to(top)), path
