"""Clang's offload bundles, plain and compressed. Only their tables of contents are unpacked."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import Literal

from rocstack.binaries.region import Region, unpack
from rocstack.model.gpu import SPIRV, Target, recorded_target
from rocstack.util.compression import as_stream, decompress
from rocstack.util.errors import DamagedFile
from rocstack.util.units import format_size

BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"
MAX_UNPACKED_SIZE = 16 << 30
MAX_ENTRIES = 4096
MAX_ID_LENGTH = 1024
MAX_PROPERTIES = 256

_PACKAGED_MAGIC = b"\x10\xff\x10\xad"
_NO_IMAGE = 1
_ZLIB, _ZSTD = 0, 1
# After magic, version and method: the whole size (not in version 1), the unpacked size, a hash.
_COMPRESSED_HEADERS = {1: ("<8xI8x", 20), 2: ("<8xII8x", 24), 3: ("<8xQQ8x", 32)}
_TARGET_ID = re.compile(r"-((?:gfx[0-9a-f-]+(?:generic)?|sm_[0-9]+[a-z]?)(?::[a-z]+[+-])*)\Z")

# The offset and size of each entry, by its ID.
_Table = dict[str, tuple[int, int]]


def entry_target(entry_id: str) -> Target | None:
    """The target in an ID such as hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+; None for the host."""
    if "-spirv64-amd-" in entry_id:
        return Target(SPIRV)
    match = _TARGET_ID.search(entry_id)
    return recorded_target(match[1]) if match else None


def is_bundle(start: bytes) -> bool:
    # A compressed bundle's version has a zero byte, which text that starts alike has not.
    return start.startswith(BUNDLE_MAGIC) or (start[:4], start[5:6]) == (COMPRESSED_MAGIC, b"\0")


def bundles(region: Region) -> Iterator[list[str]]:
    """The entry IDs of each bundle."""
    return (list(table) for table, _ in _walk(region))


def bundle_regions(region: Region) -> Iterator[Region]:
    return (bundle for _, bundle in _walk(region))


def bundle_entries(bundle: Region) -> list[tuple[str, Region]]:
    """The ID and the code of each entry of a plain bundle."""
    table, _ = _contents(bundle.part(0).read, bundle.size)
    return [(entry_id, bundle.part(*span)) for entry_id, span in table.items()]


def compressed_payload(bundle: Region) -> tuple[Literal["zlib", "zstd"], Region] | None:
    """For one of `bundle_regions`: the method and the packed bytes, or None if it is plain."""
    if bundle.peek(0, len(COMPRESSED_MAGIC)) != COMPRESSED_MAGIC:
        return None
    version, method = unpack("<4xHH", bundle.peek(0, 8))
    return "zlib" if method == _ZLIB else "zstd", bundle.part(_COMPRESSED_HEADERS[version][1])


def _walk(region: Region) -> Iterator[tuple[_Table, Region]]:
    """A linker lays bundles end to end, with zeros between."""
    offset = 0
    while (offset := _skip_zeros(region, offset)) < region.size:
        rest = region.part(offset)
        compressed = rest.peek(0, len(COMPRESSED_MAGIC)) == COMPRESSED_MAGIC
        table, size = _compressed(rest) if compressed else _contents(rest.read, rest.size)
        yield table, rest.part(0, size)
        offset += size


def packaged_ids(section: Region) -> Iterator[str]:
    """IDs for the images in .llvm.offloading, where clang's newer driver and OpenMP put them."""
    offset = 0
    while (offset := _skip_zeros(section, offset)) < section.size:
        magic, version, size, entries_at, entries = unpack("<4sIQQQ", section.peek(offset, 32))
        if magic != _PACKAGED_MAGIC or version not in (1, 2):
            raise DamagedFile("an offloading image has an unknown format or version")
        image = section.part(offset, size)
        # Version 1 has one entry, and gives its size where version 2 gives their number.
        if (entries := entries if version == 2 else 1) > MAX_ENTRIES or size < 32:
            raise _over_limit(f"claims {entries} entries in {size} bytes")
        for number in range(entries):
            properties = _properties(image, entries_at + 40 * number, version)
            yield f"-{properties.get('triple')}-{properties.get('arch')}"
        offset += size


def _properties(image: Region, entry_at: int, version: int) -> dict[str, str]:
    """In version 2 a value has a length, and an entry may hold properties with no image."""
    flags, table_at, count = unpack("<4xIQQ", image.peek(entry_at, 24))
    if count > MAX_PROPERTIES:
        raise _over_limit(f"claims {count} properties; the limit is {MAX_PROPERTIES}")
    if version == 1:
        pairs = (unpack("<QQ", image.peek(table_at + 16 * n, 16)) for n in range(count))
        return {_text_at(image, key): _text_at(image, value) for key, value in pairs}
    if flags & _NO_IMAGE:
        return {}
    rows = (unpack("<QQQ", image.peek(table_at + 24 * n, 24)) for n in range(count))
    return {_text_at(image, key): _text_at(image, value)[:size] for key, value, size in rows}


def _text_at(region: Region, offset: int) -> str:
    return region.peek(offset, MAX_ID_LENGTH).partition(b"\0")[0].decode("latin-1")


def _skip_zeros(region: Region, offset: int) -> int:
    while data := region.peek(offset, 4096):
        if rest := data.lstrip(b"\0"):
            return offset + len(data) - len(rest)
        offset += len(data)
    return region.size


def _contents(read: Callable[[int], bytes], available: int) -> tuple[_Table, int]:
    """A plain bundle's table, and its size."""
    if read(len(BUNDLE_MAGIC)) != BUNDLE_MAGIC:
        raise DamagedFile("there is other data where an offload bundle should start")
    (count,) = unpack("<Q", read(8))
    if count > MAX_ENTRIES:
        raise _over_limit(f"claims {count} entries; the limit is {MAX_ENTRIES}")
    table: _Table = {}
    table_end, code_end = len(BUNDLE_MAGIC) + 8, 0
    for _ in range(count):
        offset, size, length = unpack("<QQQ", read(24))
        if length > MAX_ID_LENGTH:
            raise _over_limit(f"has an ID of {length} bytes; the limit is {MAX_ID_LENGTH}")
        table[unpack(f"{length}s", read(length))[0].decode("latin-1")] = offset, size
        table_end += 24 + length
        code_end = max(code_end, offset + size)
    if max(table_end, code_end) > available:
        raise DamagedFile("an offload bundle is cut short")
    if len(table) < count:  # Repeats compress to nothing, so they would cost time for no size.
        raise DamagedFile("an offload bundle lists an entry twice")
    return table, max(table_end, code_end)


def _compressed(region: Region) -> tuple[_Table, int]:
    import zstandard

    version, method = unpack("<4xHH", region.peek(0, 8))
    if version not in _COMPRESSED_HEADERS or method not in (_ZLIB, _ZSTD):
        raise DamagedFile(
            f"a compressed bundle has an unknown version or method ({version}, {method})"
        )
    layout, header_size = _COMPRESSED_HEADERS[version]
    *whole_size, unpacked_size = unpack(layout, region.peek(0, header_size))
    if unpacked_size > MAX_UNPACKED_SIZE:
        raise _over_limit(
            f"unpacks to {format_size(unpacked_size)}; "
            f"the limit is {format_size(MAX_UNPACKED_SIZE)}"
        )
    packed = region.part(header_size, whole_size[0] - header_size if whole_size else None)
    try:
        if not whole_size:
            size = (
                _zstd_frame_size(packed) if method == _ZSTD else _zlib_size(packed, unpacked_size)
            )
            packed = packed.part(0, size)
    except (zlib.error, zstandard.ZstdError) as error:
        raise DamagedFile(f"a compressed bundle cannot be unpacked ({error})") from None
    content = as_stream(decompress("zstd" if method == _ZSTD else "zlib", packed))
    return _contents(content.read, unpacked_size)[0], header_size + packed.size


def _zlib_size(packed: Region, allowed: int) -> int:
    """Version 1 states no size, and a zlib stream shows its end only when it is unpacked."""
    inflater = zlib.decompressobj()
    while not inflater.eof:
        if not (data := packed.read(4096)):
            raise DamagedFile("a compressed bundle is cut short")
        if (allowed := allowed - len(inflater.decompress(data))) < 0:
            raise DamagedFile("a compressed bundle unpacks to more than its stated size")
    return packed.tell() - len(inflater.unused_data)


def _zstd_frame_size(packed: Region) -> int:
    """Step from block to block, unpacking none."""
    import zstandard

    start = packed.peek(0, 18)
    offset, last = zstandard.frame_header_size(start), False
    while not last:
        low, high = unpack("<HB", packed.peek(offset, 3))
        last, is_run, size = low & 1, low >> 1 & 3 == 1, (high << 16 | low) >> 3
        offset += 3 + (1 if is_run else size)
    checksum_size = 4 if zstandard.get_frame_parameters(start).has_checksum else 0
    return packed.part(0, offset + checksum_size).size


def _over_limit(what: str) -> DamagedFile:
    return DamagedFile(f"an offload bundle {what}", kind="limit")
