"""A part of an open file, read piece by piece so that a large file costs no memory."""

import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rocstack.util.errors import DamagedFile

CHUNK = 1 << 16


class Region:
    """A part of a file: `size` bytes of `file` from `start`.

    It is also a seekable file, for other libraries.
    """

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self.size = file, start, size
        self._position = 0

    def peek(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes: fewer at the end."""
        if not 0 <= offset < self.size:
            return b""
        self._file.seek(self._start + offset)
        return self._file.read(min(count, self.size - offset))

    def part(self, offset: int, size: int | None = None) -> "Region":
        size = self.size - offset if size is None else size
        if offset < 0 or size < 0 or offset + size > self.size:
            raise DamagedFile("it is cut short")
        return Region(self._file, self._start + offset, size)

    def read(self, count: int = -1) -> bytes:
        data = self.peek(self._position, self.size if count < 0 else count)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position


def unpack(layout: str, data: bytes) -> tuple[Any, ...]:
    try:
        return struct.unpack_from(layout, data)
    except struct.error:
        raise DamagedFile("it is cut short") from None


@contextmanager
def open_region(path: Path) -> Iterator[Region]:
    """A whole file. A symlink, a folder, a pipe or a device reads as empty."""
    if not stat.S_ISREG(path.lstat().st_mode):
        with open(os.devnull, "rb") as nothing:
            yield Region(nothing, 0, 0)
        return
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        yield Region(file, 0, os.fstat(file.fileno()).st_size)
