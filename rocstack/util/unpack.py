"""Unpacking tar and zip archives, which are recognised by content and never trusted."""

import errno
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

from rocstack.util.compression import Readable, as_stream, content_of
from rocstack.util.errors import DamagedFile, InputError
from rocstack.util.foreign_archives import TidyWriter, is_from_mac, meant_name, zip_time
from rocstack.util.http import is_web_page
from rocstack.util.tree_writer import TreeWriter, limit_error

MAX_HEADER_BYTES = 64 << 10
_MAX_PADDING = 16 << 20


def unpack(
    archive: Path,
    target: Path,
    name: str,
    progress: Callable[[int, int], None] | None = None,
    *,
    verbatim: bool = False,
) -> int:
    """Create `target` from `archive`, less a single top folder. Returns the newest file's time.

    Unless `verbatim`, an archive from macOS or Windows gives the tree that was packed there.
    """
    size = archive.stat().st_size
    draft = target.with_name(f"{target.name}.draft")
    writer = (TreeWriter if verbatim else TidyWriter)(draft, name, size)
    with archive.open("rb") as stream:

        def report() -> None:
            if progress:
                progress(stream.tell(), size)

        try:
            if stream.peek(4).startswith((b"PK\3\4", b"PK\5\6")):
                _unpack_zip(stream, writer, report, verbatim)
            else:
                _unpack_tar(as_stream(content_of(stream)), writer, report)
            epoch = writer.finish()
        except MemoryError:
            raise limit_error(name, "the memory that there is to unpack it") from None
        except (
            *(tarfile.TarError, zipfile.BadZipFile, zlib.error, DamagedFile, EOFError),
            *(ValueError, OverflowError, IndexError, RuntimeError, OSError),
        ) as error:
            # A full disk is not the archive's fault.
            if getattr(error, "errno", None) not in (None, errno.ENAMETOOLONG, errno.EINVAL):
                raise
            raise _unreadable(archive, name, error) from None
    _strip_top(draft, target)
    return epoch


def _unreadable(archive: Path, name: str, error: Exception) -> InputError:
    if is_web_page(archive):
        return InputError(
            f"{name} is a web page, not an archive",
            kind="archive",
            hint="use the address of the file itself, and not of a page that offers it",
        )
    return InputError(
        f"{name} is cut short, damaged or no archive: {getattr(error, 'strerror', None) or error}",
        kind="archive",
        hint="rocstack unpacks zip, and tar that is plain or packed with gzip, xz, bzip2 or zstd",
    )


def _strip_top(draft: Path, target: Path) -> None:
    entries = list(draft.iterdir())
    if len(entries) == 1 and stat.S_ISDIR(entries[0].lstat().st_mode):
        entries[0].rename(target)
        draft.rmdir()
    else:
        draft.rename(target)


class _TarStream:
    """What tarfile reads from: forward only, and no more than the caller has allowed.

    Left alone, tarfile loads a header of any size, and takes a cut archive for a whole one.
    """

    def __init__(self, stream: Readable, name: str) -> None:
        self._stream = stream
        self._name = name
        self._position = 0
        self.allowed_up_to = MAX_HEADER_BYTES
        self.last_read = b""

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        while position != self._position:
            if not self.read(min(position - self._position, 1 << 20)):
                raise EOFError("unexpected end of data")

    def read(self, size: int) -> bytes:
        if size < 0:
            raise tarfile.ReadError("a negative size")
        if self._position + size > self.allowed_up_to:
            raise limit_error(self._name, f"{MAX_HEADER_BYTES >> 10} KiB for an entry's header")
        self.last_read = self._stream.read(size)
        self._position += len(self.last_read)
        return self.last_read


def _unpack_tar(source: Readable, writer: TreeWriter, report: Callable[[], None]) -> None:
    stream = _TarStream(source, writer.name)
    count = 0
    with tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8") as archive:
        while member := archive.next():
            # tarfile would keep every header until the end.
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers = {}
            stream.allowed_up_to = archive.offset + MAX_HEADER_BYTES
            if member.size < 0 or archive.offset - member.offset_data > member.size + 512:
                raise tarfile.ReadError("an entry of impossible size")
            if member.isreg():
                content = archive.extractfile(member) if member.issparse() else stream
                assert content
                writer.file(member.name, content, member.size, member.mode, int(member.mtime))
            elif member.isdir():
                writer.folder(member.name)
            elif member.issym():
                writer.symlink(member.name, member.linkname)
            elif member.islnk():
                writer.hard_link(member.name, member.linkname)
            else:
                raise writer.refusal(member.name, "is a device or another special file")
            if (count := count + 1) % 500 == 0:
                report()
    if stream.last_read != bytes(tarfile.BLOCKSIZE):
        raise EOFError("unexpected end of data")
    source.read(_MAX_PADDING)  # The compressors check their own sums at the very end.


def _unpack_zip(
    stream: IO[bytes], writer: TreeWriter, report: Callable[[], None], verbatim: bool
) -> None:
    with zipfile.ZipFile(stream) as archive:
        from_mac = is_from_mac(archive)
        for count, entry in enumerate(archive.infolist()):
            name = entry.filename if verbatim else meant_name(entry, from_mac=from_mac)
            mode = entry.external_attr >> 16
            # zipfile puts no bound on the memory that the other methods take.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise writer.refusal(name, "is packed with another method than deflate")
            if name.endswith("/"):
                writer.folder(name)
                continue
            with archive.open(entry) as content:
                if stat.S_ISLNK(mode):
                    writer.symlink(name, os.fsdecode(content.read(4096)))
                elif stat.S_IFMT(mode) in (0, stat.S_IFREG):
                    writer.file(name, content, entry.file_size, mode, zip_time(entry))
                else:
                    raise writer.refusal(name, "is a device or another special file")
            if count % 500 == 0:
                report()
