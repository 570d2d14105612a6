"""tar, zip and ar archives: each member's attributes apart from its content."""

import struct
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rocstack.binaries import ar
from rocstack.binaries.region import Region, unpack
from rocstack.compare.compression import unpacker
from rocstack.compare.parts import (
    Blob,
    Field,
    Group,
    Part,
    digest_of,
    entry,
    folder_of,
    is_blank,
)
from rocstack.util.errors import DamagedFile

MAX_MEMBERS = 200_000
ORDER = "order of members"
_LARGEST_TABLE = 64 << 20
_TAR_KINDS = {tarfile.DIRTYPE: "folder", tarfile.SYMTYPE: "link", tarfile.LNKTYPE: "hard link"}
_PAX_TIMES = ("mtime", "atime", "ctime")
_ZIP_METHODS = {zipfile.ZIP_DEFLATED: unpacker("deflate"), zipfile.ZIP_BZIP2: unpacker("bzip2")}
_ZIP_TIMES = (0x000A, 0x000D, 0x5455, 0x5855)
_ZIP_SIZES = 0x0001

Members = Iterator[tuple[str, Group]]


def split_tar(region: Region) -> Group:
    try:
        return _archive("tar", _tar_members(region), {"format": Field(region.peek(257, 8).hex())})
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise DamagedFile(f"its tar archive is damaged ({error})") from None


def split_zip(region: Region) -> Group:
    stream: Any = _BoundedReads(region)
    try:
        with zipfile.ZipFile(stream) as archive:
            listed, comment = archive.infolist(), archive.comment
    except (zipfile.BadZipFile, ValueError, NotImplementedError, struct.error) as error:
        raise DamagedFile(f"its zip archive is damaged ({error})") from None
    if sum(each.compress_size for each in listed) > region.size:
        raise DamagedFile("its members overlap")
    start = min((each.header_offset for each in listed), default=0)
    own: dict[str, Part] = {
        "comment": Field(comment.decode("latin-1"), "text"),
        "preamble": Blob(region.part(0, start)),
    }
    return _archive("zip", (_zip_member(region, each) for each in listed), own)


def split_ar(region: Region) -> Group:
    own: dict[str, Part] = {}
    return _archive("ar", _ar_members(region, own), own)


def _archive(kind: str, members: Members, own: dict[str, Part]) -> Group:
    listed = list(islice(members, MAX_MEMBERS + 1))
    if len(listed) > MAX_MEMBERS:
        raise DamagedFile(f"it has more than {MAX_MEMBERS} members", kind="limit")
    order = Field("".join(f"{name}\n" for name, _ in listed), "text")
    return Group(kind, {"": folder_of(listed), **own, ORDER: order})


class _BoundedReads(Region):
    """A file that refuses very large reads.

    For libraries that read a table whole, at whatever size the file claims for it.
    """

    def __init__(self, region: Region) -> None:
        stream: Any = region.part(0)
        super().__init__(stream, 0, region.size)

    def read(self, count: int = -1) -> bytes:
        if min(self.size if count < 0 else count, self.size - self.tell()) > _LARGEST_TABLE:
            raise DamagedFile("its table of members is too large", kind="limit")
        return super().read(count)


def _tar_members(region: Region) -> Members:
    stream: Any = _BoundedReads(region)
    with tarfile.TarFile(fileobj=stream) as archive:
        while member := archive.next():
            if member.issparse() or member.size < 0:
                raise DamagedFile("it has a sparse member", kind="unsupported")
            extended = dict(member.pax_headers)
            times = [member.mtime, *(extended.pop(name, "") for name in _PAX_TIMES)]
            for name in ("path", "linkpath", "size"):
                extended.pop(name, None)
            attributes: dict[str, Part] = {
                "mode": Field(f"{member.mode:o}"),
                "owner": Field(f"{member.uname}:{member.gname} ({member.uid}:{member.gid})"),
                "time": Field(str(times), "stamp"),
                "attributes": Field(str(sorted(extended.items())), "text"),
            }
            content: Part | None = None
            if member.isreg():
                content = Blob(region.part(member.offset_data, member.size))
            elif member.issym() or member.islnk():
                content = Field(member.linkname, "text")
            elif not member.isdir():
                content = Field(f"type {member.type!r} {member.devmajor}:{member.devminor}")
            yield member.name, entry(_TAR_KINDS.get(member.type, "file"), content, attributes)
        # tarfile stops in silence at a damaged header.
        if not is_blank(region.part(min(archive.offset, region.size))):
            raise DamagedFile("there is other data after its last member")


def _zip_member(region: Region, member: zipfile.ZipInfo) -> tuple[str, Group]:
    name_size, extra_size = unpack("<26xHH", region.peek(member.header_offset, 30))
    extra_at = member.header_offset + 30 + name_size
    times = [str(member.date_time)]
    others: list[str] = []
    for extra in (member.extra, region.peek(extra_at, extra_size)):
        while len(extra) >= 4:
            tag, size = unpack("<HH", extra)
            if tag != _ZIP_SIZES:
                (times if tag in _ZIP_TIMES else others).append(extra[: 4 + size].hex())
            extra = extra[4 + size :]
    attributes: dict[str, Part] = {
        "mode": Field(f"{member.external_attr >> 16:o}"),
        "time": Field(" ".join(times), "stamp"),
        "attributes": Field(f"{member.external_attr & 0xFFFF} {member.create_system} {others}"),
        "comment": Field(member.comment.decode("latin-1"), "text"),
    }
    if member.filename.endswith("/") and not member.file_size:
        return member.filename, entry("folder", None, attributes)
    # zip stores a file that would not shrink, so a stamp in a small one may change the method.
    if member.file_size > 512:
        attributes["compression"] = Field(f"method {member.compress_type}, {member.flag_bits & 7}")
    data = region.part(extra_at + extra_size, member.compress_size)
    stored = member.compress_type == zipfile.ZIP_STORED
    method = None if stored else _ZIP_METHODS.get(member.compress_type, _unreadable)
    content = Blob(data, _unreadable if member.flag_bits & 1 else method)
    return member.filename, entry("file", content, attributes)


def _unreadable(region: Region) -> Iterator[bytes]:
    raise DamagedFile("it is encrypted, or packed by an unknown method", kind="unsupported")


def _ar_members(region: Region, own: dict[str, Part]) -> Members:
    for member in ar.members(region):
        if member.name in ar.SYMBOL_INDEXES:
            own["symbol index"] = Field(digest_of(member.content), "layout")
            own["time of the index"] = Field(member.time, "stamp")
        else:
            attributes: dict[str, Part] = {
                "mode": Field(member.mode),
                "owner": Field(member.owner),
                "time": Field(member.time, "stamp"),
            }
            yield member.name, entry("file", Blob(member.content), attributes)
