"""Compressed files: the header's fields apart from the content."""

from rocstack.binaries.region import CHUNK, Region, unpack
from rocstack.compare.parts import Blob, Field, Group, Part, Unpacker
from rocstack.util.compression import decompress

_EXTRA, _NAME, _COMMENT, _HEADER_CRC = 4, 8, 16, 2
_SETTINGS_END = {"xz": 8, "bzip2": 4}


def split_compressed(method: str, region: Region) -> Group:
    """Only gzip's header can hold a time or a name."""
    if method == "gzip":
        return _split_gzip(region)
    settings = Field(region.peek(0, _SETTINGS_END.get(method, 0)).hex())
    return Group(method, {f"{method} settings": settings, "": Blob(region, unpacker(method))})


def _split_gzip(region: Region) -> Group:
    flags, mtime, level, system = unpack("<3xBIBB", region.peek(0, 10))
    parts: dict[str, Part] = {
        "gzip time": Field(str(mtime), "stamp"),
        "gzip settings": Field(f"flags {flags}, level {level}, system {system}"),
    }
    at = 10
    if flags & _EXTRA:
        (size,) = unpack("<H", region.peek(at, 2))
        parts["gzip extra field"] = Blob(region.part(at + 2, size))
        at += 2 + size
    for flag, label in ((_NAME, "gzip name"), (_COMMENT, "gzip comment")):
        if flags & flag:
            text = region.peek(at, CHUNK).partition(b"\0")[0]
            parts[label] = Field(text.decode("latin-1"), "text")
            at += len(text) + 1
    at += 2 if flags & _HEADER_CRC else 0
    # The header is in the fields, so a plain one takes its place.
    gunzip = unpacker("gzip", b"\x1f\x8b\x08" + bytes(7))
    return Group("gzip", {**parts, "": Blob(region.part(at), gunzip)})


def unpacker(method: str, header: bytes = b"") -> Unpacker:
    return lambda region: decompress(method, region.part(0), header)
