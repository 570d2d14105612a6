"""Whether a step has met a full disk. A step may hide that and pass, with a wrong output."""

import errno
import os
import re
import tempfile
import threading
import time
from pathlib import Path
from typing import Self

# With less room the disk counts as full: a program can fill that, and remove its file, unseen.
FULL_BYTES = 32 << 20
# With this much room all along, a complaint in the log is about something else, such as /dev/full.
_AMPLE_BYTES = 1 << 30
_FASTEST_BYTES_PER_SECOND = 16 << 30
_BYTES_PER_INODE = 32 << 10
_COMPLAINT = re.compile(rb"No space left on device|Disk quota exceeded")
_CHUNK_BYTES = 1 << 20


class DiskWatch:
    """A context that looks at the room in `folder`, more often the less there is."""

    def __init__(self, folder: Path) -> None:
        self.least_room = float("inf")
        # A Unix time. What had ended by then never met a full disk.
        self.sound_until = self.began = time.time()
        self._folder = folder
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *raised: object) -> None:
        self._ended.set()
        self._thread.join()
        self._look()

    @property
    def is_full(self) -> bool:
        return self.least_room < FULL_BYTES

    def was_full(self, log: Path, start: int) -> bool:
        """After the step, whose output is in `log` from `start` on."""
        if self.is_full:
            return True
        if not _complains(log, start) or (self.least_room > _AMPLE_BYTES and self._has_quota()):
            return False
        self.sound_until = self.began
        return True

    def _watch(self) -> None:
        while not self.is_full:
            if self._ended.wait(min(self._look() / _FASTEST_BYTES_PER_SECOND, 1)):
                return

    def _look(self) -> float:
        now, status = time.time(), os.statvfs(self._folder)
        room = status.f_bavail * status.f_frsize
        # Some file systems do not count inodes, and report none in all.
        if status.f_files:
            room = min(room, status.f_favail * _BYTES_PER_INODE)
        self.least_room = min(self.least_room, room)
        if not self.is_full:
            self.sound_until = now
        return room

    def _has_quota(self) -> bool:
        """statvfs does not show a user's quota, so this tries it."""
        try:
            with tempfile.TemporaryFile(dir=self._folder) as trial:
                os.posix_fallocate(trial.fileno(), 0, _AMPLE_BYTES)
        except OSError as error:
            return error.errno not in (errno.ENOSPC, errno.EDQUOT)
        return True


def _complains(log: Path, start: int) -> bool:
    with log.open("rb") as stream:
        stream.seek(start)
        overlap = b""
        while chunk := stream.read(_CHUNK_BYTES):
            if _COMPLAINT.search(overlap + chunk):
                return True
            overlap = chunk[-32:]
    return False
