"""Compressed files: the header's fields apart from the content."""

import bz2
import lzma
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from rocstack.binaries.region import CHUNK, DamagedFile, Region, unpack, zstd_reader
from rocstack.compare.parts import PIECE, Blob, Field, Group, Part

_EXTRA, _NAME, _COMMENT, _HEADER_CRC = 4, 8, 16, 2


def split_gzip(region: Region) -> Group:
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
    return Group("gzip", {**parts, "": Blob(region.part(at), _gunzip)})


def split_xz(region: Region) -> Group:
    return Group("xz", {"xz check": Field(region.peek(6, 2).hex()), "": Blob(region, unxz)})


def split_bzip2(region: Region) -> Group:
    level = Field(region.peek(3, 1).decode("latin-1"))
    return Group("bzip2", {"bzip2 level": level, "": Blob(region, bunzip2)})


def split_zstd(region: Region) -> Group:
    return Group("zstd", {"": Blob(region, unzstd)})


def _gunzip(region: Region) -> Iterator[bytes]:
    # The first header is in the fields, so a plain one takes its place.
    return _streams(region, lambda: _Zlib(31), b"\x1f\x8b\x08" + bytes(7))


def inflate(region: Region) -> Iterator[bytes]:
    return _streams(region, lambda: _Zlib(-15))


def unzlib(region: Region) -> Iterator[bytes]:
    return _streams(region, lambda: _Zlib(15))


def unxz(region: Region) -> Iterator[bytes]:
    return _streams(region, lambda: lzma.LZMADecompressor(memlimit=1 << 30))


def bunzip2(region: Region) -> Iterator[bytes]:
    return _streams(region, bz2.BZ2Decompressor)


def unzstd(region: Region) -> Iterator[bytes]:
    import zstandard

    reader = zstd_reader(region.part(0))
    try:
        yield from iter(lambda: reader.read(PIECE), b"")
    except zstandard.ZstdError as error:
        raise DamagedFile(f"it cannot be unpacked ({error})") from None


class _Zlib:
    """zlib's decompressor, with the interface of those of bz2 and lzma."""

    def __init__(self, window: int) -> None:
        self._zlib = zlib.decompressobj(window)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, limit: int) -> bytes:
        piece = self._zlib.decompress(self._zlib.unconsumed_tail + data, limit)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = not self._zlib.unconsumed_tail and len(piece) < limit
        return piece


def _streams(region: Region, start: Callable[[], Any], data: bytes = b"") -> Iterator[bytes]:
    """Streams laid end to end. The standard readers would pass over other data after the last."""
    source, unpacker = region.part(0), start()
    try:
        while True:
            if unpacker.eof:
                data = unpacker.unused_data.lstrip(b"\0")
                while not data and (more := source.read(CHUNK)):
                    data = more.lstrip(b"\0")
                if not data:
                    return
                unpacker = start()
            elif unpacker.needs_input and not (data := data or source.read(CHUNK)):
                raise DamagedFile("it is cut short")
            yield unpacker.decompress(data, PIECE)
            data = b""
    except (zlib.error, lzma.LZMAError, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise DamagedFile(f"it cannot be unpacked ({error})") from None
