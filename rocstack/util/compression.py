"""Reading an index piece by piece, however it is compressed. Its first bytes tell how."""

import bz2
import io
import lzma
import shutil
import subprocess
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rocstack.util.errors import InputError, Location, MachineError

_PIECE = 4 << 20
_WITH_GZIP_HEADER = zlib.MAX_WBITS | 16


def read_pieces(path: Path) -> Iterator[bytes]:
    """The file's content. The next piece is unpacked on another core while this one is used."""
    try:
        with path.open("rb") as raw, ThreadPoolExecutor(1) as pool:
            pieces = _unpack(raw)
            coming = pool.submit(next, pieces, None)
            while (piece := coming.result()) is not None:
                coming = pool.submit(next, pieces, None)
                yield piece
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None)
        raise InputError(
            f"cannot read this file: {reason or error}",
            hint=None if reason else "it is damaged or cut short; fetch it again",
            location=Location(str(path)),
        ) from None


def _unpack(raw: io.BufferedReader) -> Iterator[bytes]:
    start = raw.peek(6)
    stream: io.BufferedIOBase = raw
    if start.startswith(b"\x1f\x8b"):
        return _unpack_gzip(raw)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return _unpack_zstd(raw)
    if start.startswith(b"\xfd7zXZ\0"):
        return _unpack_xz(raw)
    if start.startswith(b"\x04\x22\x4d\x18"):
        stream = io.BytesIO(_unpack_lz4(raw.read()))
    elif start.startswith(b"BZh"):
        stream = bz2.BZ2File(raw)
    return iter(lambda: stream.read(_PIECE), b"")


# GzipFile and LZMAFile read 8 KiB at a time, and would wait for the interpreter's lock after each.
def _unpack_gzip(raw: io.BufferedReader) -> Iterator[bytes]:
    data = b""
    while data := (data or raw.read(_PIECE)).lstrip(b"\0"):
        unpacker = zlib.decompressobj(_WITH_GZIP_HEADER)
        while not unpacker.eof:
            if not (data := data or raw.read(_PIECE)):
                raise EOFError("it ends too early")
            yield unpacker.decompress(data, _PIECE)
            data = unpacker.unconsumed_tail
        data = unpacker.unused_data


def _unpack_xz(raw: io.BufferedReader) -> Iterator[bytes]:
    unpacker = lzma.LZMADecompressor()
    while True:
        if unpacker.eof:
            data = (unpacker.unused_data + raw.read(_PIECE)).lstrip(b"\0")
            if not data:
                return
            unpacker = lzma.LZMADecompressor()
        elif not unpacker.needs_input:
            data = b""
        elif not (data := raw.read(_PIECE)):
            raise EOFError("it ends too early")
        yield unpacker.decompress(data, _PIECE)


def _unpack_zstd(raw: io.BufferedReader) -> Iterator[bytes]:
    # The stream reader would take a file that is cut short for a whole one.
    import zstandard

    unpacker = zstandard.ZstdDecompressor().decompressobj()
    data = b""
    while data := data or raw.read(1 << 14):
        if unpacker.eof:
            unpacker = zstandard.ZstdDecompressor().decompressobj()
        try:
            yield unpacker.decompress(data)
        except zstandard.ZstdError as error:
            raise OSError(str(error)) from None
        data = unpacker.unused_data
    if not unpacker.eof:
        raise EOFError("it ends too early")


def _unpack_lz4(data: bytes) -> bytes:
    if not shutil.which("lz4"):
        raise MachineError(
            "reading an lz4 file takes the program lz4",
            hint="install the package lz4, or give the index as .xz or .gz",
        )
    done = subprocess.run(["lz4", "-dc"], input=data, capture_output=True)
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace").strip())
    return done.stdout
