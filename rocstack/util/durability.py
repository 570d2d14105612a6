"""Getting files to the disk before a rename makes them count."""

import errno
import os
from pathlib import Path

# Up to this many files and folders are synced one by one, which spares what others have written.
# Beyond it, one sync of the file system is quicker.
_ONE_BY_ONE = 64


def publish(draft: Path, target: Path) -> None:
    """Rename a file or a folder, so that after a power cut `target` is whole or absent."""
    try:
        for path in (paths := _few_paths(draft)) or ():
            sync_one(path)
    except PermissionError:
        paths = None
    if paths is None:
        _sync_file_system(target.parent)
    draft.replace(target)
    sync_one(target.parent)


def sync_one(path: Path | str) -> None:
    """A file's content, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some file systems cannot sync a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def _few_paths(top: Path) -> list[str] | None:
    """The files and folders of a tree, unless they are many."""
    found, pending = [str(top)], [str(top)] if top.is_dir() else []
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if is_folder := entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                if is_folder or entry.is_file(follow_symlinks=False):
                    found.append(entry.path)
                if len(found) > _ONE_BY_ONE:
                    return None
    return found


def _sync_file_system(folder: Path) -> None:
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(number := ctypes.get_errno(), os.strerror(number), str(folder))
    finally:
        os.close(descriptor)
