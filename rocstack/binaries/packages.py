"""The files in a .deb, an .rpm or a tarball, as streams. No name in one is used as a path."""

import os
import re
import stat
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rocstack.binaries import ar
from rocstack.binaries.region import CHUNK, Region, unpack
from rocstack.util.compression import as_stream, content_of
from rocstack.util.errors import DamagedFile
from rocstack.util.units import format_size

MAX_UNPACKED_SIZE = 64 << 30
MAX_FILES = 1_000_000
MAX_HEADER_SIZE = 1 << 20

_DEB_MAGIC = ar.AR_MAGIC + b"debian-binary"
_RPM_MAGIC = b"\xed\xab\xee\xdb"
_RPM_LEAD_SIZE = 96
_CPIO_HEADER_SIZE = 110


@dataclass(frozen=True)
class Member:
    """A regular file, to be read before the next one; or another name for an earlier one."""

    name: str
    size: int = 0
    read: Callable[[int], bytes] = lambda count: b""
    same_as: str | None = None


class _Payload:
    """The unpacked bytes, front to back and within the limits."""

    def __init__(self, region: Region) -> None:
        self._stream = as_stream(content_of(region))
        self._position = 0

    def read(self, count: int) -> bytes:
        if not 0 <= count <= MAX_HEADER_SIZE:  # Contents are read in smaller pieces.
            raise _over_limit(f"has a header of more than {format_size(MAX_HEADER_SIZE)}")
        self.allow(count)
        data = self._stream.read(count)
        # tarfile would take a missing header for the archive's end.
        if len(data) < count:
            raise DamagedFile("it is cut short")
        self._position += count
        return data

    def allow(self, count: int) -> None:
        if self._position + count > MAX_UNPACKED_SIZE:
            raise _over_limit(f"unpacks to more than {format_size(MAX_UNPACKED_SIZE)}")

    def seek(self, position: int) -> None:
        if position < self._position:
            raise DamagedFile("its members overlap")
        while self._position < position:
            self.read(min(CHUNK, position - self._position))

    def tell(self) -> int:
        return self._position


def is_package(region: Region) -> bool:
    return region.peek(0, len(_DEB_MAGIC)).startswith((_DEB_MAGIC, _RPM_MAGIC))


def package_members(package: Region) -> Iterator[Member]:
    if package.peek(0, len(_RPM_MAGIC)) == _RPM_MAGIC:
        payload, walk = _Payload(_rpm_payload(package)), _cpio_members
    elif package.peek(0, len(_DEB_MAGIC)) == _DEB_MAGIC:
        payload, walk = _Payload(_deb_payload(package)), _tar_members
    else:
        payload, walk = _Payload(package), _tar_members
    for count, member in enumerate(walk(payload), 1):  # None is a folder, a symlink or the like.
        if count > MAX_FILES:
            raise _over_limit(f"holds more than {MAX_FILES} files")
        if member:
            payload.allow(member.size)
            yield member


def _deb_payload(package: Region) -> Region:
    for member in ar.members(package):
        if member.name.startswith("data.tar"):
            return member.content
    raise DamagedFile("it has no data.tar")


def _rpm_payload(package: Region) -> Region:
    offset = _RPM_LEAD_SIZE
    for _ in ("signature", "header"):
        offset += -offset % 8
        magic, entries, size = unpack(">3s5xII", package.peek(offset, 16))
        if magic != b"\x8e\xad\xe8":
            raise DamagedFile("its RPM header is damaged")
        offset += 16 + 16 * entries + size
    return package.part(offset)


def _tar_members(payload: Any) -> Iterator[Member | None]:
    try:
        with tarfile.TarFile(fileobj=payload) as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # It would keep them all.
                if entry.islnk():
                    yield Member(entry.name, same_as=entry.linkname)
                elif entry.isreg() and not entry.issparse():
                    yield Member(entry.name, entry.size, payload.read)
                else:
                    yield None
            # tarfile also stops in silence at a damaged header; a true end has a second, empty one.
            if any(payload.read(tarfile.BLOCKSIZE)):
                raise DamagedFile("its tar archive is damaged")
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise DamagedFile(f"its tar archive is damaged ({error})") from None


def _cpio_members(payload: _Payload) -> Iterator[Member | None]:
    # Of several hard links, only the last carries the contents.
    waiting: dict[int, list[str]] = {}
    while True:
        name, inode, mode, links, size = _cpio_header(payload)
        if name == "TRAILER!!!":
            return
        end = payload.tell() + size
        if stat.S_ISREG(mode) and size:
            yield Member(name, size, payload.read)
            yield from (Member(other, same_as=name) for other in waiting.pop(inode, ()))
        else:
            if stat.S_ISREG(mode) and links > 1:
                waiting.setdefault(inode, []).append(name)
            yield None
        payload.seek(end + -end % 4)


def _cpio_header(payload: _Payload) -> tuple[str, int, int, int, int]:
    header = payload.read(_CPIO_HEADER_SIZE)
    if header.startswith(b"07070X"):
        raise DamagedFile(
            "its payload is in RPM's format for files of 4 GiB and more, which is not read",
            kind="unsupported",
            hint="unpack it with rpm2archive, and inspect the result",
        )
    if not re.fullmatch(rb"07070[12][0-9A-Fa-f]+", header):
        raise DamagedFile("its cpio archive is damaged")
    fields = [int(header[at : at + 8], 16) for at in range(6, _CPIO_HEADER_SIZE, 8)]
    name = os.fsdecode(payload.read(fields[11]).rstrip(b"\0"))
    payload.read(-payload.tell() % 4)
    return name, fields[0], fields[1], fields[4], fields[6]


def _over_limit(what: str) -> DamagedFile:
    return DamagedFile(f"it {what}, which is the limit", kind="limit")
