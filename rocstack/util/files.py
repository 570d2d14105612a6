"""File operations that leave nothing half-done."""

import hashlib
import os
import re
import shutil
import stat
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rocstack.util.durability import sync_one


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomically(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """If `durable`, a power cut too leaves the old content or the new, at the price of a sync."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.exists():
            shutil.copymode(path, draft)
        if durable:
            sync_one(draft)
        draft.replace(path)
        if durable:
            sync_one(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def link_or_copy(source: Path | str, target: Path | str) -> None:
    """Not every file system has hard links."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)


def remove_tree(path: Path) -> None:
    """Remove a file or a folder, also where a build or an overlay left folders locked."""
    if path.is_symlink() or path.is_file():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        unlock_folders(path)
        shutil.rmtree(path)


def unlock_folders(top: Path) -> None:
    """Give the owner full access to every folder under `top`. Links are not followed."""
    pending = [str(top)]
    while pending:
        folder = pending.pop()
        mode = os.lstat(folder).st_mode
        if mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(folder, mode | stat.S_IRWXU)
        with os.scandir(folder) as entries:
            pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]


def log_lines(log: Path, longest: int = 8192) -> Iterator[str]:
    """Only the start of a very long line, so that no log can fill the memory."""
    with log.open(encoding="utf-8", errors="replace") as stream:
        while rest := stream.readline(longest):
            yield rest
            while rest and not rest.endswith("\n"):
                rest = stream.readline(longest)


def matching_lines(log: Path, pattern: str, longest: int = 8192) -> Iterator[str]:
    """The starts of the lines that hold `pattern`. Any number of other lines costs no time each."""
    search = re.compile(pattern, re.MULTILINE).search
    with log.open(encoding="utf-8", errors="replace") as stream:
        while block := stream.read(1 << 20) + stream.readline(longest):
            end = 0
            while end < len(block) and (match := search(block, end)):
                start = block.rfind("\n", 0, match.start()) + 1
                end = block.find("\n", match.start()) + 1 or len(block)
                yield block[start : min(end, start + longest)]


def read_tail(path: Path, start: int, most: int) -> bytes:
    """At most `most` bytes from the end of a file, and none before `start`."""
    with path.open("rb") as stream:
        stream.seek(max(start, stream.seek(0, os.SEEK_END) - most))
        return stream.read(most)


def disk_usage(top: Path, seen: set[int]) -> int:
    """A file with several names counts once: `seen` collects their inodes."""
    size = 0
    pending = [str(top)]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = os.lstat(path)
            is_folder = stat.S_ISDIR(status.st_mode)
            if status.st_ino not in seen:
                size += status.st_blocks * 512
            if is_folder:
                pending += [f"{path}/{name}" for name in os.listdir(path)]
            elif status.st_nlink > 1:
                seen.add(status.st_ino)
    return size
