"""Unpacking tar and zip archives, which are recognised by content and never trusted."""

import errno
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from rocstack.util.compression import Readable, as_stream, content_of
from rocstack.util.errors import DamagedFile, InputError
from rocstack.util.foreign_archives import TidyWriter, is_from_mac, meant_name, zip_time
from rocstack.util.http import is_web_page
from rocstack.util.tar_stream import MAX_HEADER_BYTES, tar_entries
from rocstack.util.tree_writer import TreeWriter, limit_error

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
    if getattr(error, "kind", None) == "limit":
        return limit_error(name, f"{MAX_HEADER_BYTES >> 10} KiB for an entry's header")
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


def _unpack_tar(source: Readable, writer: TreeWriter, report: Callable[[], None]) -> None:
    for count, (entry, content) in enumerate(tar_entries(source), 1):
        if entry.isreg():
            writer.file(entry.name, content, entry.size, entry.mode, int(entry.mtime))
        elif entry.isdir():
            writer.folder(entry.name)
        elif entry.issym():
            writer.symlink(entry.name, entry.linkname)
        elif entry.islnk():
            writer.hard_link(entry.name, entry.linkname)
        else:
            raise writer.refusal(entry.name, "is a device or another special file")
        if count % 500 == 0:
            report()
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
