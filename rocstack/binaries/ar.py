"""The members of an ar archive: a static library, or the outside of a .deb."""

from collections.abc import Iterator

from rocstack.binaries.region import DamagedFile, Region, unpack

AR_MAGIC = b"!<arch>\n"
_HEADER_SIZE = 60


def members(archive: Region) -> Iterator[tuple[str, Region]]:
    """Each member with its short name; a long name reads as its index, such as '/120'."""
    offset = len(AR_MAGIC)
    while offset < archive.size:
        name, digits, end = unpack("16s32x10s2s", archive.peek(offset, _HEADER_SIZE))
        if end != b"`\n" or not digits.strip().isdigit():
            raise DamagedFile("a member of the archive has a damaged header")
        member = archive.part(offset + _HEADER_SIZE, int(digits))
        offset += _HEADER_SIZE + member.size + member.size % 2
        if name.startswith(b"#1/") and name[3:].strip().isdigit():  # BSD puts the name first.
            member = member.part(int(name[3:]))
        yield name.decode("latin-1").rstrip("/ "), member
