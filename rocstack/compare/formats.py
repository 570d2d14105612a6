"""Taking a file apart by the format that its first bytes name."""

from collections.abc import Callable
from functools import partial

from rocstack.binaries.ar import AR_MAGIC
from rocstack.binaries.bundles import is_bundle
from rocstack.binaries.header import ELF_MAGIC
from rocstack.binaries.region import Region
from rocstack.compare import archives, compression, programs
from rocstack.compare.parts import Group
from rocstack.util.compression import compression_of
from rocstack.util.errors import DamagedFile

_BY_MAGIC: dict[bytes, Callable[[Region], Group]] = {
    ELF_MAGIC: programs.split_elf,
    AR_MAGIC: archives.split_ar,
    b"PK\3\4": archives.split_zip,
    b"PK\5\6": archives.split_zip,
}


def split(region: Region) -> Group | None:
    """None for a file of no known format, and for a damaged one: those go by their bytes."""
    splitter = _splitter(region)
    try:
        return splitter(region) if splitter else None
    except DamagedFile:
        return None


def _splitter(region: Region) -> Callable[[Region], Group] | None:
    start = region.peek(0, 512)
    for magic, splitter in _BY_MAGIC.items():
        if start.startswith(magic):
            return splitter
    if start[257:263] in (b"ustar\0", b"ustar "):
        return archives.split_tar
    if method := compression_of(start):
        return partial(compression.split_compressed, method)
    if is_bundle(start):
        return programs.split_bundles
    # A zip file is known by its end, and may start with a script that runs it.
    return archives.split_zip if region.peek(region.size - 22, 4) == b"PK\5\6" else None
