"""The files in a .deb, an .rpm or a tarball, as streams. No name in one is used as a path."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rocstack.binaries import ar
from rocstack.binaries.region import Region, unpack
from rocstack.util.compression import as_stream, content_of
from rocstack.util.errors import DamagedFile
from rocstack.util.tar_stream import ForwardReader, tar_entries
from rocstack.util.units import format_size

MAX_UNPACKED_SIZE = 64 << 30
MAX_FILES = 1_000_000

_DEB_MAGIC = ar.AR_MAGIC + b"debian-binary"
_RPM_MAGIC = b"\xed\xab\xee\xdb"
_RPM_LEAD_SIZE = 96
_CPIO_HEADER_SIZE = 110


@dataclass(frozen=True)
class Member:
    """A regular file, to be read before the next one; or another name for an earlier one."""

    name: str
    size: int = 0
    read: Callable[[int], bytes] | None = None
    same_as: str | None = None


def is_package(region: Region) -> bool:
    return region.peek(0, len(_DEB_MAGIC)).startswith((_DEB_MAGIC, _RPM_MAGIC))


def package_members(package: Region) -> Iterator[Member]:
    start, size = package.peek(0, len(_DEB_MAGIC)), 0
    if start.startswith(_RPM_MAGIC):
        members = _cpio_members(_rpm_payload(package))
    else:
        members = _tar_members(_deb_payload(package) if start == _DEB_MAGIC else package)
    for count, member in enumerate(members, 1):
        if count > MAX_FILES:
            raise _over_limit(f"holds more than {MAX_FILES} files")
        if (size := size + member.size) > MAX_UNPACKED_SIZE:
            raise _over_limit(f"unpacks to more than {format_size(MAX_UNPACKED_SIZE)}")
        if member.read or member.same_as:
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


def _tar_members(payload: Region) -> Iterator[Member]:
    for entry, content in tar_entries(as_stream(content_of(payload))):
        read = content.read if entry.isreg() else None
        yield Member(entry.name, entry.size, read, entry.linkname if entry.islnk() else None)


def _cpio_members(packed: Region) -> Iterator[Member]:
    payload = ForwardReader(as_stream(content_of(packed)))
    # Of several hard links, only the last carries the contents.
    waiting: dict[int, list[str]] = {}
    while True:
        name, inode, mode, links, size = _cpio_header(payload)
        if name == "TRAILER!!!":
            return
        payload.expect_header_at(end := payload.tell() + size)
        if stat.S_ISREG(mode) and size:
            yield Member(name, size, payload.read)
            yield from (Member(other, same_as=name) for other in waiting.pop(inode, ()))
        else:
            if stat.S_ISREG(mode) and links > 1:
                waiting.setdefault(inode, []).append(name)
            yield Member(name, size)
        payload.seek(end + -end % 4)


def _cpio_header(payload: ForwardReader) -> tuple[str, int, int, int, int]:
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
