"""The entries of an untrusted tar archive, read once from front to back.

Left alone, tarfile loads a header of any size, keeps them all, and takes an archive that is cut
short or damaged for a whole one.
"""

import tarfile
from collections.abc import Iterator
from typing import IO, cast

from rocstack.util.compression import Readable
from rocstack.util.errors import DamagedFile

MAX_HEADER_BYTES = 64 << 10


class ForwardReader:
    """A stream that gives all that is asked of it or fails, and never goes back."""

    def __init__(self, stream: Readable) -> None:
        self._stream, self._position = stream, 0
        self.last_read = b""
        self.expect_header_at(0)

    def expect_header_at(self, position: int) -> None:
        self._allowed_up_to = position + MAX_HEADER_BYTES

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        while position != self._position:
            self.read(min(position - self._position, 1 << 20))

    def read(self, size: int) -> bytes:
        if self._position + size > self._allowed_up_to:
            limit = f"{MAX_HEADER_BYTES >> 10} KiB"
            raise DamagedFile(f"it has a header of more than {limit}, the limit", kind="limit")
        self.last_read = self._stream.read(max(size, 0))
        if len(self.last_read) != size:
            raise DamagedFile("it is cut short")
        self._position += size
        return self.last_read


def tar_entries(source: Readable) -> Iterator[tuple[tarfile.TarInfo, Readable]]:
    """Each entry with its content, which can be read until the next one is asked for."""
    stream = ForwardReader(source)
    try:
        with tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8") as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                archive.pax_headers = {}
                stream.expect_header_at(archive.offset)
                if entry.size < 0 or archive.offset - entry.offset_data > entry.size + 512:
                    raise tarfile.ReadError("an entry of impossible size")
                yield entry, (entry.issparse() and archive.extractfile(entry)) or stream
    except (tarfile.TarError, ValueError, OverflowError, IndexError, RecursionError) as error:
        raise DamagedFile(f"its tar archive is damaged ({error})") from None
    if any(stream.last_read):
        raise DamagedFile("its tar archive has a damaged header")
