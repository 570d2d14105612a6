"""What macOS and Windows add to an archive or spell in their own way, and how to undo it."""

import calendar
import os
import stat
import unicodedata
import zipfile
from contextlib import suppress

from rocstack.util.compression import Readable
from rocstack.util.tree_writer import FIXED_TIME, TreeWriter

_APPLE_DOUBLE = b"\x00\x05\x16\x07"
_FINDER_SETTINGS = ".DS_Store"
_UTF8_FLAG, _UNIX, _DOS_FOLDER = 0x800, 3, 0x10


class TidyWriter(TreeWriter):
    """A writer that leaves out what a Mac adds, and dates the files that have no date.

    A .DS_Store may be one of the source's own files, so it only goes from a Mac's archive, or from
    beside the top folder.
    """

    _from_mac = False

    def folder(self, name: str) -> None:
        if not self._is_in_mac_folder(name):
            super().folder(name)

    def file(self, name: str, content: Readable, size: int, mode: int, mtime: int) -> None:
        start = content.read(min(size, len(_APPLE_DOUBLE)))
        is_fork = start == _APPLE_DOUBLE and name.rpartition("/")[2].startswith("._")
        if is_fork or self._is_in_mac_folder(name):
            self._from_mac = True
            self._count(name)
            return
        if not stat.S_IMODE(mode) and start.startswith(b"#!"):
            # Windows records no modes.
            mode = 0o755
        super().file(name, _Rewound(start, content), size, mode, mtime)

    def finish(self) -> int:
        tops = {path.partition("/")[0] for path in (*self._files, *self._folders, *self._links)}
        beside = tops - {"", _FINDER_SETTINGS}
        for path in [p for p in self._files if p.rpartition("/")[2] == _FINDER_SETTINGS]:
            if self._from_mac or ("/" not in path and len(beside) == 1 and beside <= self._folders):
                self._remove(path)
        dated = {path: int(os.stat(f"{self._top}/{path}").st_mtime) for path in self._files}
        self.newest = max(dated.values(), default=0)
        for path in (path for path, mtime in dated.items() if not mtime):
            os.utime(f"{self._top}/{path}", (self.newest or FIXED_TIME,) * 2)
        return super().finish()

    def _is_in_mac_folder(self, name: str) -> bool:
        found = "__MACOSX" in name.split("/")
        self._from_mac |= found
        return found


class _Rewound:
    """A stream, with the bytes that have been read from it put back."""

    def __init__(self, start: bytes, rest: Readable) -> None:
        self._start, self._rest = start, rest

    def read(self, size: int, /) -> bytes:
        start, self._start = self._start[:size], self._start[size:]
        return start or self._rest.read(size)


def is_from_mac(archive: zipfile.ZipFile) -> bool:
    return any(name.startswith("__MACOSX/") for name in archive.namelist())


def meant_name(entry: zipfile.ZipInfo, *, from_mac: bool) -> str:
    """The entry's path as it was spelt where it was packed. That of a folder ends in a slash."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        # zipfile has read it as code page 437, which is hardly ever valid UTF-8 by chance.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    if entry.create_system != _UNIX or "/" not in name:
        name = name.replace("\\", "/")
    if entry.create_system != _UNIX and entry.external_attr & _DOS_FOLDER:
        name += "/"
    # The Finder writes an accent as a character of its own, unlike the files that name the path.
    return unicodedata.normalize("NFC", name) if from_mac else name


def zip_time(entry: zipfile.ZipInfo) -> int:
    """0 for an entry with no date."""
    _, month, day, *_ = entry.date_time
    return calendar.timegm(entry.date_time) if 1 <= month <= 12 and day else 0
