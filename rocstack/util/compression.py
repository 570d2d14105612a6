"""Unpacking compressed data piece by piece. Its first bytes tell how it is compressed."""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from rocstack.util.errors import DamagedFile, InputError, Location

_PIECE = 1 << 20
_MAGIC = {
    "gzip": (b"\x1f\x8b\x08",),
    "xz": (b"\xfd7zXZ\0",),
    "lzma": (b"\x5d\0\0",),
    "bzip2": tuple(b"BZh%d" % level for level in range(1, 10)),
    "zstd": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
    "lz4": (b"\x04\x22\x4d\x18",),
}
MAGIC_SIZE = 6


class Readable(Protocol):
    """A stream of bytes."""

    def read(self, size: int, /) -> bytes: ...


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


class _Zstd:
    """The same for zstd. It takes no limit, so it is fed 1 KiB at a time: 32 MiB at most."""

    def __init__(self) -> None:
        import zstandard

        # A packer may ask for a window as large as its input; untouched pages cost nothing.
        self._zstd = zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj()
        self._error, self._rest = zstandard.ZstdError, memoryview(b"")
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, limit: int) -> bytes:
        rest = memoryview(data) if data else self._rest
        try:
            piece = self._zstd.decompress(rest[:1024])
        except self._error as error:
            raise RuntimeError(error) from None
        self._rest = rest[1024:]
        self.eof, self.needs_input = self._zstd.eof, not self._rest
        self.unused_data = self._zstd.unused_data + self._rest if self.eof else b""
        return piece


def _lz4() -> Any:
    import lz4.frame

    return lz4.frame.LZ4FrameDecompressor()


_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: _Zlib(31),
    "zlib": lambda: _Zlib(15),
    "deflate": lambda: _Zlib(-15),
    "xz": lambda: lzma.LZMADecompressor(memlimit=1 << 31),
    "lzma": lambda: lzma.LZMADecompressor(memlimit=1 << 31),
    "bzip2": bz2.BZ2Decompressor,
    "zstd": _Zstd,
    "lz4": _lz4,
}


def compression_of(start: bytes) -> str | None:
    """The method of a file that starts with these `MAGIC_SIZE` bytes; None if it is plain."""
    return next((method for method, magic in _MAGIC.items() if start.startswith(magic)), None)


def decompress(method: str, source: Readable, data: bytes = b"") -> Iterator[bytes]:
    """The content of `data` and then `source`, which may hold several streams, end to end.

    The libraries' own file readers take a zstd file that is cut short for a whole one, and pass
    over other data at the end of an xz or bzip2 file.
    """
    unpacker = _DECOMPRESSORS[method]()
    while True:
        if unpacker.eof:
            data = (unpacker.unused_data or b"").lstrip(b"\0")
            while not data and (more := source.read(_PIECE)):
                data = more.lstrip(b"\0")
            if not data:
                return
            unpacker = _DECOMPRESSORS[method]()
        elif unpacker.needs_input and not (data := data or source.read(_PIECE)):
            raise DamagedFile("it is cut short")
        try:
            piece = unpacker.decompress(data, _PIECE)
        except (zlib.error, lzma.LZMAError, OSError, RuntimeError) as error:
            raise DamagedFile(f"it cannot be unpacked ({error})") from None
        data = b""
        if piece:
            yield piece


def content_of(source: Readable) -> Iterator[bytes]:
    """The content of a stream that is plain, or compressed by any of the known methods."""
    data = source.read(MAGIC_SIZE)
    if method := compression_of(data):
        yield from decompress(method, source, data)
    else:
        yield data + source.read(_PIECE)
        yield from iter(lambda: source.read(_PIECE), b"")


def as_stream(pieces: Iterator[bytes]) -> Readable:
    return io.BufferedReader(_Pieces(pieces))


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def read_pieces(path: Path) -> Iterator[bytes]:
    """The file's content. The next piece is unpacked on another core while this one is used."""
    try:
        with path.open("rb") as raw, ThreadPoolExecutor(1) as pool:
            pieces = content_of(raw)
            coming = pool.submit(next, pieces, None)
            while (piece := coming.result()) is not None:
                coming = pool.submit(next, pieces, None)
                yield piece
    except (OSError, DamagedFile) as error:
        reason = getattr(error, "strerror", None)
        raise InputError(
            f"cannot read this file: {reason or error}",
            hint=None if reason else "it is damaged or cut short; fetch it again",
            location=Location(str(path)),
        ) from None
