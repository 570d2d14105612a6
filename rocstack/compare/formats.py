"""Taking a file apart by the format that its first bytes name."""

from collections.abc import Callable

from rocstack.binaries.ar import AR_MAGIC
from rocstack.binaries.bundles import is_bundle
from rocstack.binaries.header import ELF_MAGIC
from rocstack.binaries.region import DamagedFile, Region
from rocstack.compare import archives, compression, programs
from rocstack.compare.parts import Group

_BY_MAGIC: dict[bytes, Callable[[Region], Group]] = {
    ELF_MAGIC: programs.split_elf,
    AR_MAGIC: archives.split_ar,
    b"PK\3\4": archives.split_zip,
    b"PK\5\6": archives.split_zip,
    b"\x1f\x8b\x08": compression.split_gzip,
    b"\xfd7zXZ\0": compression.split_xz,
    b"\x28\xb5\x2f\xfd": compression.split_zstd,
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
    if start[:3] == b"BZh" and start[4:10] == b"1AY&SY":
        return compression.split_bzip2
    if is_bundle(start):
        return programs.split_bundles
    if programs.is_bytecode(start):
        return programs.split_bytecode
    # A zip file is known by its end, and may start with a script that runs it.
    return archives.split_zip if region.peek(region.size - 22, 4) == b"PK\5\6" else None
