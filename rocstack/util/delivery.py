"""Copying finished files into a user's folder, so that a kill leaves no draft there."""

import errno
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

# Each file is held open until it gets its name.
_AT_ONCE = 512


def deliver_files(files: Sequence[Path], folder: Path) -> None:
    """All are copied first, without names, and only then named, in their order."""
    with ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, descriptor)
        for start in range(0, len(files), _AT_ONCE):
            _deliver(files[start : start + _AT_ONCE], folder, descriptor)


def _deliver(files: Sequence[Path], folder: Path, descriptor: int) -> None:
    with ExitStack() as stack:
        try:
            copies = {path.name: stack.enter_context(_nameless(folder)) for path in files}
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.EISDIR, errno.EMFILE):
                raise
            stack.close()
            _deliver_by_drafts(files, folder)
            return
        for path in files:
            with path.open("rb") as source:
                shutil.copyfileobj(source, copies[path.name])
            copies[path.name].flush()
        for name, copy in copies.items():
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=descriptor)
            os.link(f"/proc/self/fd/{copy.fileno()}", name, dst_dir_fd=descriptor)


def _nameless(folder: Path) -> IO[bytes]:
    return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")


def _deliver_by_drafts(files: Sequence[Path], folder: Path) -> None:
    """For NFS, which has no nameless files. The next run takes over a killed one's draft."""
    for path in files:
        draft = folder / f".{path.name}.draft"
        try:
            shutil.copyfile(path, draft).replace(folder / path.name)
        finally:
            draft.unlink(missing_ok=True)
