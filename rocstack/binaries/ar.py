"""The members of an ar archive: a static library, or the outside of a .deb.

python-debian's reader knows no long names, and takes an archive that is cut short for a whole one.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rocstack.binaries.region import Region, unpack
from rocstack.util.errors import DamagedFile

AR_MAGIC = b"!<arch>\n"
SYMBOL_INDEXES = ("/", "/SYM64/")
_HEADER_SIZE = 60


class Member(NamedTuple):
    """A file in the archive. Its attributes are as the header spells them."""

    name: str
    time: str
    owner: str
    mode: str
    content: Region


def members(archive: Region) -> Iterator[Member]:
    offset, long_names = len(AR_MAGIC), archive.part(0, 0)
    while offset < archive.size:
        *texts, end = unpack("16s12s6s6s8s10s2s", archive.peek(offset, _HEADER_SIZE))
        name, time, user, group, mode, size = (text.decode("latin-1").strip() for text in texts)
        if end != b"`\n" or not size.isdecimal():
            raise DamagedFile("a member of the archive has a damaged header")
        content = archive.part(offset + _HEADER_SIZE, int(size))
        offset += _HEADER_SIZE + content.size + content.size % 2
        if name == "//":
            long_names = content
            continue
        if name[:1] == "/" and name[1:].isdecimal():
            name = long_names.peek(int(name[1:]), 4096).partition(b"\n")[0].decode("latin-1")
        name = name if name in SYMBOL_INDEXES else name.rstrip("/\0")
        yield Member(name, time, f"{user}:{group}", mode, content)
